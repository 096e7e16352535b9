"""The env on which a saved agent is played."""

from typing import Any

from sb3_lander.analysis.known import check_wrappers, known_setup
from sb3_lander.analysis.model_files import SavedAgent
from sb3_lander.envs.ids import DEFAULT_ID, FUEL_ID, PIXELS_ID
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.envs.wind import WIND_POWERS
from sb3_lander.errors import InputError


def _seen_as_in_training(described: Any, env_id: str) -> EnvSetup:
    """Give the named env, with the trained one's wrappers and arguments that shape the observations."""
    if not isinstance(described, dict):
        return EnvSetup(env_id)
    wrappers = known_setup({**described, "id": DEFAULT_ID, "kwargs": {}}).without_wind().wrappers
    built_in = {FUEL_ID: "FuelWrapper", PIXELS_ID: "PixelWrapper"}.get(env_id)
    kwargs = described.get("kwargs") if described.get("id") == env_id else None
    kept = {key: kwargs[key] for key in ("frame_ages", "enable_fuel") if isinstance(kwargs, dict) and key in kwargs}
    for path, arguments in (each for each in wrappers if built_in and each[0].endswith(built_in)):
        wrappers, kept = [each for each in wrappers if each[0] != path], {**kept, **(arguments or {})}
    return EnvSetup(env_id, kept, wrappers)


def choose_env(saved: SavedAgent, env_id: str | None, wind: dict[str, Any]) -> EnvSetup:
    """Start from the named env or else the trained one, wind included, and apply any wind options."""
    check_wrappers(saved.description.get("env"))
    setup = _seen_as_in_training(saved.description.get("env"), env_id) if env_id else saved.trained_env()
    changed = setup.with_wind(**wind) if wind else setup
    if "profile" in wind and not any(changed.wind()[key] for key in WIND_POWERS):
        raise InputError("A wind profile needs some wind: add --wind-power or --turbulence-power.")
    return changed
