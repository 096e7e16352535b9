"""A finite tank whose fuel has weight."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from sb3_lander.envs.arguments import check_number
from sb3_lander.envs.bodies import STEPS_PER_SECOND, body_for
from sb3_lander.envs.layouts import FUEL, layout_of
from sb3_lander.errors import InputError

BURN_SECONDS = 5.0
FUEL_MASS = 1.5
SMALL_ENGINE_FLOW = 0.1  # Of the main engine's, as in the reward.
GYRATION_RADIUS = 0.3  # Metres. The fuel's moment of inertia is its mass times the square of this.


class FuelWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """
    Load the lander with fuel that the engines burn, and append the share that is left to the observation.

    With an empty tank every action does what "no engine" does, and costs as little.

    :param env: a 2D or 3D lander that observes its state
    :param burn_seconds: how long a full tank runs the main engine; ``math.inf`` for ever
    :param fuel_mass: what a full tank's fuel weighs, in kg. The dry lander weighs about 5.
    """

    def __init__(self, env: gym.Env, burn_seconds: float = BURN_SECONDS, fuel_mass: float = FUEL_MASS):
        gym.utils.RecordConstructorArgs.__init__(self, burn_seconds=burn_seconds, fuel_mass=fuel_mass)
        gym.Wrapper.__init__(self, env)
        check_number("fuel_mass", fuel_mass)
        check_number("burn_seconds", burn_seconds, "above 0", lambda seconds: seconds > 0)
        self._body, layout = body_for(self), layout_of(env)
        if layout is None or layout.pixels or FUEL.keys() & layout.variables.keys():
            raise InputError("FuelWrapper goes on a lander once, below any wrapper that changes the observations.")
        self.burn_seconds = burn_seconds
        self.fuel_mass = fuel_mass
        self.layout = layout._replace(variables={**layout.variables, **FUEL})
        space: Any = env.observation_space
        low, high = (np.append(bounds, np.float32(end)) for bounds, end in ((space.low, 0), (space.high, 1)))
        self.observation_space = gym.spaces.Box(low, high)
        self._idle = 0 if isinstance(env.action_space, gym.spaces.Discrete) else np.zeros(2, np.float32)
        self._burned = 0.0  # In steps of the main engine, which add up exactly.
        self.fuel = 1.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._set_burned(0.0)
        return self._with_fuel(observation), {**info, "fuel": self.fuel}

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        action = action if self.fuel else self._idle
        observation, reward, terminated, truncated, info = self.env.step(action)
        main, small = self._body.throttles(action)
        if main or small:
            self._set_burned(self._burned + main + SMALL_ENGINE_FLOW * small)
        return self._with_fuel(observation), reward, terminated, truncated, {**info, "fuel": self.fuel}

    def _set_burned(self, burned: float) -> None:
        self._burned, self.fuel = burned, max(1 - burned / (self.burn_seconds * STEPS_PER_SECOND), 0.0)
        if self.fuel_mass:  # Setting even an unchanged mass would round Box2D's inertia.
            mass = self.fuel * self.fuel_mass
            self._body.carry(mass, mass * GYRATION_RADIUS**2)

    def _with_fuel(self, observation: np.ndarray) -> np.ndarray:
        return np.array([*observation.tolist(), self.fuel], np.float32)
