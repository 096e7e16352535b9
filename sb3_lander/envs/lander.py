"""What the lander's observations and actions mean."""

from typing import NamedTuple

import gymnasium as gym


class StateVariable(NamedTuple):
    index: int  # type: ignore[assignment]
    label: str
    usual_range: tuple[float, float]


STATE_VARIABLES = {
    "x": StateVariable(0, "x (0 is the pad's centre)", (-1.0, 1.0)),
    "y": StateVariable(1, "height above the pad", (0.0, 1.5)),
    "vx": StateVariable(2, "horizontal speed", (-1.0, 1.0)),
    "vy": StateVariable(3, "vertical speed", (-1.5, 0.5)),
    "angle": StateVariable(4, "angle (rad, anticlockwise)", (-0.8, 0.8)),
    "angular_velocity": StateVariable(5, "angular velocity", (-1.0, 1.0)),
    "left_leg": StateVariable(6, "left leg touches", (0.0, 1.0)),
    "right_leg": StateVariable(7, "right leg touches", (0.0, 1.0)),
}
ACTION_NAMES = ("no engine", "left engine", "main engine", "right engine")
PAD_HALF_WIDTH = 0.2

# The world seen in a mirror: horizontal quantities change sign, and the legs and side engines swap.
MIRROR_ORDER = (0, 1, 2, 3, 4, 5, 7, 6)
MIRROR_SIGNS = (-1, 1, -1, 1, -1, -1, 1, 1)
MIRROR_ACTIONS = (0, 3, 2, 1)


def is_lander(env: gym.Env) -> bool:
    """Tell whether Gymnasium's lander is at the bottom of this stack of wrappers."""
    from gymnasium.envs.box2d.lunar_lander import LunarLander

    return isinstance(env.unwrapped, LunarLander)


def observes_lander_state(env: gym.Env) -> bool:
    """Tell whether this env's observations are the lander's eight numbers, as no wrapper has changed their space."""
    return is_lander(env) and env.observation_space is env.unwrapped.observation_space
