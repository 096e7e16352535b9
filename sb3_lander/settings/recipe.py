"""A recipe: one env and the checked settings that train a DQN on it, under the zoo's key names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sb3_lander.envs.layouts import LANDER, LANDER_3D
from sb3_lander.envs.setup import EnvSetup, import_object, with_shape_as_tuple
from sb3_lander.envs.wind import WIND_POWERS
from sb3_lander.errors import InputError, unknown_name
from sb3_lander.settings.rules import DECAY_RULES, DQN_RULES, POLICY_RULES, check_each, check_together
from sb3_lander.settings.values import Rule, choice, count, optional, require
from sb3_lander.settings.yaml_files import DEFAULT_RECIPES, read_entry

OUR_CLASS = "sb3_lander.DQN"
STOCK_CLASS = "stable_baselines3.DQN"
FUEL_SCALE = 2.0


def _from_python(value: Any) -> Any:
    """Evaluate a string such as ``"dict(net_arch=[64])"``. As in the zoo, a config file is trusted code."""
    if not isinstance(value, str):
        return value
    import stable_baselines3.common.sb2_compat.rmsprop_tf_like as rmsprop
    import torch

    names = {"th": torch, "torch": torch, "nn": torch.nn, "RMSpropTFLike": rmsprop.RMSpropTFLike}
    try:
        return eval(value, {**names, "sb3_lander": import_object("sb3_lander")})
    except (NameError, SyntaxError, AttributeError) as error:
        raise ValueError from error


def _mapping(value: Any) -> dict[str, Any]:
    value = _from_python(value) or {}
    require(isinstance(value, dict))
    return dict(value)


def _name_or_class(value: Any) -> Any:
    require(isinstance(value, str | type))
    return value


def _components(value: Any) -> list[Any]:
    """Bring the zoo's ways to list wrappers or callbacks into one: ``[{path: kwargs}, ...]``."""
    items = value if isinstance(value, list) else [value] if value else []
    pairs = [dict(item) if isinstance(item, dict) else {item: {}} for item in items]
    require(all(len(pair) == 1 for pair in pairs))
    return [{path: with_shape_as_tuple(_mapping(kwargs))} for pair in pairs for path, kwargs in pair.items()]


def component_pairs(components: list[dict[Any, Any]]) -> list[tuple[Any, Any]]:
    return [pair for component in components for pair in component.items()]


_MAPPING = Rule("a mapping, or a string such as 'dict(key=1)'", _mapping)
_COMPONENTS = Rule("a list of dotted paths, each with its arguments indented below it", _components)
# What describes the run around the model, as opposed to the arguments of DQN itself.
RUN_RULES = {
    "n_timesteps": count(1),
    "n_envs": count(1),
    "dqn_class": choice(OUR_CLASS, STOCK_CLASS),
    "env_kwargs": _MAPPING,
    "env_wrapper": _COMPONENTS,
    "callback": _COMPONENTS,
    "vec_env_wrapper": _COMPONENTS,
    "frame_stack": optional(count(1)),
    "monitor_kwargs": _MAPPING,
    "normalize": Rule("true, false or a mapping", lambda value: value if isinstance(value, bool) else _mapping(value)),
}
RULES = {
    **RUN_RULES,
    **DQN_RULES,
    "policy": Rule("a policy's name or a dotted path", _name_or_class),
    "policy_kwargs": Rule(_MAPPING.allowed, lambda value: check_each(_mapping(value), POLICY_RULES)),
    "replay_buffer_class": optional(Rule("a dotted path", _name_or_class)),
    "replay_buffer_kwargs": _MAPPING,
}
# Those of sb3_lander.DQN, which a test holds them to. They are here for agents that must not import it.
DEFAULTS: dict[str, Any] = {
    "n_envs": 1,
    "dqn_class": OUR_CLASS,
    "policy": "MlpPolicy",
    "learning_rate": 1e-4,
    "buffer_size": 1_000_000,
    "learning_starts": 100,
    "batch_size": 32,
    "tau": 1.0,
    "gamma": 0.99,
    "train_freq": 4,
    "gradient_steps": 1,
    "optimize_memory_usage": False,
    "n_steps": 1,
    "target_update_interval": 10_000,
    "exploration_fraction": 0.1,
    "exploration_initial_eps": 1.0,
    "exploration_final_eps": 0.05,
    "max_grad_norm": 10,
    "stats_window_size": 100,
    "learner": "auto",
    "double_q": False,
    "loss": "huber",
    "advantage_learning": 0.0,
    "mirror": False,
    "prioritized": False,
    "priority_alpha": 0.6,
    "priority_beta": 0.4,
}
# Ways to say the same thing. A change that names one way replaces the others.
_ALTERNATIVES = (
    [{"exploration_fraction"}, *({key} for key in DECAY_RULES)],
    [{"tau", "target_update_interval"}, {"tau_per_update"}],
)


