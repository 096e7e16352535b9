"""An env described as plain data, so that training, scoring and pictures all build the same one."""

import inspect
import pkgutil
import re
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from sb3_lander.envs.arguments import check_flag, check_number
from sb3_lander.envs.bodies import body_of
from sb3_lander.envs.ids import FUEL_ID, OUR_IDS
from sb3_lander.envs.wind import WIND_POWERS
from sb3_lander.errors import InputError, unknown_name

WIND_WRAPPER = "sb3_lander.envs.WindWrapper"
# These watch an episode without changing it.
_BYSTANDERS = {"Monitor", "RecordEpisodeStatistics", "RecordVideo"}


def import_object(path: Any) -> Any:
    """Import what a dotted path names. Anything but a string is taken to be the object itself."""
    try:
        return pkgutil.resolve_name(path) if isinstance(path, str) else path
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {path!r}: {error}") from error


def check_arguments(function: Any, kwargs: dict[str, Any], also_known: tuple[str, ...] = ()) -> None:
    """Refuse keyword arguments that ``function`` does not take."""
    parameters = inspect.signature(function).parameters
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
        for name in kwargs:
            if name not in (*parameters, *also_known):
                raise unknown_name(f"argument of {function.__name__}:", name, [*parameters, *also_known])


def construct(maker: Any, kwargs: dict[str, Any], *leading: Any) -> Any:
    """Call a class that a config names, and report wrong or missing arguments as the config's fault."""
    check_arguments(maker, kwargs)
    try:
        return maker(*leading, **kwargs)
    except (TypeError, AssertionError, gym.error.Error) as error:
        raise InputError(f"Cannot make {maker.__name__} with {kwargs}: {error}") from error


def with_shape_as_tuple(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Gymnasium's wrappers want a tuple, which neither YAML nor JSON has."""
    return {**kwargs, "shape": tuple(kwargs["shape"])} if isinstance(kwargs.get("shape"), list) else kwargs


def _public_path(entry_point: str) -> str:
    return re.sub(r"^(sb3_lander\.envs)\.\w+:", r"\1:", entry_point).replace(":", ".")


@dataclass(frozen=True)
class EnvSetup:
    """
    :param id: a registered env id
    :param kwargs: arguments for ``gymnasium.make``
    :param wrappers: dotted path and arguments of each wrapper, innermost first; None where they are not known
    """

    id: str
    kwargs: dict[str, Any] = field(default_factory=dict)
    wrappers: list[tuple[Any, dict[str, Any] | None]] = field(default_factory=list)

    @classmethod
    def from_spec(cls, spec: EnvSpec) -> "EnvSetup":
        kwargs = {name: value for name, value in spec.kwargs.items() if name != "render_mode"}
        if spec.id not in gym.registry or spec.max_episode_steps != gym.registry[spec.id].max_episode_steps:
            kwargs["max_episode_steps"] = spec.max_episode_steps
        added = [each for each in spec.additional_wrappers if each.name not in _BYSTANDERS]
        if spec.id in OUR_IDS and added:  # Some of our ids bring wrappers of their own.
            with cls(spec.id, kwargs).make_unwrapped() as bare:
                added = added[len(bare.spec.additional_wrappers) :]  # type: ignore[union-attr]
        return cls(spec.id, kwargs, [(_public_path(each.entry_point), each.kwargs) for each in added])

    def has_wrapper(self, name: str) -> bool:
        return any(name in str(path) for path, _ in self.wrappers)

    def has_fuel(self) -> bool:
        return self.id == FUEL_ID or bool(self.kwargs.get("enable_fuel")) or self.has_wrapper("FuelWrapper")

    def make(self, render_mode: str | None = None) -> gym.Env:
        return self.wrap(self.make_unwrapped(render_mode))

    def make_unwrapped(self, render_mode: str | None = None) -> gym.Env:
        if self.id not in gym.registry:
            raise unknown_name("env", self.id, gym.registry)
        spec = gym.registry[self.id]
        check_arguments(import_object(spec.entry_point), self.kwargs, ("max_episode_steps", "disable_env_checker"))
        for name in WIND_POWERS:
            check_number(name, self.kwargs.get(name, 0))
        check_flag("enable_wind", self.kwargs.get("enable_wind", False))
        render_mode = "rgb_array" if self.has_wrapper("AddRenderObservation") else render_mode
        try:
            return gym.make(spec, **{**self.kwargs, **({"render_mode": render_mode} if render_mode else {})})
        except InputError:
            raise
        except (AssertionError, TypeError, ValueError, gym.error.Error) as error:
            raise InputError(f"Cannot make {self.id} with {self.kwargs}: {error}") from error

    def wrap(self, env: gym.Env) -> gym.Env:
        for path, kwargs in self.wrappers:
            if kwargs is None:
                raise InputError(f"Cannot rebuild the wrapper {path}: it does not record its arguments.")
            env = construct(import_object(path), with_shape_as_tuple(kwargs), env)
        return env

    def wind(self) -> dict[str, Any]:
        """Give the wind as ``WindWrapper`` arguments, wherever it comes from. Empty in calm air."""
        with self.make() as env:
            if body_of(env) is None:
                return {}
            if env.has_wrapper_attr("wind_profile") or env.get_wrapper_attr("enable_wind"):
                powers = {name: env.get_wrapper_attr(name) for name in WIND_POWERS}
                return {**powers, **(dict(self.wrappers).get(WIND_WRAPPER) or {})}
        return {}

    def with_wind(self, **changes: Any) -> "EnvSetup":
        """Change the wind, which then comes from ``WindWrapper``. What is not named stays as it was."""
        wind = {**dict.fromkeys(WIND_POWERS, 0.0), **self.wind(), **changes}
        calm = self.without_wind()
        return replace(
            self, kwargs={**calm.kwargs, "enable_wind": False}, wrappers=[(WIND_WRAPPER, wind), *calm.wrappers]
        )

    def without_wind(self) -> "EnvSetup":
        """Drop the wind that the arguments and wrappers add. The id's own stays."""
        kwargs = {name: value for name, value in self.kwargs.items() if name not in (*WIND_POWERS, "enable_wind")}
        return replace(self, kwargs=kwargs, wrappers=[each for each in self.wrappers if each[0] != WIND_WRAPPER])

    def __str__(self) -> str:
        wind = self.wind()
        wind = wind if any(wind.get(name) for name in WIND_POWERS) else {}
        return f"{self.id} in wind {wind['wind_power']:g}, turbulence {wind['turbulence_power']:g}" if wind else self.id
