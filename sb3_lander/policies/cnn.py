"""Q-networks that see stacks of frames."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch as th
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import nn
from torch.nn import functional

from sb3_lander.errors import InputError
from sb3_lander.policies.mlp import MlpPolicy, MlpQNetwork
from sb3_lander.policies.optimizer import Adam

Convolutions = Sequence[Sequence[int]]


def _keep_freed_memory() -> None:
    """
    Once glibc has freed a large block, it keeps smaller ones for reuse in place of returning them to the system.

    Otherwise every batch's activations land on fresh pages, whose faults take a third of an update.
    """
    np.empty(30 * 2**20, np.uint8)


class FrameEncoder(BaseFeaturesExtractor):
    """Convolutions with ReLU on frames of bytes, flattened. The arguments are those of :class:`SmallCnnPolicy`."""

    mixing: th.Tensor

    def __init__(self, observation_space: spaces.Box, convolutions: Convolutions, motion_gain: float = 0.0):
        if not is_image_space(observation_space):
            raise InputError(f"A CNN policy needs images of bytes, not {observation_space}.")
        n_frames, height, width = observation_space.shape
        channels, layers, outputs = n_frames, [], []
        for filters, kernel, stride in convolutions:
            if kernel > min(height, width) or stride < 1:
                raise InputError(
                    f"Frames of shape {observation_space.shape} do not fit the convolutions {convolutions}."
                )
            layers += [nn.Conv2d(channels, filters, kernel, stride), nn.ReLU(inplace=True)]
            channels, height, width = filters, (height - kernel) // stride + 1, (width - kernel) // stride + 1
            outputs.append(channels * height * width)
        super().__init__(observation_space, outputs[-1])
        self.most_outputs = max(outputs)
        self.cnn = nn.Sequential(*layers)
        _keep_freed_memory()
        mixing = th.eye(n_frames)
        if motion_gain:
            mixing[:-1] = motion_gain * (mixing[-1] - mixing[:-1])
        self.register_buffer("mixing", mixing / 255, persistent=False)

    def forward(self, frames: th.Tensor) -> th.Tensor:
        first: Any = self.cnn[0]
        # Scaling and differencing are linear, and far cheaper to do to the filters than to every pixel.
        filters = th.einsum("fmhw,mc->fchw", first.weight, self.mixing)
        # Only the backward pass gains enough from this order to pay for the shuffle.
        order = th.channels_last if th.is_grad_enabled() else th.contiguous_format
        frames = frames.to(first.weight.dtype).contiguous(memory_format=order)
        features = functional.conv2d(frames, filters, first.bias, first.stride)
        for layer in list(self.cnn)[1:]:
            features = layer(features)
        return features.flatten(1)


class CnnQNetwork(MlpQNetwork):
    def extract_features(self, obs: Any, features_extractor: BaseFeaturesExtractor) -> th.Tensor:
        return features_extractor(obs)  # The encoder takes bytes as they are.


class SmallCnnPolicy(MlpPolicy):
    """
    Two convolutions and one fully connected layer (Mnih et al., 2013). It also takes :class:`MlpPolicy`'s options.

    :param convolutions: the filters, kernel size and stride of each
    :param motion_gain: if not 0, replace each older frame by its difference from the last one, times this
    """

    network_class = CnnQNetwork
    usual_convolutions: ClassVar[Convolutions] = ((16, 8, 4), (32, 4, 2))
    usual_width: ClassVar[int] = 256

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        net_arch: list[int] | None = None,
        activation_fn: type[nn.Module] = nn.ReLU,
        optimizer_class: type[th.optim.Optimizer] = Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        layer_norm: bool = False,
        value_scale: float = 1.0,
        twin: bool = False,
        dueling: bool = False,
        convolutions: Convolutions | None = None,
        motion_gain: float = 0.0,
    ):
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            [self.usual_width] if net_arch is None else net_arch,
            activation_fn,
            FrameEncoder,
            dict(convolutions=convolutions or self.usual_convolutions, motion_gain=motion_gain),
            optimizer_class=optimizer_class,
            # One pass over the weights in place of a dozen.
            optimizer_kwargs={**({"fused": True} if optimizer_class is Adam else {}), **(optimizer_kwargs or {})},
            layer_norm=layer_norm,
            value_scale=value_scale,
            twin=twin,
            dueling=dueling,
        )

    def _get_constructor_parameters(self) -> dict[str, Any]:
        fixed = ("features_extractor_class", "features_extractor_kwargs", "normalize_images", "input_scale")
        inherited = {key: value for key, value in super()._get_constructor_parameters().items() if key not in fixed}
        return {**inherited, **self.features_extractor_kwargs}


class NatureCnnPolicy(SmallCnnPolicy):
    """Three convolutions and 512 units (Mnih et al., 2015): the network of SB3's ``CnnPolicy``."""

    usual_convolutions = ((32, 8, 4), (64, 4, 2), (64, 3, 1))
    usual_width = 512
