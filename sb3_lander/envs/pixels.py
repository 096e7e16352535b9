"""The lander observed as a stack of small grey frames."""

from collections import deque
from collections.abc import Sequence
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from sb3_lander.envs.layouts import FRAME_SIZE, LANDER, layout_of
from sb3_lander.errors import InputError

# At 50 steps a second the lander moves a fraction of a pixel in a step, so the stack reaches further back.
FRAME_AGES = (8, 4, 2, 0)
OLDEST_AGE = 24


class PixelWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """
    Observe 84×84 grey frames in place of the state, which moves to ``info["state"]``.

    :param env: Gymnasium's lander
    :param frame_ages: how many steps ago each frame of the stack was drawn. An episode's first frame fills the past.
    """

    layout = LANDER._replace(pixels=True)

    def __init__(self, env: gym.Env, frame_ages: Sequence[int] = FRAME_AGES):
        from sb3_lander.envs.small_frames import FramePainter  # Pillow and Box2D are slow to import.

        gym.utils.RecordConstructorArgs.__init__(self, frame_ages=frame_ages)
        gym.Wrapper.__init__(self, env)
        if layout_of(env) is not LANDER:
            raise InputError(f"PixelWrapper needs the 2D lander with its own 8 observations, not {env}.")
        ages = list(frame_ages) if isinstance(frame_ages, list | tuple) else []
        if not ages or len(ages) > OLDEST_AGE or not all(type(age) is int and 0 <= age <= OLDEST_AGE for age in ages):
            raise InputError(f"frame_ages is {frame_ages!r}, but must list whole numbers from 0 to {OLDEST_AGE}.")
        self.frame_ages = ages
        self.observation_space = gym.spaces.Box(0, 255, (len(ages), FRAME_SIZE, FRAME_SIZE), np.uint8)
        self._painter = FramePainter(env.unwrapped)
        self._frames: deque[bytes] = deque(maxlen=max(ages) + 1)  # The newest first.

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.state, info = self.env.reset(seed=seed, options=options)
        self._painter.paint_terrain()
        self._frames.extend([self._painter.paint()] * (max(self.frame_ages) + 1))
        return self._stack(), {**info, "state": self.state}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        self.state, reward, terminated, truncated, info = self.env.step(action)
        self._frames.appendleft(self._painter.paint())
        return self._stack(), reward, terminated, truncated, {**info, "state": self.state}

    def _stack(self) -> np.ndarray:
        joined = bytearray().join([self._frames[age] for age in self.frame_ages])
        return np.frombuffer(joined, np.uint8).reshape(-1, FRAME_SIZE, FRAME_SIZE)
