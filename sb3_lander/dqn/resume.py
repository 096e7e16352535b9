"""Continuing a saved run."""

import pickle
import sys
import zipfile
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from stable_baselines3.common.type_aliases import GymEnv

from sb3_lander.dqn.saving import NORMALIZER_MEMBER, buffer_path
from sb3_lander.dqn.schedules import as_schedule
from sb3_lander.envs.setup import check_arguments
from sb3_lander.errors import InputError
from sb3_lander.files import PathLike
from sb3_lander.replay.batches import end_open_episodes
from sb3_lander.settings.rules import DQN_RULES, check_each

Model = TypeVar("Model", bound=DQN)


def say_missing(piece: str, consequence: str) -> None:
    print(f"Missing for this resume: {piece}. {consequence}", file=sys.stderr)


def resume(cls: type[Model], path: PathLike, env: GymEnv, **changes: Any) -> Model:
    """
    Load a model with the replay buffer of the same step, ready for ``learn(steps, reset_num_timesteps=False)``.

    Like SB3's ``load``, this unpickles: use it on your own files only.

    :param changes: settings to change, as for ``load``
    """
    path = Path(path)
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is not a whole model zip.")
    check_arguments(cls, changes, ("custom_objects", "print_system_info"))
    changes = check_each(changes, DQN_RULES)
    if "learning_rate" in changes:
        changes["learning_rate"] = as_schedule(changes["learning_rate"])
    if "stats_window_size" in changes:
        changes["_stats_window_size"] = changes.pop("stats_window_size")
    model = cls.load(path, env, **changes)
    # The first seed again would replay the run's first episodes.
    model.set_random_seed(int(np.random.SeedSequence([model.seed or 0, model.num_timesteps]).generate_state(1)[0]) >> 1)
    buffer = buffer_path(path.parent, model.num_timesteps)
    if buffer.is_file():
        wanted: Any = model.replay_buffer
        model.load_replay_buffer(buffer)
        assert model.replay_buffer is not None
        for name in ("n_envs", "buffer_size"):
            if getattr(wanted, name) != getattr(model.replay_buffer, name):
                raise InputError(f"{name} must stay as it was, or the saved replay buffer ({buffer}) does not fit.")
        end_open_episodes(model.replay_buffer)
    else:
        say_missing(f"the replay buffer of step {model.num_timesteps} ({buffer})", "An empty one is filled first.")
    _restore_normalizer(model, path)
    return model


def _restore_normalizer(model: DQN, path: Path) -> None:
    normalizer = model.get_vec_normalize_env()
    with zipfile.ZipFile(path) as archive:
        saved = pickle.loads(archive.read(NORMALIZER_MEMBER)) if NORMALIZER_MEMBER in archive.namelist() else None
    if saved is not None and normalizer is None:
        raise InputError(f"{path} was trained with VecNormalize, so the env must be wrapped in one.")
    if saved is None and normalizer is not None:
        say_missing("VecNormalize's statistics", "They start afresh.")
    elif normalizer is not None:
        vars(normalizer).update({name: vars(saved)[name] for name in ("obs_rms", "ret_rms") if name in vars(saved)})


def continue_curves(model: DQN, logger: Logger, beside: Path | None = None) -> None:
    """
    Copy the earlier events up to the model's step, so that the new folder's curves start from the beginning.

    :param beside: the model's own folder, which holds the events unless they were sent elsewhere
    """
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    folders = [Path(folder) for folder in (beside, vars(model).get("events_folder")) if folder]
    files = next((found for folder in folders if (found := sorted(folder.glob("events.out.tfevents.*")))), [])
    if not files:
        say_missing("the earlier TensorBoard events", "The curves start at this step.")
    writers = [output.writer for output in logger.output_formats if isinstance(output, TensorBoardOutputFormat)]
    for event in [event for file in files for event in LegacyEventFileLoader(str(file)).Load()]:
        if event.HasField("summary") and event.step <= model.num_timesteps:
            for writer in writers:
                writer._get_file_writer().add_summary(event.summary, event.step, event.wall_time)
