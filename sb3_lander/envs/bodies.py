"""What wind and fuel need of a lander, whichever engine simulates it."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from sb3_lander.errors import InputError

STEPS_PER_SECOND = 50
# Gymnasium's observation has x in half-widths of its world, and y in half-heights.
HALF_WIDTH = 10.0
HALF_HEIGHT = 20 / 3


class Body:
    """Forces are horizontal and in newtons, torques in newton metres, and both last for the next step."""

    n_forces: ClassVar[int]
    n_torques: ClassVar[int]

    def is_airborne(self) -> bool:
        raise NotImplementedError

    def push(self, forces: Sequence[float], torques: Sequence[float]) -> None:
        raise NotImplementedError

    def carry(self, mass: float, inertia: float) -> None:
        """Set the load at the centre of mass, in kg and kg m², until the next call or reset."""
        raise NotImplementedError

    def position(self) -> tuple[float, float]:
        """Give x and the height, in the units of the observation."""
        raise NotImplementedError

    def throttles(self, action: Any) -> tuple[float, float]:
        """Give the power, from 0 to 1, at which an action runs the main engine and a small one."""
        return (1.0, 0.0) if action == 2 else (0.0, float(action != 0))


class Box2DBody(Body):
    """Gymnasium's lander."""

    n_forces = n_torques = 1

    def __init__(self, env: Any):
        self._env = env
        self._weighed: Any = None

    def is_airborne(self) -> bool:
        if self._env.lander is None:  # The env's own step reports the missing reset.
            return False
        left, right = self._env.legs
        return not (left.ground_contact or right.ground_contact)

    def push(self, forces: Sequence[float], torques: Sequence[float]) -> None:
        self._env.lander.ApplyForceToCenter((forces[0], 0.0), True)
        self._env.lander.ApplyTorque(torques[0], True)

    def carry(self, mass: float, inertia: float) -> None:
        hull = self._env.lander
        if hull is not self._weighed:  # Each reset makes a new one.
            self._weighed, self._mass_data = hull, hull.massData
            self._dry = hull.mass, hull.inertia, hull.localCenter.lengthSquared
        dry_mass, dry_inertia, offset_squared = self._dry
        # Box2D takes the inertia about the body's origin, not about its centre of mass.
        self._mass_data.mass, self._mass_data.I = dry_mass + mass, dry_inertia + inertia + mass * offset_squared
        hull.massData = self._mass_data

    def position(self) -> tuple[float, float]:
        from gymnasium.envs.box2d.lunar_lander import LEG_DOWN, SCALE

        x, y = self._env.lander.position
        return x / HALF_WIDTH - 1, (y - self._env.helipad_y - LEG_DOWN / SCALE) / HALF_HEIGHT

    def throttles(self, action: Any) -> tuple[float, float]:
        if not self._env.continuous:
            return super().throttles(action)
        main, side = np.clip(action, -1, 1).tolist()
        return (main + 1) / 2 if main > 0 else 0.0, abs(side) if abs(side) > 0.5 else 0.0

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return Box2DBody, (self._env,)  # Box2D's objects cannot be copied, and a copied env makes new ones.


def is_lander(env: gym.Env) -> bool:
    """Tell whether Gymnasium's lander is at the bottom of this stack of wrappers."""
    from gymnasium.envs.box2d.lunar_lander import LunarLander

    return isinstance(env.unwrapped, LunarLander)


def body_of(env: gym.Env) -> Body | None:
    """Give the body of a 2D or 3D lander, or None for another env."""
    inner = env.unwrapped
    return inner if isinstance(inner, Body) else Box2DBody(inner) if is_lander(env) else None


def body_for(wrapper: gym.Wrapper) -> Body:
    if (body := body_of(wrapper.env)) is None:
        raise InputError(f"{type(wrapper).__name__} needs a Lunar Lander, not {wrapper.unwrapped}.")
    return body
