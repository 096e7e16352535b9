"""Reading a model's VecEnv: what its episodes mean, and how to make more envs like it."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import AddRenderObservation
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper, VecFrameStack, VecNormalize

from sb3_lander.analysis.agent import Normalize, Stack
from sb3_lander.envs.layouts import Layout, layers_of, layout_of
from sb3_lander.envs.outcomes import outcome_of
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import InputError

# The policy transposes images itself, and the others only watch.
_TRANSPARENT = (vec_env.VecTransposeImage, vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder)


def _wrappers(env: VecEnv) -> Iterator[VecEnvWrapper]:
    while isinstance(env, VecEnvWrapper):
        yield env
        env = env.venv


def cameras_in(env: gym.Env) -> list[AddRenderObservation]:
    return [layer for layer in layers_of(env) if isinstance(layer, AddRenderObservation)]


def stages_of(env: VecEnv) -> list[Normalize | Stack]:
    """Describe what the VecEnv's wrappers do to observations, innermost first."""
    stages: list[Normalize | Stack] = []
    for wrapper in _wrappers(env):
        if isinstance(wrapper, VecNormalize) and not wrapper.norm_obs:
            continue
        if isinstance(wrapper, VecNormalize) and not isinstance(wrapper.obs_rms, dict):
            deviation = np.sqrt(wrapper.obs_rms.var + wrapper.epsilon)
            stages.append(Normalize(wrapper.obs_rms.mean.tolist(), deviation.tolist(), float(wrapper.clip_obs)))
        elif isinstance(wrapper, VecFrameStack) and hasattr(wrapper.stacked_obs, "channels_first"):
            stages.append(Stack(wrapper.stacked_obs.n_stack, wrapper.stacked_obs.channels_first))
        elif not isinstance(wrapper, _TRANSPARENT):
            raise InputError(f"Episodes outside training cannot reproduce this {type(wrapper).__name__}.")
    return stages[::-1]


def setup_of(env: VecEnv) -> EnvSetup | None:
    spec = env.get_attr("spec", [0])[0]
    return EnvSetup.from_spec(spec) if spec else None


def env_maker(env: VecEnv) -> Callable[[str | None], gym.Env]:
    """Give a function that makes an env like those in training, wrappers included, and that writes no files."""
    inner = env.unwrapped
    if not isinstance(inner, DummyVecEnv):
        setup = setup_of(env)
        if setup is None:
            raise InputError(f"The envs in a {type(inner).__name__} must come from gymnasium.make to be rebuilt.")
        return lambda render_mode: setup.wrap(Monitor(setup.make_unwrapped(render_mode)))

    def make_copy(render_mode: str | None) -> gym.Env:
        files = {id(layer.results_writer): None for layer in layers_of(inner.envs[0]) if isinstance(layer, Monitor)}
        # An env that has rendered holds these, and makes new ones when it needs them.
        held = vars(inner.envs[0].unwrapped).values()
        screens = {id(each): None for each in held if type(each).__module__.startswith("pygame")}
        duplicate = copy.deepcopy(inner.envs[0], files | screens)
        cameras = cameras_in(duplicate)
        duplicate.unwrapped.render_mode = "rgb_array" if cameras else render_mode
        for camera in cameras:  # A copied one would go on rendering the env in training.
            AddRenderObservation.__init__(camera, camera.env, **camera._saved_kwargs)
        return duplicate

    return make_copy


def _inner_layout(env: VecEnv) -> Layout | None:
    inner = env.unwrapped
    if isinstance(inner, DummyVecEnv):
        return layout_of(inner.envs[0])
    setup = setup_of(env)
    if setup is None or setup.id not in gym.registry:
        return None
    ours = [each for each in setup.wrappers if each[0].endswith(("envs.FuelWrapper", "envs.PixelWrapper"))]
    with replace(setup, wrappers=ours).make() as alike:
        layout = layout_of(alike) if alike.observation_space == inner.observation_space else None
    return layout


def seen_layout(env: VecEnv) -> Layout | None:
    """Give the meaning of the observations that reach the replay buffer, if they are a lander's own."""
    return _inner_layout(env) if env.observation_space.shape == env.unwrapped.observation_space.shape else None


def outcome_reader(env: VecEnv) -> Callable[[dict[str, Any]], str | None]:
    """Give a function that labels an episode from its last ``info``, or gives None where labels have no meaning."""
    wrappers, layout = list(_wrappers(env)), _inner_layout(env)
    known = (VecNormalize, VecFrameStack, *_TRANSPARENT)
    if layout is None or not all(isinstance(wrapper, known) for wrapper in wrappers):
        return lambda info: None

    def read(info: dict[str, Any]) -> str | None:
        state: Any = info.get("state" if layout.pixels else "terminal_observation")
        if state is None:
            return None
        for wrapper in () if layout.pixels else wrappers:
            if isinstance(wrapper, VecNormalize):
                state = wrapper.unnormalize_obs(state)
            elif isinstance(wrapper, VecFrameStack):
                state = state[-wrapper.venv.observation_space.shape[0] :]  # type: ignore[index]
        return outcome_of(state, info.get("TimeLimit.truncated", False), layout)

    return read
