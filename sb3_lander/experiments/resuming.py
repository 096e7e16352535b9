"""Continuing a recipe's run from one of its saved models."""

from pathlib import Path
from typing import Any

import stable_baselines3 as sb3
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecEnv

from sb3_lander.dqn.resume import resume, say_missing
from sb3_lander.errors import InputError
from sb3_lander.experiments.building import class_of, constructor_arguments
from sb3_lander.settings.recipe import Recipe

# The saved weights and buffer were shaped by these.
_FIXED = ("policy", "policy_kwargs", "dqn_class", "n_envs", "buffer_size", "frame_stack", "normalize", "prioritized")


def remember_recipe(model: sb3.DQN, recipe: Recipe) -> None:
    values = dict(recipe.values)
    if "callback" in values:  # A callback object, from a Python config, would drag the model into its own file.
        values["callback"] = [each for each in values["callback"] if isinstance(next(iter(each)), str | type)]
    vars(model)["recipe"] = {"env_id": recipe.env_id, "values": values}


def saved_run(path: Path) -> tuple[Recipe | None, int]:
    """Give the recipe that trained a model, if it has one, and the model's step."""
    try:
        data, _, _ = load_from_zip_file(path, device="cpu")
    except (ValueError, ModuleNotFoundError) as error:
        raise InputError(f"Cannot resume from {path}: {error}") from error
    if not data or "exploration_fraction" not in data:
        raise InputError(f"{path} is not a DQN model.")
    saved = data.get("recipe")
    return Recipe(saved["env_id"], {}).changed(saved["values"]) if saved else None, data["num_timesteps"]


def continued(saved: Recipe | None, wanted: Recipe, steps: int, more_steps: int) -> Recipe:
    """Set the budget: ``more_steps`` from here, or else what is left, or else as much again."""
    for key in _FIXED if saved else ():
        if saved and (wanted[key] or None) != (saved[key] or None):
            raise InputError(f"{key} is {wanted[key]!r}, but must stay {saved[key]!r} when this model is resumed.")
    budget = wanted["n_timesteps"]
    total = steps + more_steps if more_steps > 0 else budget if saved and budget > steps else steps + budget
    if saved:  # A fraction of a longer budget would send epsilon back up.
        wanted = wanted.changed({"n_timesteps": saved["n_timesteps"]}).with_decay_in_steps()
    return wanted.changed({"n_timesteps": total})


def resume_model(path: Path, recipe: Recipe, env: VecEnv, seed: int, device: str) -> sb3.DQN:
    arguments: dict[str, Any] = constructor_arguments(recipe, env, device)
    arguments["_stats_window_size"] = arguments.pop("stats_window_size")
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


def continue_curves(model: sb3.DQN, path: Path, logger: Logger) -> None:
    """Copy the earlier scalars up to the model's step, so that the new run's curves start from the beginning."""
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    folders = (path.parent, Path(getattr(model, "events_folder", path.parent)))
    files = next((found for folder in folders if (found := sorted(folder.glob("events.out.tfevents.*")))), [])
    if not files:
        say_missing(f"the TensorBoard events (in {path.parent})", "The curves start at this step.")
    writers = [output.writer for output in logger.output_formats if isinstance(output, TensorBoardOutputFormat)]
    for event in (event for file in files for event in LegacyEventFileLoader(str(file)).Load()):
        if event.HasField("summary") and event.step <= model.num_timesteps:
            for writer in writers:
                writer._get_file_writer().add_summary(event.summary, event.step, event.wall_time)
