"""The env ids that this package registers."""

import warnings
from typing import Any

import gymnasium as gym

GYMNASIUM_ID = "LunarLander-v3"
DEFAULT_ID = "LunarLander-v2"
FUEL_ID = "LunarLanderFuel-v0"
PIXELS_ID = "LunarLanderPixels-v0"
_GYMNASIUMS_LANDER = gym.spec(GYMNASIUM_ID)
# The entry point and the arguments of each.
OUR_IDS: dict[str, tuple[Any, dict[str, Any]]] = {
    DEFAULT_ID: (_GYMNASIUMS_LANDER.entry_point, {}),
    "LunarLanderWind-v0": (
        _GYMNASIUMS_LANDER.entry_point,
        {"enable_wind": True, "wind_power": 15.0, "turbulence_power": 1.5},
    ),
    FUEL_ID: ("sb3_lander.envs.makers:make_fuel_lander", {}),
    PIXELS_ID: ("sb3_lander.envs.makers:make_pixel_lander", {}),
    "LunarLander3D-v0": ("sb3_lander.envs.makers:make_lander_3d", {}),
}
SOLVED_SCORE = 200.0


def register_ids() -> None:
    limit = _GYMNASIUMS_LANDER.max_episode_steps
    for env_id, (entry_point, kwargs) in OUR_IDS.items():
        gym.register(env_id, entry_point, reward_threshold=SOLVED_SCORE, max_episode_steps=limit, kwargs=kwargs)
    # Gymnasium calls any id below the highest version out of date, but this one runs the current code.
    warnings.filterwarnings("ignore", message=f".*{DEFAULT_ID} is out of date")
