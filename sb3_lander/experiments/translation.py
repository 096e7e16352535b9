"""One recipe for every agent. What an agent cannot honour is an error here, never dropped."""

from collections.abc import Collection
from typing import Any

from torch import nn

from sb3_lander.envs.setup import import_object
from sb3_lander.errors import InputError
from sb3_lander.policies import POLICIES, MlpPolicy
from sb3_lander.reference.settings import Settings
from sb3_lander.settings.recipe import OUR_CLASS, Recipe
from sb3_lander.settings.rules import DECAY_RULES, DQN_RULES, OUR_RULES, SB3_RULES

_REFERENCE_SCHEDULES = dict(zip(DECAY_RULES, ("linear", "step_factor", "episode_factor", "exponential"), strict=True))
# Settings that say nothing about how the weights change.
_BESIDE_LEARNING = ("n_timesteps", "env_kwargs", "env_wrapper", "callback", "stats_window_size", "dqn_class")
_REFERENCE_KNOWS = {
    *_BESIDE_LEARNING,
    *(SB3_RULES.keys() - {"optimize_memory_usage"}),
    *DECAY_RULES,
    *("policy", "policy_kwargs", "replay_buffer_kwargs", "double_q", "loss", "tau_per_update"),
}


def _cannot(agent: str, key: str, value: Any, advice: str = "") -> InputError:
    return InputError(f"{agent} cannot honour {key}: {value!r}.{advice and ' '}{advice}")


def _refuse_others(agent: str, recipe: Recipe, known: Collection[str]) -> None:
    for key in recipe.values:
        if key not in known and recipe.sets(key):
            raise _cannot(agent, key, recipe[key], f"It takes only {Recipe('', {})[key]!r}.")


def policy_class(recipe: Recipe) -> Any:
    """Give a class, or one of SB3's own names."""
    policy = POLICIES.get(recipe["policy"], recipe["policy"])
    return import_object(policy) if not isinstance(policy, str) or "." in policy else policy


def our_arguments(recipe: Recipe) -> dict[str, Any]:
    """Give the keyword arguments for ``sb3_lander.DQN``, but for the policy's."""
    arguments = {key: recipe[key] for key in DQN_RULES}
    buffer_class = recipe["replay_buffer_class"]
    if isinstance(buffer_class, str) and "." not in buffer_class:
        buffer_class = f"stable_baselines3.common.buffers.{buffer_class}"
    buffer_kwargs = dict(recipe["replay_buffer_kwargs"] or {})
    return {**arguments, "replay_buffer_class": import_object(buffer_class), "replay_buffer_kwargs": buffer_kwargs}


def stock_arguments(recipe: Recipe) -> dict[str, Any]:
    """Likewise for stock SB3. Our epsilon schedules reach it through a callback."""
    agent = "sb3 (stable_baselines3.DQN)"
    _refuse_others(agent, recipe, (recipe.values.keys() - OUR_RULES.keys()) | {*DECAY_RULES, "tau_per_update"})
    arguments = {key: value for key, value in our_arguments(recipe).items() if key not in OUR_RULES}
    if recipe["replay_buffer_class"] and recipe["n_steps"] > 1:
        raise _cannot(agent, "n_steps", recipe["n_steps"], "A replay_buffer_class turns it off.")
    if recipe["tau_per_update"] is not None:
        if recipe["gradient_steps"] != 1 or isinstance(recipe["train_freq"], tuple):
            raise _cannot(agent, "tau_per_update", recipe["tau_per_update"], "It can with gradient_steps: 1.")
        # SB3 counts this interval in env steps, and train_freq in steps of all envs together.
        arguments.update(tau=recipe["tau_per_update"], target_update_interval=recipe["train_freq"] * recipe["n_envs"])
    return arguments


def model_arguments(recipe: Recipe) -> dict[str, Any]:
    return our_arguments(recipe) if recipe["dqn_class"] == OUR_CLASS else stock_arguments(recipe)


def reference_settings(recipe: Recipe, agent: str = "reference") -> Settings:
    _refuse_others(agent, recipe, _REFERENCE_KNOWS)
    network, buffer = dict(recipe["policy_kwargs"] or {}), dict(recipe["replay_buffer_kwargs"] or {})
    rate, updates = recipe["learning_rate"], recipe["gradient_steps"]
    if network.get("activation_fn") is nn.ReLU:
        del network["activation_fn"]
    unsupported = {
        "policy": policy_class(recipe) is not MlpPolicy,
        "double_q": recipe["double_q"] == "twin",
        "train_freq": isinstance(recipe["train_freq"], tuple),
        "learning_rate": callable(rate),
        "policy_kwargs": network.keys() - {"net_arch", "layer_norm", "input_scale", "value_scale"},
        "replay_buffer_kwargs": buffer.keys() - {"handle_timeout_termination"},
    }
    for key in (key for key, found in unsupported.items() if found):
        raise _cannot(agent, key, recipe[key])
    return Settings(
        total_steps=recipe["n_timesteps"],
        hidden_sizes=(64, 64) if network.get("net_arch") is None else tuple(network["net_arch"]),
        layer_norm=network.get("layer_norm", False),
        input_scale=tuple(network["input_scale"]) if network.get("input_scale") else None,
        value_scale=network.get("value_scale", 1.0),
        buffer_size=recipe["buffer_size"],
        batch_size=recipe["batch_size"],
        warm_up=recipe["learning_starts"],
        learn_every=recipe["train_freq"],
        updates=recipe["train_freq"] if updates == -1 else updates,
        n_steps=recipe["n_steps"],
        gamma=recipe["gamma"],
        learning_rate=float(rate.removeprefix("lin_")) if isinstance(rate, str) else rate,
        anneal_learning_rate=isinstance(rate, str),
        loss=recipe["loss"],
        max_grad_norm=recipe["max_grad_norm"],
        double=recipe["double_q"],
        bootstrap_time_outs=buffer.get("handle_timeout_termination", True),
        tau=recipe["tau_per_update"] or recipe["tau"],
        sync_every=None if recipe["tau_per_update"] else recipe["target_update_interval"],
        **_reference_epsilon(recipe),
    )


def _reference_epsilon(recipe: Recipe) -> dict[str, Any]:
    recipe = recipe.with_decay_in_steps()
    schedule, decay = next((name, recipe[key]) for key, name in _REFERENCE_SCHEDULES.items() if recipe[key] is not None)
    ends = {"epsilon_start": recipe["exploration_initial_eps"], "epsilon_end": recipe["exploration_final_eps"]}
    return {**ends, "epsilon_schedule": schedule, "epsilon_decay": decay}
