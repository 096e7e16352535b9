"""The entry points of the ids that are a lander inside wrappers."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
from gymnasium.envs.box2d.lunar_lander import LunarLander

from sb3_lander.envs.arguments import check_flag
from sb3_lander.envs.bodies import STEPS_PER_SECOND
from sb3_lander.envs.fuel import BURN_SECONDS, FUEL_MASS, FuelWrapper
from sb3_lander.envs.pixels import FRAME_AGES, PixelWrapper
from sb3_lander.envs.wind import WindWrapper
from sb3_lander.errors import InputError, require_extra


def _renders(*modes: str) -> Callable[[Any], Any]:
    """``gymnasium.make`` reads this to add the modes that an env lacks, such as ``rgb_array_list``."""

    def with_metadata(maker: Any) -> Any:
        maker.metadata = {"render_modes": list(modes), "render_fps": STEPS_PER_SECOND}
        return maker

    return with_metadata


@_renders("human", "rgb_array")
def make_fuel_lander(burn_seconds: float = BURN_SECONDS, fuel_mass: float = FUEL_MASS, **lander: Any) -> gym.Env:
    return FuelWrapper(LunarLander(**lander), burn_seconds, fuel_mass)


@_renders("human", "rgb_array")
def make_pixel_lander(frame_ages: Sequence[int] = FRAME_AGES, **lander: Any) -> gym.Env:
    return PixelWrapper(LunarLander(**lander), frame_ages)


@_renders("rgb_array")
def make_lander_3d(
    render_mode: str | None = None,
    gravity: float = -10.0,
    enable_wind: bool = False,
    wind_power: float = 15.0,
    turbulence_power: float = 1.5,
    enable_fuel: bool = False,
    burn_seconds: float = BURN_SECONDS,
    fuel_mass: float = FUEL_MASS,
) -> gym.Env:
    require_extra("mujoco", "3d", "LunarLander3D-v0")
    from sb3_lander.envs.lander_3d import Lander3D

    check_flag("enable_fuel", enable_fuel)
    if not enable_fuel and (burn_seconds, fuel_mass) != (BURN_SECONDS, FUEL_MASS):
        raise InputError("burn_seconds and fuel_mass have no effect without enable_fuel: true.")
    env: gym.Env = Lander3D(render_mode, gravity)
    env = FuelWrapper(env, burn_seconds, fuel_mass) if enable_fuel else env
    return WindWrapper(env, wind_power, turbulence_power) if enable_wind else env
