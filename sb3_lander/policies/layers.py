"""Layers without weights, so that they leave a network's state dict as SB3 lays it out."""

from collections.abc import Sequence

import torch as th
from torch import nn


class Scale(nn.Module):
    """Multiply by a constant, or by one constant for each feature."""

    factors: th.Tensor

    def __init__(self, factors: float | Sequence[float]):
        super().__init__()
        self.register_buffer("factors", th.tensor(factors, dtype=th.float32), persistent=False)

    def forward(self, features: th.Tensor) -> th.Tensor:
        return features * self.factors


class DuelingHead(nn.Module):
    """Turn a state value and one advantage for each action into Q-values (Wang et al., 2016, equation 9)."""

    def forward(self, streams: th.Tensor) -> th.Tensor:
        value, advantages = streams[:, :1], streams[:, 1:]
        return value + advantages - advantages.mean(dim=1, keepdim=True)
