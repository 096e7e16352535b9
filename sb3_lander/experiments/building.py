"""Building the envs, model and callbacks that a recipe describes. Nothing here writes a file."""

from typing import Any

import stable_baselines3 as sb3
import torch as th
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecFrameStack, VecNormalize

from sb3_lander.callbacks import GifRecorder, PolicyPlots, SolveThreshold
from sb3_lander.dqn.buffers import check_fits_in_memory
from sb3_lander.dqn.dqn import DQN
from sb3_lander.dqn.schedules import as_schedule
from sb3_lander.envs.bodies import body_of
from sb3_lander.envs.setup import check_arguments, construct, import_object
from sb3_lander.errors import InputError, unknown_name
from sb3_lander.experiments.translation import model_arguments, policy_class
from sb3_lander.learners.architecture import is_flat
from sb3_lander.replay import FrameReplay
from sb3_lander.settings.recipe import OUR_CLASS, Recipe, component_pairs


def class_of(recipe: Recipe) -> type[sb3.DQN]:
    return DQN if recipe["dqn_class"] == OUR_CLASS else sb3.DQN


def make_envs(recipe: Recipe, seed: int, vec_env_class: Any = DummyVecEnv) -> VecEnv:
    """Stack the wrappers in the zoo's order, with Monitor innermost so that it sees the true reward."""
    setup = recipe.env_setup()
    env = make_vec_env(
        setup.make_unwrapped,
        recipe["n_envs"],
        seed,
        wrapper_class=setup.wrap,
        vec_env_cls=vec_env_class,
        monitor_kwargs=recipe["monitor_kwargs"],
    )
    for path, kwargs in component_pairs(recipe["vec_env_wrapper"] or []):
        env = construct(import_object(path), kwargs, env)
    if recipe["normalize"]:
        options = {} if recipe["normalize"] is True else recipe["normalize"]
        check_arguments(VecNormalize, options)
        env = VecNormalize(env, **{**options, "gamma": recipe["gamma"]})
    return VecFrameStack(env, recipe["frame_stack"]) if recipe["frame_stack"] else env


def constructor_arguments(recipe: Recipe, env: VecEnv, device: str) -> dict[str, Any]:
    """Give what both a new model and a resumed one take."""
    arguments = model_arguments(recipe)
    if class_of(recipe) is not DQN:  # Ours checks for itself.
        space, shares_frames = env.observation_space, arguments["replay_buffer_class"] is FrameReplay
        check_fits_in_memory(recipe["buffer_size"], space, recipe["optimize_memory_usage"], shares_frames)
    try:
        if device != "auto" and th.device(device).type == "cuda" and not th.cuda.is_available():
            raise InputError(f"device is {device!r}, but torch finds no CUDA device here.")
    except RuntimeError:
        raise InputError(f"device is {device!r}, but must be auto, cpu, cuda or another of torch's devices.") from None
    device = "cpu" if device == "auto" and is_flat(env.observation_space) else device
    return {**arguments, "learning_rate": as_schedule(arguments["learning_rate"]), "device": device}


def make_model(recipe: Recipe, env: VecEnv, seed: int, device: str = "auto") -> sb3.DQN:
    cls, policy, policy_kwargs = class_of(recipe), policy_class(recipe), dict(recipe["policy_kwargs"] or {})
    if isinstance(policy, str) and policy not in cls.policy_aliases:
        raise unknown_name("policy", policy, DQN.policy_aliases)
    check_arguments(cls.policy_aliases.get(policy, policy), policy_kwargs)
    try:
        return cls(policy, env, policy_kwargs=policy_kwargs, seed=seed, **constructor_arguments(recipe, env, device))
    except InputError:
        raise
    except (AssertionError, TypeError, ValueError) as error:
        raise InputError(f"These settings do not make a model: {error}") from error


def make_callbacks(recipe: Recipe) -> list[BaseCallback]:
    """Build the recipe's callbacks. One that names none gets our three on the lander, and trains to its budget."""
    if "callback" not in recipe.values:
        with recipe.env_setup().make_unwrapped() as env:
            return [SolveThreshold(stop=False), GifRecorder(), PolicyPlots()] if body_of(env) else []
    callbacks = []
    for path, kwargs in component_pairs(recipe["callback"]):
        maker = import_object(path)
        callbacks.append(maker if isinstance(maker, BaseCallback) else construct(maker, kwargs))
    return callbacks
