"""Replay that stores each frame once."""

from collections import deque
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.vec_env import VecNormalize

from sb3_lander.errors import InputError
from sb3_lander.replay.prioritized import PrioritizedReplay
from sb3_lander.replay.uniform import Replay

# A frame that comes again within this many new ones is shared: enough for colour stacks, and for spaced ones.
RECENT_FRAMES = 32


def holds_frames(space: spaces.Space) -> bool:
    return is_image_space(space) and is_image_space_channels_first(space)  # type: ignore[arg-type]


class FrameSharing:
    """
    Turn stacks into references to ``bytes`` objects, one for each distinct frame, and back.

    Frames are matched by their content, so any way of stacking and padding comes back as it went in. Python frees a
    frame when the last stack that holds it is overwritten.
    """

    def __init__(self, shape: tuple[int, ...], n_envs: int):
        self._shape = shape
        self._recent: list[deque[bytes]] = [deque(maxlen=RECENT_FRAMES) for _ in range(n_envs)]

    def pack(self, stacks: Any) -> np.ndarray:
        """:param stacks: one for each env"""
        references = [
            [self._shared(frame.tobytes(), recent) for frame in np.asarray(stack, np.uint8)]
            for stack, recent in zip(stacks, self._recent, strict=True)
        ]
        return np.array(references, object)

    def unpack(self, references: np.ndarray) -> np.ndarray:
        joined = bytearray().join(references.ravel().tolist())
        return np.frombuffer(joined, np.uint8).reshape(*references.shape[:-1], *self._shape)

    @staticmethod
    def _shared(frame: bytes, recent: deque[bytes]) -> bytes:
        for known in recent:
            if known == frame:
                return known
        recent.appendleft(frame)
        return frame


class FrameReplay(Replay):
    """For images of bytes with the channels first. Stock SB3 takes it as ``replay_buffer_class``."""

    def __init__(self, buffer_size: int, observation_space: Any, *args: Any, **kwargs: Any):
        if not holds_frames(observation_space) or kwargs.get("optimize_memory_usage"):
            raise InputError(
                f"FrameReplay needs images of bytes and no optimize_memory_usage. Got {observation_space}."
            )
        super().__init__(buffer_size, spaces.Box(0, 255, observation_space.shape[:1], np.uint8), *args, **kwargs)
        self.observations, self.next_observations = np.zeros((2, *self.observations.shape), object)
        self.observation_space, self.obs_shape = observation_space, observation_space.shape
        self._sharing = FrameSharing(observation_space.shape, self.n_envs)

    def add(self, obs: Any, next_obs: Any, *rest: Any, **named: Any) -> None:
        super().add(self._sharing.pack(obs), self._sharing.pack(next_obs), *rest, **named)

    def observations_at(self, stored: np.ndarray, slots: np.ndarray) -> np.ndarray:
        return self._sharing.unpack(stored.reshape(-1, stored.shape[2])[slots])

    def _get_samples(self, batch_inds: np.ndarray, env: VecNormalize | None = None) -> ReplayBufferSamples:
        envs = np.random.randint(self.n_envs, size=len(batch_inds))
        first, last = (
            self._sharing.unpack(each[batch_inds, envs]) for each in (self.observations, self.next_observations)
        )
        fields: Any = (
            self._normalize_obs(first, env),
            self.actions[batch_inds, envs],
            self._normalize_obs(last, env),
            (self.dones[batch_inds, envs] * (1 - self.timeouts[batch_inds, envs]))[:, None],
            self._normalize_reward(self.rewards[batch_inds, envs, None], env),
        )
        return ReplayBufferSamples(*map(self.to_torch, fields))


class PrioritizedFrameReplay(PrioritizedReplay, FrameReplay):
    """Frames stored once, and drawn by their TD error."""
