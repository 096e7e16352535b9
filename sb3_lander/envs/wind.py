"""Wind and turbulence as forces on the lander."""

import math
from numbers import Real
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from sb3_lander.envs.lander import is_lander
from sb3_lander.envs.wind_profiles import PROFILES, sine_wave
from sb3_lander.errors import InputError, unknown_name


def check_power(name: str, power: Any) -> None:
    if isinstance(power, bool) or not isinstance(power, Real) or not 0 <= float(power) < math.inf:
        raise InputError(f"{name} is {power!r}, but must be a number of 0 or more.")


class WindWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """
    Push and twist the lander while it is in the air.

    The wrapper has its own generator, so a seed gives the same terrain, start and engine noise at any power.
    ``info["wind"]`` and ``info["turbulence"]`` hold the force and the torque of the step just taken.

    :param env: a Lunar Lander whose built-in wind is off
    :param wind_power: largest horizontal force, in newtons
    :param turbulence_power: largest torque, in newton metres
    :param profile: ``"gymnasium"`` for the built-in wind's sum of sines, or ``"gusts"`` for a random process
    :param random_strength: draw both powers for each episode, uniformly between 0 and the given values
    """

    def __init__(
        self,
        env: gym.Env,
        wind_power: float = 15.0,
        turbulence_power: float = 1.5,
        profile: str = "gymnasium",
        random_strength: bool = False,
    ):
        gym.utils.RecordConstructorArgs.__init__(
            self,
            wind_power=wind_power,
            turbulence_power=turbulence_power,
            profile=profile,
            random_strength=random_strength,
        )
        gym.Wrapper.__init__(self, env)
        check_power("wind_power", wind_power)
        check_power("turbulence_power", turbulence_power)
        if profile not in PROFILES:
            raise unknown_name("wind profile", profile, PROFILES)
        if not isinstance(random_strength, bool):
            raise InputError(f"random_strength is {random_strength!r}, but must be true or false.")
        if not is_lander(env):
            raise InputError(f"WindWrapper needs a Lunar Lander, not {env.unwrapped}.")
        if env.get_wrapper_attr("enable_wind") or env.has_wrapper_attr("wind_profile"):
            raise InputError("This env already has wind (enable_wind or a WindWrapper); a second wind would add to it.")
        self.wind_power = wind_power
        self.turbulence_power = turbulence_power
        self.wind_profile = profile
        self.random_strength = random_strength
        self._rng = np.random.default_rng()
        self._lander_env: Any = env.unwrapped

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            # A stream of its own: the same seed also shapes the terrain and the agent's exploration.
            self._rng = np.random.default_rng([seed, *b"wind"])
        self.force_profile = PROFILES[self.wind_profile](self._rng)
        self.torque_profile = PROFILES[self.wind_profile](self._rng)
        self._strengths = self._rng.random(2).tolist() if self.random_strength else [1.0, 1.0]
        return observation, {**info, "wind": 0.0, "turbulence": 0.0}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        force = torque = 0.0
        body = self._lander_env.lander
        # With no body yet, the inner env reports the missing reset.
        if body is not None and not _touches_ground(self._lander_env):
            force = next(self.force_profile) * self.wind_power * self._strengths[0]
            torque = next(self.torque_profile) * self.turbulence_power * self._strengths[1]
            body.ApplyForceToCenter((force, 0.0), True)
            body.ApplyTorque(torque, True)
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, {**info, "wind": force, "turbulence": torque}


def _touches_ground(lander_env: Any) -> bool:
    left, right = lander_env.legs
    return left.ground_contact or right.ground_contact


def current_wind(env: gym.Env, info: dict[str, Any]) -> float | None:
    """Give the wind's force in the last step, whether a wrapper or the env made it, or None in calm air."""
    lander_env: Any = env.unwrapped
    if is_lander(env) and lander_env.enable_wind:
        return 0.0 if _touches_ground(lander_env) else sine_wave(lander_env.wind_idx - 1) * lander_env.wind_power
    return info.get("wind")
