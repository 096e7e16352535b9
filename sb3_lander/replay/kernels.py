"""Compiled loops over the replay arrays. A slot is ``row * n_envs + env`` in SB3's layout."""

import numpy as np

from sb3_lander.envs.lander import MIRROR_ACTIONS, MIRROR_ORDER, MIRROR_SIGNS
from sb3_lander.jit import compiled


@compiled
def gather(
    slots: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    dones: np.ndarray,
    timeouts: np.ndarray,
    next_observations: np.ndarray,
    newest_row: int,
    n_steps: int,
    gamma: float,
    reward_scale: float,
    reward_limit: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Build the n-step transition that starts in each slot. It ends early with its episode or at the newest row."""
    n_batches, batch_size = slots.shape
    n_rows, n_envs, n_inputs = observations.shape
    first = np.empty((n_batches, batch_size, n_inputs), np.float32)
    last = np.empty((n_batches, batch_size, n_inputs), np.float32)
    taken = np.empty(slots.shape, np.int64)
    returns = np.empty(slots.shape, np.float32)
    discounts = np.empty(slots.shape, np.float32)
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
            for i in range(n_inputs):
                first[batch, sample, i] = observations[start, env, i]
                last[batch, sample, i] = next_observations[row, env, i]
            taken[batch, sample] = actions[start, env, 0]
            returns[batch, sample] = total
            discounts[batch, sample] = 0.0 if dones[row, env] and not timeouts[row, env] else discount
    return first, taken, returns, discounts, last


@compiled
def mirror_every_other(observations: np.ndarray, actions: np.ndarray, next_observations: np.ndarray) -> None:
    """Reflect half of the lander's transitions left to right, in place."""
    original = np.empty(len(MIRROR_ORDER), np.float32)
    for batch in range(actions.shape[0]):
        for sample in range(1, actions.shape[1], 2):
            actions[batch, sample] = MIRROR_ACTIONS[actions[batch, sample]]
            for states in (observations, next_observations):
                for i in range(len(MIRROR_ORDER)):
                    original[i] = states[batch, sample, i]
                for i in range(len(MIRROR_ORDER)):
                    states[batch, sample, i] = original[MIRROR_ORDER[i]] * MIRROR_SIGNS[i]
