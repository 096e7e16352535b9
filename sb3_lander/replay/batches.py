"""What replay hands to a learner."""

from typing import Any, NamedTuple

import numpy as np
import torch as th
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.vec_env import VecNormalize


class Batches(NamedTuple):
    """One or more batches. Every array starts with the axes (batch, sample)."""

    observations: Any  # An array, or a dict of arrays.
    actions: np.ndarray
    returns: np.ndarray  # The discounted sum of up to n rewards.
    discounts: np.ndarray  # The factor on the next observation's value: 0 after a terminal step.
    next_observations: Any
    weights: np.ndarray  # The factor on each sample's loss.


class Source(NamedTuple):
    """What turns slots into batches without Python: a buffer's arrays, its reflections, and the return's settings."""

    observations: np.ndarray = np.zeros((0, 0, 0), np.float32)
    next_observations: np.ndarray = np.zeros((0, 0, 0), np.float32)
    actions: np.ndarray = np.zeros((0, 0, 0), np.int64)
    rewards: np.ndarray = np.zeros((0, 0), np.float32)
    dones: np.ndarray = np.zeros((0, 0), np.float32)
    timeouts: np.ndarray = np.zeros((0, 0), np.float32)
    orders: np.ndarray = np.zeros((0, 0), np.int64)
    signs: np.ndarray = np.zeros((0, 0), np.float32)
    action_images: np.ndarray = np.zeros((0, 0), np.int64)
    gamma: float = 0.0
    n_steps: int = 1


def batch_from_sb3(buffer: ReplayBuffer, batch_size: int, gamma: float, normalizer: VecNormalize | None) -> Batches:
    """Take one batch from any buffer with SB3's interface."""
    samples = buffer.sample(batch_size, env=normalizer)

    def stacked(values: Any) -> Any:
        if isinstance(values, dict):
            return {key: stacked(value) for key, value in values.items()}
        return values.cpu().numpy()[None]

    def row(values: th.Tensor, dtype: type = np.float32) -> np.ndarray:
        return values.cpu().numpy().astype(dtype).reshape(1, -1)

    return Batches(
        stacked(samples.observations),
        row(samples.actions, np.int64),
        row(samples.rewards),
        row((1 - samples.dones) * (gamma if samples.discounts is None else samples.discounts)),
        stacked(samples.next_observations),
        np.ones((1, batch_size), np.float32),
    )


def end_open_episodes(buffer: ReplayBuffer) -> None:
    """Before the envs are reset, mark their episodes as timed out, so that no n-step return runs across the reset."""
    if buffer.size():
        newest = buffer.pos - 1
        buffer.timeouts[newest, buffer.dones[newest] == 0] = buffer.handle_timeout_termination
        buffer.dones[newest] = 1
