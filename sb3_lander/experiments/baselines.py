"""Agents with no network, for scale. Each has what the reference loop needs, and ``values`` for scoring."""

from bisect import bisect
from types import SimpleNamespace

import numpy as np

from sb3_lander.dqn.exploration import Exploration
from sb3_lander.settings.recipe import Recipe

# Bin edges for x, y, vx, vy, angle, angular velocity and the two legs.
_EDGES = ((-0.15, 0.15), (0.05, 0.4), (-0.1, 0.1), (-0.5, -0.25, -0.05), (-0.1, 0.1), (-0.1, 0.1), (0.5,), (0.5,))
TABLE_STEP_SIZE = 0.1


class RandomAgent:
    gamma: float | None = None

    def __init__(self, recipe: Recipe, n_actions: int, seed: int):
        self.n_actions, self.rng, self.steps = n_actions, np.random.default_rng([seed, 1]), 0

    def values(self, states: np.ndarray) -> np.ndarray:
        return self.rng.random((len(states), self.n_actions))

    def act(self, state: np.ndarray) -> int:
        return int(self.values(state[None]).argmax())

    def step(
        self, state: np.ndarray, action: int, reward: float, next_state: np.ndarray, terminated: bool, truncated: bool
    ) -> None:
        self.steps += 1


class HeuristicAgent(RandomAgent):
    """Gymnasium's scripted controller. It learns nothing."""

    _DISCRETE_LANDER = SimpleNamespace(unwrapped=SimpleNamespace(continuous=False))

    def values(self, states: np.ndarray) -> np.ndarray:
        from gymnasium.envs.box2d.lunar_lander import heuristic

        return np.eye(self.n_actions)[[heuristic(self._DISCRETE_LANDER, state) for state in states.tolist()]]


class TabularAgent(RandomAgent):
    """Q-learning on a table of binned states, with the recipe's discount and epsilon."""

    def __init__(self, recipe: Recipe, n_actions: int, seed: int):
        super().__init__(recipe, n_actions, seed)
        self.gamma = recipe["gamma"]
        self.table = np.zeros((*(len(edges) + 1 for edges in _EDGES), n_actions))
        self.exploration = Exploration.from_settings(recipe.with_decay_in_steps().values)
        self.episodes = 0

    def _row(self, state: np.ndarray) -> np.ndarray:
        return self.table[tuple(map(bisect, _EDGES, state.tolist()))]

    def values(self, states: np.ndarray) -> np.ndarray:
        return np.array([self._row(state) for state in states])

    def act(self, state: np.ndarray) -> int:
        assert self.exploration is not None
        explores = self.rng.random() < self.exploration.rate(self.steps, self.episodes)
        return int(self.rng.integers(self.n_actions) if explores else self._row(state).argmax())

    def step(
        self, state: np.ndarray, action: int, reward: float, next_state: np.ndarray, terminated: bool, truncated: bool
    ) -> None:
        row = self._row(state)
        target = reward + (0.0 if terminated else self.gamma * self._row(next_state).max())
        row[action] += TABLE_STEP_SIZE * (target - row[action])
        self.steps += 1
        self.episodes += terminated or truncated


BASELINES = {"random": RandomAgent, "heuristic": HeuristicAgent, "tabular": TabularAgent}
