"""Compiled loops over the replay arrays. A slot is ``row * n_envs + env`` in SB3's layout."""

from typing import Any

import numpy as np

from sb3_lander.jit import compiled, inlined, inner


@compiled
def fill_slots(uniforms: np.ndarray, n_slots: int, part: int, parts: int, slots: np.ndarray) -> None:
    """Turn numbers below 1 into slots of one part. ``Generator.integers`` spends longer on its arguments."""
    available = (n_slots - part + parts - 1) // parts
    for k in range(slots.size):
        slots.flat[k] = int(uniforms.flat[k] * available) * parts + part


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
    taken: np.ndarray,
    returns: np.ndarray,
    discounts: np.ndarray,
    last_slots: np.ndarray,
) -> None:
    """
    Fill in the action, return, discount and last slot of the n-step transition that starts in each slot.

    It ends early with its episode or at the newest row. ``last_slots`` may be ``slots``.
    """
    n_envs, n_slots, newest = rewards.shape[1], rewards.size, newest_row * rewards.shape[1]
    # A short loop first lets the processor wait for many cache misses at once.
    for k in range(slots.size):
        slot = slots.flat[k]
        taken.flat[k], returns.flat[k], discounts.flat[k] = actions.flat[slot], rewards.flat[slot], dones.flat[slot]
    for k in range(slots.size):
        slot, total, discount = slots.flat[k], 0.0, 1.0
        for step in range(n_steps):
            total += discount * min(max(rewards.flat[slot] * reward_scale, -reward_limit), reward_limit)
            discount *= gamma
            if step == n_steps - 1 or dones.flat[slot] or newest <= slot < newest + n_envs:
                break
            slot += n_envs if slot + n_envs < n_slots else n_envs - n_slots
        last_slots.flat[k], returns.flat[k] = slot, total
        discounts.flat[k] = 0.0 if dones.flat[slot] and not timeouts.flat[slot] else discount


@compiled
def batches_clear_of(slots: np.ndarray, first_row: int, count: int, n_rows: int, n_envs: int) -> int:
    """Count the batches before the first that has a slot in the ``count`` rows from ``first_row``, which wrap round."""
    start, stop = first_row * n_envs, (first_row + count) * n_envs
    for batch in range(len(slots)):
        for sample in range(slots.shape[1]):
            slot = slots[batch, sample]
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


@inner
def _take_states(stored: np.ndarray, slots: np.ndarray, states: np.ndarray) -> None:
    width = stored.shape[2]
    for k in range(slots.size):
        for i in range(width):
            states.flat[k * width + i] = stored.flat[slots.flat[k] * width + i]


@inlined
def gather_settled(source: Any, slots: np.ndarray, batches: Any) -> None:
    """
    Fill the first few ``Batches`` as ``Replay.draw`` would, where Python cannot run.

    :param slots: overwritten; all ``n_steps`` of each must be stored
    """
    first, taken, returns, discounts, last, weights = batches
    observations, next_observations, actions, rewards, dones, timeouts, orders, signs, images, gamma, n_steps = source
    no_row: Any = np.int64(-1)  # A bare number would get a compile of its own.
    _take_states(observations, slots, first)
    follow_steps(
        slots, actions, rewards, dones, timeouts, no_row, n_steps, gamma, 1.0, np.inf, taken, returns, discounts, slots
    )
    _take_states(next_observations, slots, last)
    reflect_states(first[: len(slots)], orders, signs)
    reflect_states(last[: len(slots)], orders, signs)
    reflect_actions(taken[: len(slots)], images)
    for k in range(slots.size):
        weights.flat[k] = 1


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