@dataclass(frozen=True)
class Recipe:
    """``recipe[key]`` gives a setting or its default; ``values`` holds only those that were set."""

    env_id: str
    values: dict[str, Any]

    @classmethod
    def read(cls, config: str | Path | None, env_id: str) -> "Recipe":
        return cls(env_id, {}).changed(read_entry(config or DEFAULT_RECIPES, env_id))

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key, DEFAULTS.get(key))

    def sets(self, key: str) -> bool:
        """Tell whether a setting differs from its default."""
        return self[key] != DEFAULTS.get(key) and self[key] not in ({}, [])

    def with_decay_in_steps(self) -> "Recipe":
        """Restate ``exploration_fraction``, if it is in force, as a number of steps that no budget changes."""
        if any(self[key] is not None for key in DECAY_RULES):
            return self
        return self.changed({"exploration_steps": max(round(self["exploration_fraction"] * self["n_timesteps"]), 1)})

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """
        Apply and check changes.

        Besides the file's keys, a change can name one of the policy's arguments (``net_arch``) or the wind's
        (``wind_power``). ``env_kwargs`` are merged by key.
        """
        values = dict(self.values)
        if (
            "tau" in changes
            and values.get("tau_per_update")
            and not {"tau_per_update", "target_update_interval"} & {*changes}
        ):
            # A recipe that averages after every update goes on doing so.
            changes = {"tau_per_update" if key == "tau" else key: value for key, value in changes.items()}
        for ways in _ALTERNATIVES:
            named = [way for way in ways if any(changes.get(key) is not None for key in way)]
            if len(named) > 1:
                keys = [key for way in named for key in sorted(way) if changes.get(key) is not None]
                raise InputError(f"{' and '.join(keys)} are alternatives: set only one.")
            if named:
                values = {key: value for key, value in values.items() if key not in set().union(*ways) - named[0]}
        for key, value in changes.items():
            if key == "env_kwargs":
                values[key] = {**values.get(key, {}), **RULES[key](key, value)}
            elif key in RULES:
                values[key] = RULES[key](key, value)
            elif key not in (*POLICY_RULES, *WIND_POWERS):
                raise unknown_name("setting", key, [*RULES, *POLICY_RULES, *WIND_POWERS])
        if network := {key: value for key, value in changes.items() if key in POLICY_RULES}:
            values["policy_kwargs"] = {**values.get("policy_kwargs", {}), **check_each(network, POLICY_RULES)}
        recipe = replace(self, values=values)._with_fuel_scaled()
        wind = {key: changes[key] for key in WIND_POWERS if key in changes}
        return recipe.on_env(recipe.env_setup().with_wind(**wind)) if wind else recipe

    def _with_fuel_scaled(self) -> "Recipe":
        """Let an ``input_scale`` that was written for a lander without fuel serve one with it."""
        network = self["policy_kwargs"] or {}
        scale = network.get("input_scale") or ()
        if len(scale) not in (len(LANDER.variables), len(LANDER_3D.variables)) or not self.env_setup().has_fuel():
            return self
        return replace(self, values={**self.values, "policy_kwargs": {**network, "input_scale": [*scale, FUEL_SCALE]}})

    def env_setup(self) -> EnvSetup:
        return EnvSetup(self.env_id, self["env_kwargs"] or {}, component_pairs(self["env_wrapper"] or []))

    def on_env(self, setup: EnvSetup) -> "Recipe":
        wrappers = [{path: kwargs} for path, kwargs in setup.wrappers]
        return Recipe(setup.id, {**self.values, "env_kwargs": setup.kwargs, "env_wrapper": wrappers})

    def check(self) -> None:
        """Refuse a recipe that cannot train, by the settings together and by building its env."""
        import gymnasium as gym

        if self["n_timesteps"] is None:
            raise InputError("n_timesteps is missing, but must be a whole number of 1 or more.")
        check_together({key: self[key] for key in DQN_RULES}, self["n_envs"])
        if self["normalize"] and self["frame_stack"]:
            raise InputError("normalize and frame_stack are both set, but SB3's replay can store only one of the two.")
        setup = self.env_setup()
        with setup.make() as env:
            if not isinstance(env.action_space, gym.spaces.Discrete):
                raise InputError(
                    f"DQN needs discrete actions, but {self.env_id} {setup.kwargs} has {env.action_space}."
                )
            built_in = {**gym.spec(self.env_id).kwargs, **setup.kwargs}
            switched_off = "enable_wind" in built_in and not env.has_wrapper_attr("wind_profile")
        idle = [key for key in WIND_POWERS if setup.kwargs.get(key)]
        if idle and not built_in.get("enable_wind") and not switched_off:
            raise InputError(
                f"{idle[0]} in env_kwargs has no effect without enable_wind: true. Set that too or, for a "
                f"WindWrapper, give {idle[0]} as a setting of its own, as in -params {idle[0]}:10."
            )
