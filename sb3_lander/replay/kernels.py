"""Compiled loops over the replay arrays. A slot is ``row * n_envs + env`` in SB3's layout."""

import numpy as np

from sb3_lander.jit import compiled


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
    n_batches, batch_size = slots.shape
    n_rows, n_envs = rewards.shape
    taken, last_slots = np.empty(slots.shape, np.int64), np.empty(slots.shape, np.int64)
    returns, discounts = np.empty(slots.shape, np.float32), np.empty(slots.shape, np.float32)
    for batch in range(n_batches):
        for sample in range(batch_size):
            start = slots[batch, sample] // n_envs
            env = slots[batch, sample] - start * n_envs
            row, total, discount = start, 0.0, 1.0
            for step in range(n_steps):
                total += discount * min(max(rewards[row, env] * reward_scale, -reward_limit), reward_limit)
                discount *= gamma
                if step == n_steps - 1 or dones[row, env] or row == newest_row:
                    break
                row = row + 1 if row + 1 < n_rows else 0
            taken[batch, sample], last_slots[batch, sample] = actions[start, env, 0], row * n_envs + env
            returns[batch, sample] = total
            discounts[batch, sample] = 0.0 if dones[row, env] and not timeouts[row, env] else discount
    return taken, returns, discounts, last_slots


@compiled
def states_at(stored: np.ndarray, slots: np.ndarray) -> np.ndarray:
    flat = stored.reshape(-1, stored.shape[2])
    states = np.empty((*slots.shape, stored.shape[2]), np.float32)
    for batch in range(slots.shape[0]):
        for sample in range(slots.shape[1]):
            for i in range(stored.shape[2]):
                states[batch, sample, i] = flat[slots[batch, sample], i]
    return states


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
