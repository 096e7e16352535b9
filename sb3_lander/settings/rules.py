"""What each DQN setting may be. Python arguments, YAML files and flags all pass through here."""

from collections.abc import Mapping
from typing import Any

from sb3_lander.envs.setup import import_object
from sb3_lander.errors import InputError
from sb3_lander.settings.values import (
    FINITE,
    FLAG,
    POSITIVE,
    POSITIVE_SHARE,
    SHARE,
    Rule,
    choice,
    count,
    list_of,
    number,
    optional,
    require,
)


def _learning_rate(value: Any) -> Any:
    if callable(value):
        return value
    if isinstance(value, str) and value.startswith("lin_"):
        return f"lin_{POSITIVE.convert(value.removeprefix('lin_'))}"
    return POSITIVE.convert(value)


def _train_freq(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return count(1).convert(value)
    frequency, unit = value
    unit = choice("step", "episode").convert(getattr(unit, "value", unit))
    frequency = count(1).convert(frequency)
    return frequency if unit == "step" else (frequency, unit)


def _gradient_steps(value: Any) -> int:
    steps = count(-1).convert(value)
    require(steps != 0)
    return steps


def _activation(value: Any) -> Any:
    if isinstance(value, str):
        return import_object(f"torch.nn.{value.rpartition('.')[2]}")
    require(callable(value))
    return value


def _convolution(value: Any) -> list[int]:
    sizes = list_of(count(1)).convert(value)
    require(len(sizes) == 3)
    return sizes


SB3_RULES = {
    "learning_rate": Rule("a number above 0, lin_NUMBER or a function", _learning_rate),
    "buffer_size": count(1),
    "learning_starts": count(0),
    "batch_size": count(1),
    "tau": POSITIVE_SHARE,
    "gamma": SHARE,
    "train_freq": Rule("a whole number of 1 or more, or [NUMBER, step] or [NUMBER, episode]", _train_freq),
    "gradient_steps": Rule("a whole number of 1 or more, or -1 for one update for each transition", _gradient_steps),
    "optimize_memory_usage": FLAG,
    "n_steps": count(1),
    "target_update_interval": count(1),
    "exploration_fraction": POSITIVE_SHARE,
    "exploration_initial_eps": SHARE,
    "exploration_final_eps": SHARE,
    "max_grad_norm": number("a number above 0, or .inf for no clipping", lambda value: value > 0),
    "stats_window_size": count(1),
}
DECAY_RULES = {
    "exploration_steps": optional(count(1)),
    "exploration_step_factor": optional(POSITIVE_SHARE),
    "exploration_episode_factor": optional(POSITIVE_SHARE),
    "exploration_exp_rate": optional(POSITIVE),
}
OUR_RULES = {
    "learner": choice("auto", "fast", "torch"),
    "double_q": choice(False, True, "twin"),
    "loss": choice("huber", "mse"),
    "tau_per_update": optional(POSITIVE_SHARE),
    "advantage_learning": number("a number of 0 or more and below 1", lambda value: 0 <= value < 1),
    "mirror": FLAG,
    "prioritized": FLAG,
    "priority_alpha": SHARE,
    "priority_beta": SHARE,
    **DECAY_RULES,
}
DQN_RULES = {**SB3_RULES, **OUR_RULES}
POLICY_RULES = {
    "net_arch": optional(list_of(count(1))),
    "activation_fn": Rule("a class from torch.nn or its name, such as Tanh", _activation),
    "optimizer_class": Rule("a class or its dotted path", import_object),
    "features_extractor_class": Rule("a class or its dotted path", import_object),
    "layer_norm": FLAG,
    "input_scale": optional(list_of(FINITE)),
    "value_scale": POSITIVE,
    "dueling": FLAG,
    "convolutions": optional(list_of(Rule("[FILTERS, KERNEL, STRIDE]", _convolution))),
    "motion_gain": number("a number of 0 or more", lambda value: 0 <= value < float("inf")),
}


def check_each(values: Mapping[str, Any], rules: Mapping[str, Rule]) -> dict[str, Any]:
    """Check the values that have a rule, and pass on the others unchanged."""
    return {key: rules[key](key, value) if key in rules else value for key, value in values.items()}


def check_together(values: Mapping[str, Any], n_envs: int) -> None:
    """Refuse settings that are each fine alone but cannot train together. ``values`` holds every DQN setting."""
    if values["batch_size"] > values["buffer_size"]:
        raise InputError(
            f"batch_size is {values['batch_size']}, but must be at most buffer_size ({values['buffer_size']})."
        )
    if values["buffer_size"] < n_envs:
        raise InputError(f"buffer_size is {values['buffer_size']}, but must be at least n_envs ({n_envs}).")
    if isinstance(values["train_freq"], tuple) and n_envs > 1:
        raise InputError(f"train_freq counts episodes, so n_envs must be 1, but is {n_envs}.")
    if values["exploration_final_eps"] > values["exploration_initial_eps"]:
        raise InputError(
            f"exploration_final_eps is {values['exploration_final_eps']}, "
            f"but must be at most exploration_initial_eps ({values['exploration_initial_eps']})."
        )
    if values["tau_per_update"] is not None and values["tau"] != 1:
        raise InputError(f"tau is {values['tau']} and tau_per_update is {values['tau_per_update']}: set only one.")
    for key, default in (("priority_alpha", 0.6), ("priority_beta", 0.4)):
        if values[key] != default and not values["prioritized"]:
            raise InputError(f"{key} is {values[key]}, which has no effect unless prioritized is true.")
    if values["double_q"] == "twin" and values["advantage_learning"]:
        # Wherever the twins disagree, one would value the other's choice a widened gap too low, and both would sink.
        raise InputError(
            f"advantage_learning is {values['advantage_learning']}, but must be 0 when double_q is 'twin'."
        )
