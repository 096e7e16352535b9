"""A fully connected Q-network of any depth and width."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch as th
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, FlattenExtractor, create_mlp
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import nn

from sb3_lander.errors import InputError
from sb3_lander.policies.layers import DuelingHead, Scale
from sb3_lander.policies.optimizer import Adam
from sb3_lander.policies.twin import TwinQNetwork


class _PlainLayerNorm(nn.LayerNorm):
    def __init__(self, width: int):
        super().__init__(width, elementwise_affine=False)


class MlpQNetwork(QNetwork):
    """SB3's Q-network, with the options of :class:`MlpPolicy`."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        features_extractor: BaseFeaturesExtractor,
        features_dim: int,
        net_arch: list[int],
        activation_fn: type[nn.Module] = nn.ReLU,
        normalize_images: bool = True,
        layer_norm: bool = False,
        input_scale: Sequence[float] | None = None,
        value_scale: float = 1.0,
        dueling: bool = False,
    ):
        super().__init__(
            observation_space, action_space, features_extractor, features_dim, net_arch, activation_fn, normalize_images
        )
        if input_scale is not None and len(input_scale) != features_dim:
            raise InputError(
                f"input_scale is {input_scale}, but must have one number for each of {features_dim} inputs."
            )
        self.options = dict(layer_norm=layer_norm, input_scale=input_scale, value_scale=value_scale, dueling=dueling)
        if layer_norm or dueling:
            outputs = int(action_space.n) + dueling
            norms: list[type[nn.Module]] = [_PlainLayerNorm] if layer_norm else []
            self.q_net = nn.Sequential(
                *create_mlp(features_dim, outputs, net_arch, activation_fn, post_linear_modules=norms)
            )
        self.stem = nn.Identity() if input_scale is None else Scale(input_scale)
        self.head = nn.Sequential(*[DuelingHead()] * dueling, *[Scale(value_scale)] * (value_scale != 1))

    def forward(self, obs: Any) -> th.Tensor:
        return self.head(self.q_net(self.stem(self.extract_features(obs, self.features_extractor))))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), **self.options}


class MlpPolicy(DQNPolicy):
    """
    SB3's ``MlpPolicy`` with five more options. Without them, a seed gives the same weights in both.

    :param layer_norm: normalise each hidden layer before its activation, with no learned gain
    :param input_scale: one factor for each input, to bring the inputs to a similar size
    :param value_scale: factor on the outputs. Q-values stay in units of reward while the weights stay small.
    :param twin: hold two networks and act on their mean; ``double_q="twin"`` sets this
    :param dueling: end in a state value and an advantage for each action
    """

    dueling = False
    network_class: ClassVar[type[MlpQNetwork]] = MlpQNetwork

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        net_arch: list[int] | None = None,
        activation_fn: type[nn.Module] = nn.ReLU,
        features_extractor_class: type[BaseFeaturesExtractor] = FlattenExtractor,
        features_extractor_kwargs: dict[str, Any] | None = None,
        normalize_images: bool = True,
        optimizer_class: type[th.optim.Optimizer] = Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        layer_norm: bool = False,
        input_scale: Sequence[float] | None = None,
        value_scale: float = 1.0,
        twin: bool = False,
        dueling: bool = False,
    ):
        self.dueling = dueling or self.dueling
        self.options = dict(layer_norm=layer_norm, input_scale=input_scale, value_scale=value_scale)
        self.twin = twin
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            net_arch,
            activation_fn,
            features_extractor_class,
            features_extractor_kwargs,
            normalize_images,
            optimizer_class,
            optimizer_kwargs,
        )

    def make_q_net(self) -> Any:
        def member() -> MlpQNetwork:
            arguments = {**self._update_features_extractor(self.net_args), **self.options}
            return self.network_class(**arguments, dueling=self.dueling).to(self.device)

        return TwinQNetwork(member(), member()) if self.twin else member()

    def set_training_mode(self, mode: bool) -> None:
        # SB3 calls this before every rollout, and walking the modules costs as much as half an env step.
        if mode != self._modules["q_net"].training:  # type: ignore[union-attr]
            super().set_training_mode(mode)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), **self.options, "twin": self.twin, "dueling": self.dueling}
