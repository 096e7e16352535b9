"""Prioritized replay."""

from typing import Any

import numpy as np

from sb3_lander.replay.sum_tree import empty_tree, find_leaves, set_leaves
from sb3_lander.replay.uniform import Replay

SMALLEST_ERROR = 1e-3  # Keeps a perfectly predicted transition in the draw.


class PrioritizedReplay(Replay):
    """
    Draw a transition in proportion to its last TD error to the power ``alpha`` (Schaul et al., 2016).

    A new transition gets the highest priority yet seen. The importance weights have the exponent ``beta`` and are
    divided by the largest in their draw. The owner sets both exponents.
    """

    alpha = 0.6
    beta = 0.4

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.reset()

    def reset(self) -> None:
        super().reset()
        self._trees = [empty_tree(-(-self.buffer_size * self.n_envs // self.parts)) for _ in range(self.parts)]
        self._highest_priority = 1.0

    def add(self, *args: Any, **kwargs: Any) -> None:
        first_slot = self.pos * self.n_envs
        super().add(*args, **kwargs)
        for slot in range(first_slot, first_slot + min(self.parts, self.n_envs)):
            leaves = np.arange(slot, first_slot + self.n_envs, self.parts) // self.parts
            set_leaves(self._trees[slot % self.parts], leaves, np.full(len(leaves), self._highest_priority))

    def _choose(self, rng: np.random.Generator, shape: tuple[int, int], part: int) -> tuple[np.ndarray, np.ndarray]:
        leaves, priorities = find_leaves(self._trees[part], rng.random(shape[0] * shape[1]))
        self._last_draw = (part, leaves)
        weights = (priorities.min() / priorities) ** self.beta
        return (leaves * self.parts + part).reshape(shape), weights.astype(np.float32).reshape(shape)

    def reprioritize(self, td_errors: np.ndarray) -> None:
        """Take in the absolute TD errors of the last draw."""
        part, leaves = self._last_draw
        priorities = (td_errors.ravel().astype(np.float64) + SMALLEST_ERROR) ** self.alpha
        set_leaves(self._trees[part], leaves, priorities)
        self._highest_priority = max(self._highest_priority, priorities.max())
