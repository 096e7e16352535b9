"""What every kind of agent looks like to the code that scores and draws it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np


class Normalize(NamedTuple):
    """``VecNormalize`` with its statistics frozen."""

    mean: list[float]
    deviation: list[float]
    clip: float

    def apply(self, observations: np.ndarray, previous: np.ndarray | None) -> np.ndarray:
        return np.clip((observations - self.mean) / self.deviation, -self.clip, self.clip).astype(np.float32)


class Stack(NamedTuple):
    """``VecFrameStack``: oldest first, and zeros before an episode's start."""

    frames: int
    channels_first: bool = False

    def apply(self, observations: np.ndarray, previous: np.ndarray | None) -> np.ndarray:
        axis = 1 if self.channels_first else -1
        if previous is None:
            previous = np.concatenate([np.zeros_like(observations)] * self.frames, axis)
        return np.concatenate([np.split(previous, [observations.shape[axis]], axis)[1], observations], axis)


@dataclass(frozen=True)
class Agent:
    """
    :param values: gives a value for each action, for a batch of inputs. The agent takes the highest.
    :param make_env: builds a new env, given a render mode
    :param gamma: the discount under which the values predict the return, or None if they predict nothing
    :param stages: what turns observations into inputs
    :param learned_values: false for an agent whose values only mark its choice
    """

    values: Callable[[Any], np.ndarray]
    make_env: Callable[[str | None], gym.Env]
    gamma: float | None = None
    stages: Sequence[Normalize | Stack] = ()
    learned_values: bool = True

    def values_at(self, states: np.ndarray) -> np.ndarray:
        """Give the values of states outside any episode. An agent that stacks frames sees each one repeated."""
        for stage in self.stages:
            states = np.tile(states, stage.frames) if isinstance(stage, Stack) else stage.apply(states, None)
        return self.values(states)


class Viewer:
    """Carries a batch of running episodes through an agent's stages."""

    def __init__(self, agent: Agent):
        self._agent = agent
        self._outputs: list[np.ndarray | None] = [None] * len(agent.stages)

    def values(self, observations: Any) -> np.ndarray:
        for index, stage in enumerate(self._agent.stages):
            observations = self._outputs[index] = stage.apply(observations, self._outputs[index])
        return self._agent.values(observations)

    def forget(self, slot: int) -> None:
        for output in self._outputs:
            if output is not None:
                output[slot] = 0
