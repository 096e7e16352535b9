"""Telling our runs from the zoo's own, which must stay exactly as they are."""

from pathlib import Path
from typing import Any

from sb3_lander.analysis import metadata
from sb3_lander.envs.ids import OUR_IDS
from sb3_lander.envs.wind import WIND_POWERS
from sb3_lander.errors import InputError
from sb3_lander.policies import POLICIES
from sb3_lander.settings.rules import OUR_RULES
from sb3_lander.settings.yaml_files import RECIPE_FOLDER, find_config, read_entry

_OUR_KEYS = {*OUR_RULES, "dueling", "dqn_class", *WIND_POWERS}
# MlpPolicy is also the name of SB3's own.
_OUR_WORDS = ("sb3_lander", *POLICIES.keys() - {"MlpPolicy"}, "input_scale", "value_scale", "layer_norm")


def is_yaml(config: str) -> bool:
    return config.endswith((".yml", ".yaml"))


def _names_us(settings: dict[str, Any]) -> bool:
    return bool(_OUR_KEYS & settings.keys()) or any(word in str(settings) for word in _OUR_WORDS)


def is_ours(algo: str, env_id: str, config: str | None, params: dict[str, Any] | None, model: str | None) -> bool:
    """A run is ours if it names one of our ids or, for DQN, one of our config files, settings or models."""
    if env_id in OUR_IDS or algo != "dqn":
        return env_id in OUR_IDS
    if model and metadata.is_in(model):
        return True
    path = find_config(config) if config and (is_yaml(config) or config.endswith(".py")) else None
    if path is None:
        return _names_us(params or {})
    if path.resolve().parent == RECIPE_FOLDER.resolve() or _names_us(params or {}):
        return True
    try:
        return _names_us(read_entry(path, env_id))
    except InputError:  # A Python file, or a fault that is ours to report only if the file names us.
        return b"sb3_lander" in Path(path).read_bytes()
