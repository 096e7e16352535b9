"""Wind and turbulence as forces on the lander."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from sb3_lander.envs.arguments import check_flag, check_number
from sb3_lander.envs.bodies import Box2DBody, body_for, is_lander
from sb3_lander.envs.wind_profiles import PROFILES, sine_wave
from sb3_lander.errors import InputError, unknown_name

WIND_POWERS = ("wind_power", "turbulence_power")


class WindWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """
    Push and twist the lander while it is in the air.

    The wrapper has its own generator, so a seed gives the same terrain, start and engine noise at any power.
    ``info["wind"]`` and ``info["turbulence"]`` hold the force and the torque of the step just taken.
    In 3D they are lists: the forces along x and z, and the torques about x, y and z, each with a profile of its own.

    :param env: a 2D or 3D lander whose built-in wind is off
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
        check_number("wind_power", wind_power)
        check_number("turbulence_power", turbulence_power)
        if profile not in PROFILES:
            raise unknown_name("wind profile", profile, PROFILES)
        check_flag("random_strength", random_strength)
        self._body = body_for(self)
        if env.get_wrapper_attr("enable_wind") or env.has_wrapper_attr("wind_profile"):
            raise InputError("This env already has wind (enable_wind or a WindWrapper); a second wind would add to it.")
        self.wind_power = wind_power
        self.turbulence_power = turbulence_power
        self.wind_profile = profile
        self.random_strength = random_strength
        self._rng = np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            # A stream of its own: the same seed also shapes the terrain and the agent's exploration.
            self._rng = np.random.default_rng([seed, *b"wind"])
        profile = PROFILES[self.wind_profile]
        self.force_profiles = [profile(self._rng) for _ in range(self._body.n_forces)]
        self.torque_profiles = [profile(self._rng) for _ in range(self._body.n_torques)]
        self._strengths = self._rng.random(2).tolist() if self.random_strength else [1.0, 1.0]
        self._calm = _report([0.0] * self._body.n_forces, [0.0] * self._body.n_torques)
        return observation, {**info, **self._calm}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        report = None
        if self._body.is_airborne():
            forces = [next(each) * self.wind_power * self._strengths[0] for each in self.force_profiles]
            torques = [next(each) * self.turbulence_power * self._strengths[1] for each in self.torque_profiles]
            self._body.push(forces, torques)
            report = _report(forces, torques)
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, {**info, **(report or self._calm)}


def _report(forces: list[float], torques: list[float]) -> dict[str, Any]:
    return (
        {"wind": forces[0], "turbulence": torques[0]} if len(forces) == 1 else {"wind": forces, "turbulence": torques}
    )


def current_wind(env: gym.Env, info: dict[str, Any]) -> float | list[float] | None:
    """Give the wind's force in the last step, whether a wrapper or the env made it, or None in calm air."""
    lander_env: Any = env.unwrapped
    if is_lander(env) and lander_env.enable_wind:
        return sine_wave(lander_env.wind_idx - 1) * lander_env.wind_power * Box2DBody(lander_env).is_airborne()
    return info.get("wind")
