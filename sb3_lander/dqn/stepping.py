"""Taking needless work out of a VecEnv's steps while a model learns. What the steps give does not change."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from typing import Any

from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from sb3_lander.dqn.envs import cameras_in
from sb3_lander.envs.bodies import is_lander


class LeanVecEnv(DummyVecEnv):
    """The parent deep-copies its observations and even empty infos, which takes a third as long as a lander's step."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones = self.buf_obs[None], self.buf_rews, self.buf_dones  # type: ignore[index]
        actions, infos = self.actions, []
        for index, env in enumerate(self.envs):
            observation, rewards[index], terminated, truncated, info = env.step(actions[index])
            dones[index] = done = terminated or truncated
            info["TimeLimit.truncated"] = truncated and not terminated
            if done:
                info["terminal_observation"] = observation
                observation, self.reset_infos[index] = env.reset()
            observations[index], self.buf_infos[index] = observation, info
            infos.append(deepcopy(info) if len(info) > 1 else info.copy())
        return observations.copy(), rewards.copy(), dones.copy(), infos


@contextmanager
def lean_steps(env: VecEnv) -> Iterator[None]:
    inner = env.unwrapped
    swap = type(inner) is DummyVecEnv and inner.keys == [None]
    if swap:
        inner.__class__ = LeanVecEnv
    try:
        with _exhaust_only_if_seen(inner.envs if isinstance(inner, DummyVecEnv) else []):
            yield
    finally:
        if swap:
            inner.__class__ = DummyVecEnv


@contextmanager
def _exhaust_only_if_seen(envs: list[Any]) -> Iterator[None]:
    """
    Switch a lander's render mode off until something renders it.

    SB3 makes envs with ``render_mode="rgb_array"``. The lander then simulates exhaust particles, which only
    rendering clears away, and a step takes twenty times as long.
    """
    landers = [
        each.unwrapped for each in envs if is_lander(each) and each.render_mode == "rgb_array" and not cameras_in(each)
    ]

    def restore(lander: Any) -> Any:
        lander.render_mode = "rgb_array"
        vars(lander).pop("render", None)
        return lander

    for lander in landers:
        lander.render_mode = None
        lander.render = partial(lambda seen: restore(seen).render(), lander)
    try:
        yield
    finally:
        for lander in landers:
            restore(lander)
