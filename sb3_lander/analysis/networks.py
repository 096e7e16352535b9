"""Rebuilding a Q-network from its weights and a plain description."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import FlattenExtractor

from sb3_lander.analysis.known import ACTIVATIONS, LARGEST_SIDE, MOST_FRAMES
from sb3_lander.errors import InputError
from sb3_lander.policies.cnn import CnnQNetwork, FrameEncoder
from sb3_lander.policies.mlp import MlpQNetwork
from sb3_lander.policies.twin import TwinQNetwork

MOST_OUTPUTS = 4_000_000  # Small weights can still make huge activations.
_NATURE_KEYS = {
    f"{theirs}.{kind}": f"{ours}.{kind}"
    for theirs, ours in (("features_extractor.linear.0", "q_net.0"), ("q_net.0", "q_net.2"))
    for kind in ("weight", "bias")
}


def rebuild_network(described: dict[str, Any], weights: dict[str, th.Tensor], most_bytes: int) -> th.nn.Module:
    """The sizes of the layers come from the weights themselves."""
    if "unknown" in described:
        raise InputError(f"{described['unknown']} cannot be rebuilt.")
    activation = described.get("activation", "torch.nn.modules.activation.ReLU")
    if activation not in ACTIVATIONS:
        raise InputError(f"the activation {activation} is not on the known list.")
    if 4 * sum(weight.numel() for weight in weights.values()) > most_bytes:
        raise InputError(f"its weights take more than {most_bytes // 2**20} MiB.")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError("some of its weights are NaN or infinite.")
    if "features_extractor.linear.0.weight" in weights:  # SB3 counts this layer as part of the extractor.
        weights = {_NATURE_KEYS.get(key, key): weight for key, weight in weights.items()}
        activation = "torch.nn.modules.activation.ReLU"
    shapes = {
        key: weight.shape for key, weight in weights.items() if key.endswith("weight") and "members.1." not in key
    }
    filters = [shape for key, shape in shapes.items() if "features_extractor" in key and len(shape) == 4]
    layers = [shape for key, shape in shapes.items() if "features_extractor" not in key]
    if len(filters) + len(layers) < len(shapes):
        raise InputError("its features extractor is not one that can be rebuilt.")
    if any(later[1] != earlier[0] for chain in (filters, layers) for earlier, later in pairwise(chain)):
        raise InputError("its layers do not form a plain chain.")
    options: Any = {key: described[key] for key in ("layer_norm", "input_scale", "value_scale") if key in described}
    options |= {"dueling": bool(described.get("dueling")), "activation_fn": ACTIVATIONS[activation]}
    actions, widths = spaces.Discrete(layers[-1][0] - options["dueling"]), [shape[0] for shape in layers[:-1]]

    def member() -> MlpQNetwork:
        extractor = (
            _encoder(described, filters) if filters else FlattenExtractor(spaces.Box(-np.inf, np.inf, layers[0][1:]))
        )
        if extractor.features_dim != layers[0][1]:
            raise InputError("its convolutions do not fit its first fully connected layer.")
        cls = CnnQNetwork if filters else MlpQNetwork
        return cls(extractor._observation_space, actions, extractor, extractor.features_dim, widths, **options)

    network = TwinQNetwork(member(), member()) if described.get("twin") else member()
    network.load_state_dict(weights)
    return network.eval()


def _encoder(described: dict[str, Any], filters: Sequence[Sequence[int]]) -> FrameEncoder:
    shape = tuple(described["frame_shape"])
    if shape[0] != filters[0][1] or shape[0] > 3 * MOST_FRAMES or max(shape) > LARGEST_SIDE:
        raise InputError(f"its frames, of shape {shape}, are too large or do not fit its filters.")
    if any(each[2] != each[3] for each in filters):
        raise InputError("its filters are not square.")
    layers = [(each[0], each[2], stride) for each, stride in zip(filters, described["strides"], strict=True)]
    encoder = FrameEncoder(spaces.Box(0, 255, shape, np.uint8), layers, described["motion_gain"])
    if encoder.most_outputs > MOST_OUTPUTS:
        raise InputError(f"a convolution has {encoder.most_outputs:,} outputs, and the limit is {MOST_OUTPUTS:,}.")
    return encoder


def values_function(network: th.nn.Module, channels_last: bool = False) -> Callable[[np.ndarray], np.ndarray]:
    @th.no_grad()
    def values(inputs: np.ndarray) -> np.ndarray:
        batch = th.as_tensor(inputs, dtype=th.float32)
        return network(batch.permute(0, 3, 1, 2) if channels_last else batch).numpy()

    return values
