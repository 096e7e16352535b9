"""The training loop."""

from collections.abc import Callable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np


class Learns(Protocol):
    steps: int

    def act(self, state: np.ndarray) -> int: ...

    def step(
        self, state: np.ndarray, action: int, reward: float, next_state: np.ndarray, terminated: bool, truncated: bool
    ) -> None: ...


def train(
    agent: Learns,
    env: gym.Env,
    total_steps: int,
    seed: int,
    after_episode: Callable[[float, int, np.ndarray, bool], Any] = lambda *episode: False,
    after_step: Callable[[], None] = lambda: None,
) -> None:
    """:param after_episode: gets the score, the length, the last state and whether time ran out; true stops training"""
    state, _ = env.reset(seed=seed)
    score, length = 0.0, 0
    while agent.steps < total_steps:
        action = agent.act(state)
        next_state, reward, terminated, truncated, _ = env.step(action)
        agent.step(state, action, float(reward), next_state, terminated, truncated)
        after_step()
        state, score, length = next_state, score + float(reward), length + 1
        if terminated or truncated:
            if after_episode(score, length, state, not terminated):
                return
            state, _ = env.reset()
            score, length = 0.0, 0
