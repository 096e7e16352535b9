"""The env ids that this package registers."""

import warnings
from typing import Any

import gymnasium as gym

GYMNASIUM_ID = "LunarLander-v3"
DEFAULT_ID = "LunarLander-v2"
OUR_IDS: dict[str, dict[str, Any]] = {
    DEFAULT_ID: {},
    "LunarLanderWind-v0": {"enable_wind": True, "wind_power": 15.0, "turbulence_power": 1.5},
}
SOLVED_SCORE = 200.0


def register_ids() -> None:
    lander = gym.spec(GYMNASIUM_ID)
    for env_id, kwargs in OUR_IDS.items():
        gym.register(
            env_id,
            entry_point=lander.entry_point,
            max_episode_steps=lander.max_episode_steps,
            reward_threshold=SOLVED_SCORE,
            kwargs=kwargs,
        )
    # Gymnasium calls any id below the highest version out of date, but this one runs the current code.
    warnings.filterwarnings("ignore", message=f".*{DEFAULT_ID} is out of date")
