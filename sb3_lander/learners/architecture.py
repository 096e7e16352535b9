"""Reading a torch policy into the few arrays that describe it to the kernels."""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import nn

from sb3_lander.learners.kernels import RELU, TANH
from sb3_lander.policies.mlp import MlpQNetwork
from sb3_lander.policies.optimizer import Adam
from sb3_lander.policies.twin import members_of

_ACTIVATIONS = {nn.ReLU: RELU, nn.Tanh: TANH}


class Architecture(NamedTuple):
    sizes: np.ndarray  # The inputs, then each layer's outputs.
    input_scale: np.ndarray
    head: np.ndarray  # Maps the last layer's outputs to Q-values: dueling and value_scale are both linear.
    activation: int
    layer_norm: bool
    one_thread: bool = True  # BLAS has no further threads.


def is_flat(space: spaces.Space) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) == 1


def read_architecture(policy: DQNPolicy) -> Architecture:
    network: Any = members_of(policy.q_net)[0]
    linears = [layer for layer in network.q_net if isinstance(layer, nn.Linear)]
    sizes = np.array([linears[0].in_features, *(layer.out_features for layer in linears)], np.int64)
    input_scale, head = th.ones(sizes[0]), th.eye(sizes[-1])
    if isinstance(network, MlpQNetwork):
        input_scale, head = network.stem(input_scale), network.head(head)
    layer_norm = isinstance(network, MlpQNetwork) and bool(network.options["layer_norm"])
    return Architecture(
        sizes, input_scale.numpy(), head.T.numpy().copy(), _ACTIVATIONS[network.activation_fn], layer_norm
    )


def why_not_compiled(policy: DQNPolicy) -> str | None:
    """Name what the kernels cannot reproduce in this policy, wherever it is placed."""
    if numba.config.DISABLE_JIT:
        return "NUMBA_DISABLE_JIT is set"
    if not is_flat(policy.observation_space):
        return f"the observations are {policy.observation_space}, not a flat Box"
    network: Any = members_of(policy.q_net)[0]
    if type(network) not in (QNetwork, MlpQNetwork) or type(policy)._predict is not DQNPolicy._predict:
        return f"{type(policy).__name__} has a custom network"
    if type(network.features_extractor) is not FlattenExtractor:
        return f"the features extractor is {type(network.features_extractor).__name__}"
    if network.activation_fn not in _ACTIVATIONS:
        return f"the activation is {getattr(network.activation_fn, '__name__', 'custom')}, not ReLU or Tanh"
    norm = [nn.LayerNorm] if getattr(network, "options", {}).get("layer_norm") else []
    expected = [nn.Linear, *norm, network.activation_fn] * len(network.net_arch) + [nn.Linear]
    layers, weights = list(network.q_net), list(network.parameters())
    if (
        len(layers) != len(expected)
        or not all(map(isinstance, layers, expected))
        or len(weights) != 2 * expected.count(nn.Linear)
        or any(module._forward_hooks or module._forward_pre_hooks for module in network.modules())
    ):
        return "the network's layers were changed or have hooks"
    if any(not weight.requires_grad or weight.dtype != th.float32 for weight in policy.q_net.parameters()):
        return "some weights are frozen or not float32"
    if type(policy.optimizer) not in (Adam, th.optim.Adam, th.optim.AdamW):
        return f"the optimizer is {type(policy.optimizer).__name__}, not Adam or AdamW"
    group = policy.optimizer.param_groups[0]
    if list(map(id, group["params"])) != list(map(id, policy.q_net.parameters())):
        return "the optimizer does not hold all weights in one group"
    if group["weight_decay"] and not group["decoupled_weight_decay"]:
        return "Adam uses weight_decay that is not decoupled"
    if options := [name for name in ("amsgrad", "maximize") if group[name]]:
        return f"Adam uses {options[0]}"
    return None
