"""Where a model's files go when nobody says."""

import tempfile
import weakref
from pathlib import Path

from stable_baselines3 import DQN

from sb3_lander.dqn.envs import setup_of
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
