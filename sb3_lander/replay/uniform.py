"""Uniform replay of flat observations."""

import math
from typing import Any

import numpy as np
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.vec_env import VecNormalize

from sb3_lander.errors import InputError
from sb3_lander.replay import kernels
from sb3_lander.replay.batches import Batches, Source
from sb3_lander.replay.reflections import Reflections

FORMAT_VERSION = 1
SAMPLES_PER_DRAW = 8192
_ARRAYS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def batches_per_draw(batch_size: int) -> int:
    """Keeping to this bounds the memory of one draw, however many gradient steps are asked for."""
    return max(SAMPLES_PER_DRAW // batch_size, 1)


class Replay(ReplayBuffer):
    """
    SB3's storage, with a compiled :meth:`draw` that makes many n-step batches at once.

    :param parts: split the slots into this many disjoint sets, one for each network that is trained
    """

    def __init__(self, *args: Any, parts: int = 1, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self.parts = parts
        self._unit_weights = np.ones((0, 0), np.float32)

    def add(self, obs: Any, next_obs: Any, action: Any, reward: Any, done: Any, infos: list[dict[str, Any]]) -> None:
        # The parent copies each argument twice, which shows in a step this short.
        row = self.pos
        self.observations[row] = obs
        self.next_observations[row] = next_obs
        self.actions[row] = action.reshape(-1, 1)
        self.rewards[row] = reward
        self.dones[row] = done
        if self.handle_timeout_termination:
            self.timeouts[row] = [info.get("TimeLimit.truncated", False) for info in infos]
        self.pos = (row + 1) % self.buffer_size
        self.full = self.full or self.pos == 0

    def draw(
        self,
        rng: np.random.Generator,
        shape: tuple[int, int],
        *,
        gamma: float,
        n_steps: int = 1,
        part: int = 0,
        mirror: Reflections | None = None,
        normalizer: VecNormalize | None = None,
    ) -> Batches:
        """
        :param shape: the number of batches and their size
        :param part: the set of slots to draw from
        :param mirror: reflects some of the samples
        :param normalizer: scales observations and rewards by its current statistics
        """
        slots, weights = self._choose(rng, shape, part)
        reward_scale, reward_limit = 1.0, math.inf
        if normalizer is not None and normalizer.norm_reward:
            reward_scale = 1 / math.sqrt(normalizer.ret_rms.var + normalizer.epsilon)
            reward_limit = float(normalizer.clip_reward)
        actions, last_slots = np.empty(shape, np.int64), np.empty(shape, np.int64)
        returns, discounts = np.empty(shape, np.float32), np.empty(shape, np.float32)
        kernels.follow_steps(
            slots,
            self.actions,
            self.rewards,
            self.dones,
            self.timeouts,
            (self.pos - 1) % self.buffer_size,
            n_steps,
            gamma,
            reward_scale,
            reward_limit,
            actions,
            returns,
            discounts,
            last_slots,
        )
        first = self.observations_at(self.observations, slots)
        last = self.observations_at(self.next_observations, last_slots)
        if mirror:
            mirror.of_observations(first)
            mirror.of_observations(last)
            mirror.of_actions(actions)
        if normalizer is not None:
            first, last = normalizer.normalize_obs(first), normalizer.normalize_obs(last)  # type: ignore[assignment]
        return Batches(first, actions, returns, discounts, last, weights)

    def observations_at(self, stored: np.ndarray, slots: np.ndarray) -> np.ndarray:
        return stored.reshape(-1, stored.shape[2]).take(slots, 0).astype(np.float32, copy=False)

    def choose_ahead(self, rng: np.random.Generator, slots: np.ndarray, rows: int, n_steps: int) -> int:
        """
        Fill ``slots`` as :meth:`draw` will once these many rows are added, up to a batch that may need one of them.

        :return: the number of batches chosen
        """
        self._fill_slots(rng, slots, min(self.size() + rows, self.buffer_size), 0)
        first_row = (self.pos - n_steps + 1) % self.buffer_size
        n_batches = kernels.batches_clear_of(slots, first_row, rows + n_steps - 1, self.buffer_size, self.n_envs)
        if n_batches < len(slots):
            self.undo_choice(rng, slots[n_batches:].size)
        return n_batches

    @staticmethod
    def undo_choice(rng: Any, n_samples: int) -> None:
        """Put back the random numbers that the last few samples took."""
        rng.bit_generator.advance(-n_samples)

    def _fill_slots(self, rng: np.random.Generator, slots: np.ndarray, n_rows: int, part: int) -> None:
        """Take one random number for each."""
        kernels.fill_slots(rng.random(slots.shape), n_rows * self.n_envs, part, self.parts, slots)

    def source(self, gamma: float, n_steps: int, mirror: Reflections | None) -> Source:
        arrays = {name: getattr(self, name) for name in _ARRAYS} | (mirror.tables() if mirror else {})
        return Source(**arrays, gamma=float(gamma), n_steps=n_steps)

    def _choose(self, rng: np.random.Generator, shape: tuple[int, int], part: int) -> tuple[np.ndarray, np.ndarray]:
        if self._unit_weights.shape != shape:
            self._unit_weights = np.ones(shape, np.float32)
        slots = np.empty(shape, np.int64)
        self._fill_slots(rng, slots, self.size(), part)
        return slots, self._unit_weights

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the rows not yet filled, so that a checkpoint's size follows what is stored."""
        filled = {name: getattr(self, name)[: self.size()] for name in _ARRAYS}
        return {**self.__dict__, **filled, "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > FORMAT_VERSION:
            raise InputError("This replay buffer was saved by a newer sb3_lander.")
        self.__dict__.update(state)
        for name in _ARRAYS:
            array = np.zeros((self.buffer_size, *state[name].shape[1:]), state[name].dtype)
            array[: self.size()] = state[name]
            setattr(self, name, array)
