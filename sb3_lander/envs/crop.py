"""The one step of grey, crop, resize and stack for which Gymnasium has no wrapper."""

import gymnasium as gym
import numpy as np

from sb3_lander.errors import InputError


class CropObservation(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    """Cut this many pixels from each edge of an image that has its rows first."""

    def __init__(self, env: gym.Env, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0):
        margins: dict = dict(top=top, bottom=bottom, left=left, right=right)
        gym.utils.RecordConstructorArgs.__init__(self, **margins)
        gym.ObservationWrapper.__init__(self, env)
        space = env.observation_space
        if not isinstance(space, gym.spaces.Box) or len(space.shape) not in (2, 3):
            raise InputError(f"CropObservation needs images, not {space}.")
        height, width = space.shape[:2]
        whole = all(type(margin) is int and margin >= 0 for margin in margins.values())
        if not whole or top + bottom >= height or left + right >= width:
            raise InputError(f"The margins {margins} must be whole numbers that leave some of {height}×{width} pixels.")
        self._kept = slice(top, height - bottom), slice(left, width - right)
        self.observation_space = gym.spaces.Box(space.low[self._kept], space.high[self._kept], dtype=space.dtype.type)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return observation[self._kept]
