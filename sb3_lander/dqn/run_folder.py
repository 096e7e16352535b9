"""Where a model's files go when nobody says."""

import tempfile
import weakref
from pathlib import Path

from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger, make_output_format

from sb3_lander.dqn.envs import setup_of
from sb3_lander.dqn.resume import continue_curves
from sb3_lander.files import claim_run_folder

_claimed: "weakref.WeakKeyDictionary[DQN, Path]" = weakref.WeakKeyDictionary()


def run_folder_of(model: DQN) -> Path:
    """Give the logger's folder or, if that is only SB3's throwaway one, a new folder under ``logs/dqn``."""
    logged = Path(model.logger.get_dir() or "")
    throwaway = logged.parent == Path(tempfile.gettempdir()) and logged.name.startswith("SB3-")
    if model.logger.get_dir() and not throwaway:
        return logged
    if model not in _claimed:
        env = getattr(model, "trained_env", None) or (model.env and (setup := setup_of(model.env)) and vars(setup))
        _claimed[model] = claim_run_folder("logs/dqn", env["id"].replace("/", "-") if env else "run")
    return _claimed[model]


def open_logger(folder: Path, events_folder: Path | None = None, print_tables: bool = False) -> Logger:
    """TensorBoard's events go to ``folder`` unless ``events_folder`` is given; callbacks write to ``folder``."""
    formats = ["tensorboard", *["stdout"] * print_tables]
    return Logger(str(folder), [make_output_format(name, str(events_folder or folder)) for name in formats])


def own_logger(model: DQN, name: str, new_run: bool) -> Logger:
    """
    Log under ``tensorboard_log`` as SB3 does, but never in a folder that belongs to another run.

    To continue, SB3 takes whichever folder is newest. Here a model keeps its folder, and a loaded one gets a new one.
    """
    previous = Path(model.logger.get_dir() or "") if hasattr(model, "_logger") else Path()
    continues = (
        not new_run and previous.parent == Path(str(model.tensorboard_log)) and previous.name.startswith(f"{name}_")
    )
    folder = previous if continues else claim_run_folder(str(model.tensorboard_log), name)
    logger = open_logger(folder, print_tables=bool(model.verbose))
    logger.log(f"Logging to {folder}")
    if not new_run and not continues and model.num_timesteps:
        continue_curves(model, logger)
    vars(model)["events_folder"] = str(folder)
    return logger
