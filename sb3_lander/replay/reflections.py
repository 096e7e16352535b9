"""More experience for nothing: a lander's transitions, seen in a mirror."""

import numpy as np

from sb3_lander.envs.layouts import Layout
from sb3_lander.replay import kernels


class Reflections:
    """Every combination of a layout's mirrors, the first being none. The samples of a batch take them in turn."""

    def __init__(self, layout: Layout):
        names = list(layout.variables)
        self._orders = np.arange(len(names))[None]
        self._signs = np.ones((1, len(names)), np.float32)
        self._actions = np.arange(len(layout.actions))[None]
        for mirror in layout.mirrors:
            order, signs = mirror.order(names), np.array(mirror.signs(names), np.float32)
            self._orders = np.vstack([self._orders, self._orders[:, order]])
            self._signs = np.vstack([self._signs, self._signs[:, order] * signs])
            self._actions = np.vstack([self._actions, np.array(mirror.order(layout.actions))[self._actions]])

    def tables(self) -> dict[str, np.ndarray]:
        return {"orders": self._orders, "signs": self._signs, "action_images": self._actions}

    def of_observations(self, batches: np.ndarray) -> None:
        """Reflect states or stacks of frames, with the axes (batch, sample, ...), in place."""
        if batches.ndim == 3:
            kernels.reflect_states(batches, self._orders, self._signs)
        else:
            kernels.reflect_frames(batches)

    def of_actions(self, batches: np.ndarray) -> None:
        kernels.reflect_actions(batches, self._actions)
