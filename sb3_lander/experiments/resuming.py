"""Continuing a recipe's run from one of its saved models."""

import pickle
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import stable_baselines3 as sb3
from stable_baselines3.common.buffers import NStepReplayBuffer, ReplayBuffer
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecEnv

from sb3_lander.analysis import metadata
from sb3_lander.dqn.resume import resume, say_missing
from sb3_lander.dqn.saving import NORMALIZER_MEMBER
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import InputError
from sb3_lander.experiments.building import class_of, constructor_arguments
from sb3_lander.experiments.translation import policy_class
from sb3_lander.settings.recipe import Recipe
from sb3_lander.settings.rules import DECAY_RULES, DQN_RULES
from sb3_lander.settings.yaml_files import plain

# The saved weights and buffer were shaped by these.
_FIXED = ("policy", "policy_kwargs", "dqn_class", "n_envs", "buffer_size", "frame_stack", "normalize", "prioritized")


def saved_run(path: Path, env_id: str) -> tuple[Recipe, int]:
    """Give the recipe that trained a model, and its step. ``env_id`` serves if the file names no env."""
    try:
        data, _, _ = load_from_zip_file(path, device="cpu")
    except (ValueError, ModuleNotFoundError) as error:
        raise InputError(f"Cannot resume from {path}: {error}") from error
    if not data or "exploration_fraction" not in data:
        raise InputError(f"{path} is not a DQN model.")
    if data.get("distilled_from"):
        raise InputError(f"{path} was distilled, so its outputs are no Q-values for DQN to go on from.")
    if not (saved := data.get("recipe")) or not metadata.is_in(path):  # Stock SB3 would pass on an outdated one.
        saved = {"env_id": env_id, "values": _settings_of(data, path)}
        if not data.get("trained_env") or not metadata.is_in(path):
            say_missing("the env and wind that this model was trained in", "Those of this command apply.")
        elif any(kwargs is None for _, kwargs in data["trained_env"]["wrappers"]):
            raise InputError(f"{path} was trained in a wrapper that cannot be rebuilt. Resume it from Python.")
        else:
            saved = vars(Recipe(env_id, saved["values"]).on_env(EnvSetup(**data["trained_env"])))
    return Recipe(saved["env_id"], {}).changed(saved["values"]), data["num_timesteps"]


def _settings_of(data: dict[str, Any], path: Path) -> dict[str, Any]:
    """Read a recipe back from the attributes of a model that no recipe trained."""
    values = {key: data[key] for key in (*DQN_RULES, "n_envs", "policy_kwargs") if data.get(key) is not None}
    if values.keys() & DECAY_RULES.keys():
        del values["exploration_fraction"]
    if "tau_per_update" in values:
        del values["tau"], values["target_update_interval"]
    stages = [stage for each in data.get("observation_stages", ()) if isinstance(each, dict) for stage in each.items()]
    with zipfile.ZipFile(path) as archive:
        if NORMALIZER_MEMBER in archive.namelist():
            normalizer = vars(pickle.loads(archive.read(NORMALIZER_MEMBER)))
            values["normalize"] = {
                key: normalizer[key] for key in ("norm_obs", "norm_reward", "clip_obs", "clip_reward")
            }
    values["frame_stack"] = dict(stages).get("Stack", {}).get("frames")
    if data.get("replay_buffer_class") not in (None, ReplayBuffer, NStepReplayBuffer):
        values["replay_buffer_class"] = data["replay_buffer_class"]
    buffer_kwargs = {k: v for k, v in data.get("replay_buffer_kwargs", {}).items() if k not in ("n_steps", "gamma")}
    policy = plain(data["policy_class"])
    return {
        **values,
        "policy": policy,
        "replay_buffer_kwargs": buffer_kwargs,
        "n_timesteps": max(data["_total_timesteps"], 1),
    }


def moved_to(saved: Recipe, env_id: str) -> Recipe:
    """On another id, that id's own wind applies in place of the saved one."""
    if env_id != saved.env_id:
        with saved.env_setup().make_unwrapped() as old, EnvSetup(env_id).make() as new:
            before, now = old.observation_space.shape, new.observation_space.shape
        if before != now:
            raise InputError(f"This model observes {saved.env_id}, of shape {before}, and {env_id} has {now}.")
    if gym.spec(env_id).kwargs == gym.spec(saved.env_id).kwargs or not saved.env_setup().wind():
        return Recipe(env_id, saved.values)
    return saved.on_env(replace(saved.env_setup().without_wind(), id=env_id))


def continued(saved: Recipe, wanted: Recipe, steps: int, more_steps: int) -> Recipe:
    """Set the budget: ``more_steps`` from here, or else what is left, or else as much again."""
    changed = [key for key in _FIXED if (wanted[key] or None) != (saved[key] or None)]
    if (wanted["double_q"] == "twin") != (saved["double_q"] == "twin"):
        changed.append("double_q")
    for key in changed:
        if key != "policy" or policy_class(wanted) != policy_class(saved):
            raise InputError(f"{key} is {wanted[key]!r}, but must stay {saved[key]!r} when this model is resumed.")
    budget = wanted["n_timesteps"]
    total = steps + more_steps if more_steps > 0 else budget if budget > steps else steps + budget
    # A fraction of a longer budget would send epsilon back up.
    return wanted.changed({"n_timesteps": saved["n_timesteps"]}).with_decay_in_steps().changed({"n_timesteps": total})


def resume_model(path: Path, recipe: Recipe, env: VecEnv, seed: int, device: str) -> sb3.DQN:
    arguments: dict[str, Any] = constructor_arguments(recipe, env, device)
    if class_of(recipe) is sb3.DQN and recipe["n_steps"] > 1:
        arguments["replay_buffer_class"] = None
    try:
        model = resume(class_of(recipe), path, env, seed=seed, **arguments)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"Cannot resume from {path}: {error}") from error
    if hasattr(model.replay_buffer, "n_steps"):  # SB3's n-step buffer keeps its own copies.
        vars(model.replay_buffer).update(n_steps=model.n_steps, gamma=model.gamma)
    if "training_history" not in vars(model):
        say_missing("the episode history", "The solve window starts empty.")
    return model
