"""The plain description that our model zips carry beside SB3's own members."""

from typing import Any

from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy

from sb3_lander.policies import DuelingPolicy, MlpPolicy

MEMBER = "sb3_lander.json"
FORMAT_VERSION = 1


def describe_network(policy: Any) -> dict[str, Any]:
    """Give what rebuilds this network from its weights, or under ``"unknown"`` the part that nothing can."""
    if type(policy) not in (DQNPolicy, MlpPolicy, DuelingPolicy):
        return {"unknown": f"the policy {type(policy).__name__}"}
    if policy.features_extractor_class is not FlattenExtractor:
        return {"unknown": f"the features extractor {policy.features_extractor_class.__name__}"}
    activation = policy.activation_fn
    options = getattr(policy, "options", {})
    scale = options.get("input_scale")
    return {
        "net_arch": [int(width) for width in policy.net_arch],
        "activation": f"{activation.__module__}.{getattr(activation, '__name__', activation)}",
        "layer_norm": bool(options.get("layer_norm")),
        "input_scale": None if scale is None else [float(factor) for factor in scale],
        "value_scale": float(options.get("value_scale", 1)),
        "dueling": getattr(policy, "dueling", False),
        "twin": getattr(policy, "twin", False),
    }
