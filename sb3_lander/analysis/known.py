"""The only envs, wrappers and activations that a file may name."""

from typing import Any

import numpy as np
from gymnasium.wrappers import AddRenderObservation, FrameStackObservation, GrayscaleObservation, ResizeObservation
from torch import nn

from sb3_lander.envs.ids import GYMNASIUM_ID, OUR_IDS
from sb3_lander.envs.setup import WIND_WRAPPER, EnvSetup
from sb3_lander.envs.wind import WIND_POWERS
from sb3_lander.errors import InputError

ENV_IDS = (*OUR_IDS, GYMNASIUM_ID, "CartPole-v1", "Acrobot-v1", "MountainCar-v0")
ENV_ARGUMENTS = (
    *("continuous", "gravity", "enable_wind", *WIND_POWERS, "max_episode_steps"),
    *("disable_env_checker", "sutton_barto_reward", "goal_velocity"),
    *("enable_fuel", "burn_seconds", "fuel_mass", "frame_ages"),
)
_FRAME_WRAPPERS = (AddRenderObservation, GrayscaleObservation, ResizeObservation, FrameStackObservation)
WRAPPERS = (
    WIND_WRAPPER,
    *(f"sb3_lander.envs.{name}" for name in ("FuelWrapper", "PixelWrapper", "CropObservation")),
    *(f"{home}.{each.__name__}" for each in _FRAME_WRAPPERS for home in ("gymnasium.wrappers", each.__module__)),
)
MOST_FRAMES = 64
LARGEST_SIDE = 512
# The arguments that set how much memory a wrapper takes.
_LARGEST = {"stack_size": 16, "shape": LARGEST_SIDE}
# These change only the reward, so an agent is scored without them.
REWARD_WRAPPERS = ("ClipReward", "NormalizeReward", "TransformReward")
_ACTIVATIONS = (nn.ReLU, nn.Tanh, nn.ELU, nn.GELU, nn.LeakyReLU, nn.Mish, nn.SELU, nn.SiLU, nn.Sigmoid, nn.Softplus)
ACTIVATIONS = {f"{each.__module__}.{each.__name__}": each for each in _ACTIVATIONS}


def check_wrappers(described: Any) -> None:
    """On any env, the network would see other inputs than in training if an unknown wrapper were left out."""
    wrappers = described.get("wrappers") if isinstance(described, dict) else None
    for wrapper in wrappers if isinstance(wrappers, list) else ():
        path = str(wrapper[0] if isinstance(wrapper, list | tuple) and wrapper else wrapper)
        if path not in WRAPPERS and not (path.startswith("gymnasium.") and path.endswith(REWARD_WRAPPERS)):
            raise InputError(f"The model was trained in the wrapper {path!r}, which is not on the known list.")


def known_setup(described: Any) -> EnvSetup:
    try:
        setup = EnvSetup(
            described["id"],
            dict(described["kwargs"]),
            [(p, dict(k)) for p, k in described["wrappers"] if p in WRAPPERS],
        )
        given = [(key, value) for _, kwargs in setup.wrappers for key, value in (kwargs or {}).items()]
        if len(given) > len({key for key, _ in given}) or any(
            np.max(value) > _LARGEST[key] for key, value in given if key in _LARGEST
        ):
            raise ValueError(f"a wrapper is repeated, or past the limits {_LARGEST}")
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"The file's description of its env is damaged: {error!r}. Name one with --env.") from error
    unknown = [f"the env {setup.id!r}"] * (setup.id not in ENV_IDS)
    unknown += [f"the env argument {key!r}" for key in setup.kwargs if key not in ENV_ARGUMENTS]
    if unknown:
        raise InputError(f"The file names {unknown[0]}, which is not on the known list. Choose the env with --env.")
    return setup
