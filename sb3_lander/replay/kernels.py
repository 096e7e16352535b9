"""Compiled loops over the replay arrays. A slot is ``row * n_envs + env`` in SB3's layout."""

from typing import Any

import numpy as np

from sb3_lander.jit import compiled, inlined


@compiled
def slots_from(uniforms: np.ndarray, n_slots: int, part: int, parts: int) -> np.ndarray:
    """Turn numbers below 1 into slots of one part. ``Generator.integers`` spends longer on its arguments."""
    slots, available = np.empty(uniforms.size, np.int64), len(range(part, n_slots, parts))
    for k, uniform in enumerate(uniforms.ravel()):
        slots[k] = int(uniform * available) * parts + part
    return slots.reshape(uniforms.shape)


@compiled
def follow_steps(
    slots: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    dones: np.ndarray,
    timeouts: np.ndarray,
    newest_row: int,
    n_steps: int,
    gamma: float,
    reward_scale: float,
    reward_limit: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """
    Give the action, return, discount and last slot of the n-step transition that starts in each slot.

    It ends early with its episode or at the newest row.
    """
    n_envs, n_slots, newest = rewards.shape[1], rewards.size, newest_row * rewards.shape[1]
    starts, actions, rewards = slots.ravel(), actions.ravel(), rewards.ravel()
    dones, timeouts = dones.ravel(), timeouts.ravel()
    taken, last_slots = np.empty(slots.size, np.int64), np.empty(slots.size, np.int64)
    returns, discounts = np.empty(slots.size, np.float32), np.empty(slots.size, np.float32)
    # A short loop first lets the processor wait for many cache misses at once.
    for k, slot in enumerate(starts):
        taken[k], returns[k], discounts[k] = actions[slot], rewards[slot], dones[slot]
    for k, slot in enumerate(starts):
        total, discount = 0.0, 1.0
        for step in range(n_steps):
            total += discount * min(max(rewards[slot] * reward_scale, -reward_limit), reward_limit)
            discount *= gamma
            if step == n_steps - 1 or dones[slot] or newest <= slot < newest + n_envs:
                break
            slot += n_envs if slot + n_envs < n_slots else n_envs - n_slots
        last_slots[k], returns[k] = slot, total
        discounts[k] = 0.0 if dones[slot] and not timeouts[slot] else discount
    shape = slots.shape
    return taken.reshape(shape), returns.reshape(shape), discounts.reshape(shape), last_slots.reshape(shape)


@compiled
def batches_clear_of(slots: np.ndarray, first_row: int, count: int, n_rows: int, n_envs: int) -> int:
    """Count the batches before the first that has a slot in the ``count`` rows from ``first_row``, which wrap round."""
    start, stop = first_row * n_envs, (first_row + count) * n_envs
    for batch in range(len(slots)):
        for slot in slots[batch]:
            if start <= slot < stop or slot < stop - n_rows * n_envs:
                return batch
    return len(slots)


@compiled
def reflect_actions(actions: np.ndarray, images: np.ndarray) -> None:
    """Sample ``k`` takes reflection ``k`` of those in ``images``, which go round in turn."""
    for batch in range(actions.shape[0]):
        for reflection in range(1, len(images)):
            for sample in range(reflection, actions.shape[1], len(images)):
                actions[batch, sample] = images[reflection, actions[batch, sample]]


@compiled
def reflect_states(states: np.ndarray, orders: np.ndarray, signs: np.ndarray) -> None:
    original = np.empty(orders.shape[1], np.float32)
    for batch in range(states.shape[0]):
        for reflection in range(1, len(orders)):
            for sample in range(reflection, states.shape[1], len(orders)):
                for i in range(len(original)):
                    original[i] = states[batch, sample, i]
                for i in range(len(original)):
                    states[batch, sample, i] = original[orders[reflection, i]] * signs[reflection, i]


@inlined
def gather_settled(source: Any, slots: np.ndarray, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, ...]:
    """
    Fill in the observations and give the actions, returns and discounts, as ``Replay.draw`` would.

    :param slots: all ``n_steps`` of each must be stored
    """
    no_row: Any = np.int64(-1)  # A bare number would get a compile of its own.
    actions, returns, discounts, last_slots = follow_steps(
        slots,
        source.actions,
        source.rewards,
        source.dones,
        source.timeouts,
        no_row,
        source.n_steps,
        source.gamma,
        1.0,
        np.inf,
    )
    for stored, chosen, states in ((source.observations, slots, first), (source.next_observations, last_slots, last)):
        flat = stored.reshape(-1, stored.shape[2])
        for batch in range(len(slots)):
            for sample, slot in enumerate(chosen[batch]):
                for i in range(flat.shape[1]):
                    states[batch, sample, i] = flat[slot, i]
        reflect_states(states, source.orders, source.signs)
    reflect_actions(actions, source.action_images)
    return actions, returns, discounts


@compiled
def reflect_frames(stacks: np.ndarray) -> None:
    """Turn every other sample's frames left to right. NumPy takes ten times as long over reversed bytes."""
    width = stacks.shape[-1]
    for batch in range(stacks.shape[0]):
        for sample in range(1, stacks.shape[1], 2):
            pixels = stacks[batch, sample].reshape(-1)
            backwards = np.empty_like(pixels)
            last = len(pixels) - 1
            for i in range(len(pixels)):
                backwards[i] = pixels[np.uint64(last - i)]
            rows, turned = pixels.reshape(-1, width), backwards.reshape(-1, width)
            for row in range(len(rows)):
                source, target = turned[len(rows) - 1 - row], rows[row]
                for i in range(width):
                    target[i] = source[i]
