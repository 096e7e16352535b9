"""The recipe that a zoo command asks for."""

import importlib
import runpy
from typing import Any

from sb3_lander.errors import InputError
from sb3_lander.settings.yaml_files import find_config, pick_entry, read_entry
from sb3_lander.zoo.ownership import is_yaml


def read_zoo_config(config: str, env_id: str) -> dict[str, Any]:
    """Read one env's settings from any of the zoo's three kinds of config: YAML, a Python file or a module."""
    if is_yaml(config) or (not config.endswith(".py") and find_config(config)):
        return read_entry(config, env_id)
    try:
        names = runpy.run_path(config) if config.endswith(".py") else vars(importlib.import_module(config))
    except (ModuleNotFoundError, FileNotFoundError) as error:
        raise InputError(f"Cannot read the config {config!r}: {error}") from error
    return pick_entry(names.get("hyperparams"), env_id, config)
