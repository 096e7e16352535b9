"""Rebuilding a Q-network from its weights and a plain description."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import FlattenExtractor

from sb3_lander.analysis.known import ACTIVATIONS
from sb3_lander.errors import InputError
from sb3_lander.policies.mlp import MlpQNetwork
from sb3_lander.policies.twin import TwinQNetwork


def rebuild_network(
    described: dict[str, Any], weights: dict[str, th.Tensor], most_bytes: int
) -> tuple[th.nn.Module, tuple[int, int]]:
    """Give the network with its numbers of inputs and actions. The sizes come from the weights themselves."""
    if "unknown" in described:
        raise InputError(f"{described['unknown']} cannot be rebuilt.")
    activation = described.get("activation", "torch.nn.modules.activation.ReLU")
    if activation not in ACTIVATIONS:
        raise InputError(f"the activation {activation} is not on the known list.")
    if any("features_extractor" in key for key in weights):
        raise InputError("its features extractor has weights, and only MLPs can be rebuilt.")
    if 4 * sum(weight.numel() for weight in weights.values()) > most_bytes:
        raise InputError(f"its weights take more than {most_bytes // 2**20} MiB.")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError("some of its weights are NaN or infinite.")
    shapes = [weight.shape for key, weight in weights.items() if key.endswith("weight") and "members.1." not in key]
    if any(later[1] != earlier[0] for earlier, later in pairwise(shapes)):
        raise InputError("its layers do not form a plain MLP.")
    dueling = bool(described.get("dueling"))
    n_inputs, n_actions = shapes[0][1], shapes[-1][0] - dueling
    space = spaces.Box(-np.inf, np.inf, (n_inputs,))

    def member() -> MlpQNetwork:
        options: Any = {key: described[key] for key in ("layer_norm", "input_scale", "value_scale") if key in described}
        options["dueling"] = dueling
        widths = [shape[0] for shape in shapes[:-1]]
        arguments: Any = (
            spaces.Discrete(n_actions),
            FlattenExtractor(space),
            n_inputs,
            widths,
            ACTIVATIONS[activation],
        )
        return MlpQNetwork(space, *arguments, **options)

    network = TwinQNetwork(member(), member()) if described.get("twin") else member()
    network.load_state_dict(weights)
    return network.eval(), (n_inputs, n_actions)


def values_function(network: th.nn.Module) -> Callable[[np.ndarray], np.ndarray]:
    @th.no_grad()
    def values(inputs: np.ndarray) -> np.ndarray:
        return network(th.as_tensor(inputs, dtype=th.float32)).numpy()

    return values
