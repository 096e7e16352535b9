"""What a lander's observations and actions mean."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import gymnasium as gym

from sb3_lander.envs.bodies import is_lander

PAD_HALF_WIDTH = 0.2
FRAME_SIZE = 84


class Variable(NamedTuple):
    label: str
    usual_range: tuple[float, float]


class Mirror(NamedTuple):
    """A reflection that leaves the task as it is: the names that change sign, and the pairs that swap."""

    negated: Sequence[str]
    swapped: Sequence[tuple[str, str]]

    def order(self, names: Sequence[str]) -> list[int]:
        partners = {**dict(self.swapped), **{second: first for first, second in self.swapped}}
        return [names.index(partners.get(name, name)) for name in names]

    def signs(self, names: Sequence[str]) -> list[int]:
        return [-1 if name in self.negated else 1 for name in names]


class Layout(NamedTuple):
    """
    :param variables: the state's numbers, in order
    :param pixels: the agent sees frames, and the state is only in ``info["state"]``
    """

    variables: Mapping[str, Variable]
    actions: Sequence[str]
    mirrors: Sequence[Mirror]
    pixels: bool = False


FUEL = {"fuel": Variable("share of the fuel left", (0.0, 1.0))}
_MOTION = {
    "x": Variable("x (0 is the pad's centre)", (-1.0, 1.0)),
    "y": Variable("height above the pad", (0.0, 1.5)),
    "vx": Variable("horizontal speed", (-1.0, 1.0)),
    "vy": Variable("vertical speed", (-1.5, 0.5)),
    "angle": Variable("angle (rad, anticlockwise)", (-0.8, 0.8)),
    "angular_velocity": Variable("angular velocity", (-1.0, 1.0)),
    "left_leg": Variable("left leg touches", (0.0, 1.0)),
    "right_leg": Variable("right leg touches", (0.0, 1.0)),
}
_DEPTH = {
    "z": Variable("z (0 is the pad's centre)", (-1.0, 1.0)),
    "vz": Variable("speed along z", (-1.0, 1.0)),
    "angle_z": Variable("lean towards −z (rad)", (-0.8, 0.8)),
    "angular_velocity_z": Variable("rate of that lean", (-1.0, 1.0)),
    "back_leg": Variable("back leg touches", (0.0, 1.0)),
    "front_leg": Variable("front leg touches", (0.0, 1.0)),
    "spin": Variable("spin about its own axis", (-1.0, 1.0)),
}
_ACTIONS = ("no engine", "left engine", "main engine", "right engine")
_ALONG_X = ("x", "vx", "angle", "angular_velocity")
_ALONG_Z = ("z", "vz", "angle_z", "angular_velocity_z")
_LEFT_RIGHT = (("left_leg", "right_leg"), ("left engine", "right engine"))
_BACK_FRONT = (("back_leg", "front_leg"), ("back engine", "front engine"))
_SPINS = ("spin left", "spin right")
_X_FOR_Z = tuple(zip((*_ALONG_X, *sum(_LEFT_RIGHT, ())), (*_ALONG_Z, *sum(_BACK_FRONT, ())), strict=True))

LANDER = Layout(_MOTION, _ACTIONS, [Mirror(_ALONG_X, _LEFT_RIGHT)])
LANDER_3D = Layout(
    {**_MOTION, **_DEPTH},
    (*_ACTIONS, *_BACK_FRONT[1], *_SPINS),
    [
        Mirror((*_ALONG_X, "spin"), (*_LEFT_RIGHT, _SPINS)),
        Mirror((*_ALONG_Z, "spin"), (*_BACK_FRONT, _SPINS)),
        Mirror(("spin",), (*_X_FOR_Z, _SPINS)),
    ],
)
ALL_VARIABLES = {**LANDER_3D.variables, **FUEL}


def layers_of(env: gym.Env) -> Iterator[gym.Env]:
    """Walk from the outermost wrapper to the env itself."""
    yield env
    while isinstance(env, gym.Wrapper):
        yield (env := env.env)


def layout_of(env: gym.Env) -> Layout | None:
    """Give the meaning of a lander's observations, or None for another env or under a wrapper that changes them."""
    for layer in layers_of(env):
        layout = getattr(layer, "layout", LANDER if layer is env.unwrapped and is_lander(layer) else None)
        if isinstance(layout, Layout):
            return layout if layer.observation_space is env.observation_space else None
    return None


def action_names(env: gym.Env) -> Sequence[str] | None:
    layout = layout_of(env.unwrapped)
    return layout.actions if layout and env.action_space is env.unwrapped.action_space else None
