"""The Q-network: a state in, one value for each action out."""

import torch
from torch import nn

from sb3_lander.reference.settings import Settings


class QNetwork(nn.Module):
    def __init__(self, n_inputs: int, n_actions: int, settings: Settings):
        super().__init__()
        self.input_scale = torch.tensor(settings.input_scale or 1.0)
        self.value_scale = settings.value_scale
        self.layers = nn.Sequential()
        for size in settings.hidden_sizes:
            self.layers.append(nn.Linear(n_inputs, size))
            if settings.layer_norm:
                self.layers.append(nn.LayerNorm(size, elementwise_affine=False))
            self.layers.append(nn.ReLU())
            n_inputs = size
        self.layers.append(nn.Linear(n_inputs, n_actions))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.layers(states * self.input_scale) * self.value_scale
