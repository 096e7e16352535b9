"""Two Q-networks that act as one, for Double Q-learning in its first form."""

import torch as th
from stable_baselines3.common.type_aliases import PyTorchObs
from stable_baselines3.dqn.policies import QNetwork
from torch import nn


class TwinQNetwork(nn.Module):
    """Act on the mean of two networks (van Hasselt, 2010). ``double_q="twin"`` trains each on its own samples."""

    _predict = QNetwork._predict

    def __init__(self, first: QNetwork, second: QNetwork):
        super().__init__()
        self.members = nn.ModuleList([first, second])

    def forward(self, obs: PyTorchObs) -> th.Tensor:
        return (self.members[0](obs) + self.members[1](obs)) / 2

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)


def members_of(network: nn.Module) -> list[nn.Module]:
    """List the separately trained networks behind a policy's ``q_net`` or ``q_net_target``."""
    return list(network.members) if isinstance(network, TwinQNetwork) else [network]
