"""The learner for any network, optimizer and device."""

from typing import Any

import numpy as np
import torch as th
from stable_baselines3.common.utils import get_parameters_by_name, obs_as_tensor, polyak_update
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn
from torch.nn import functional

from sb3_lander.learners.learner import UpdateResult, UpdateRule
from sb3_lander.policies.twin import members_of
from sb3_lander.replay import Batches


def td_targets(
    returns: th.Tensor, discounts: th.Tensor, choosing_values: th.Tensor, target_values: th.Tensor
) -> th.Tensor:
    """Value the best next action. With two different sets of values this is Double DQN (van Hasselt et al., 2016)."""
    best = choosing_values.argmax(dim=1, keepdim=True)
    return returns + discounts * target_values.gather(1, best).squeeze(1)


def _follow(online: nn.Module, target: nn.Module, tau: float) -> None:
    polyak_update(online.parameters(), target.parameters(), tau)
    polyak_update(get_parameters_by_name(online, ["running_"]), get_parameters_by_name(target, ["running_"]), 1.0)


class TorchLearner:
    name = "torch"

    def __init__(self, policy: DQNPolicy):
        self.policy = policy

    def update(self, batches: Batches, rule: UpdateRule, member: int = 0) -> UpdateResult:
        self.policy.set_training_mode(True)
        online = members_of(self.policy.q_net)[member]
        targets = members_of(self.policy.q_net_target)
        valuer = targets[(member + 1) % len(targets)]
        sample_loss = functional.smooth_l1_loss if rule.huber else functional.mse_loss
        td_errors = np.empty_like(batches.returns)
        sums = np.zeros(3)
        for index in range(len(batches.actions)):
            batch = Batches(*(self._tensor(field, index) for field in batches))
            observations, actions, returns, discounts, next_observations, weights = batch
            with th.no_grad():
                target_values = valuer(next_observations)
                choosing_values = online(next_observations) if rule.double_q else target_values
                wanted = td_targets(returns, discounts, choosing_values, target_values)  # type: ignore[arg-type]
            values = online(observations)
            predicted = values.gather(1, actions[:, None]).squeeze(1)
            if rule.advantage_learning:  # Bellemare et al., 2016, with the gap taken from the online network.
                wanted = wanted + rule.advantage_learning * (predicted - values.max(dim=1).values).detach()
            loss = (weights * sample_loss(predicted, wanted, reduction="none")).mean()
            self.policy.optimizer.zero_grad()
            loss.backward()
            grad_norm = nn.utils.clip_grad_norm_(online.parameters(), rule.max_grad_norm)
            self.policy.optimizer.step()
            if rule.tau:
                _follow(online, targets[member], rule.tau)
            td_errors[index] = (predicted.detach() - wanted).abs().cpu().numpy()
            sums += loss.item(), predicted.mean().item(), grad_norm.item()
        loss_mean, q_mean, norm_mean = (sums / len(td_errors)).tolist()
        return UpdateResult(loss_mean, q_mean, float(td_errors.mean()), norm_mean, td_errors)

    def greedy_actions(self, observations: Any) -> np.ndarray:
        with th.no_grad():
            return self.policy._predict(obs_as_tensor(observations, self.policy.device)).cpu().numpy()

    def move_target(self, tau: float) -> None:
        _follow(self.policy.q_net, self.policy.q_net_target, tau)

    def _tensor(self, field: Any, index: int) -> Any:
        if isinstance(field, dict):
            return {key: self._tensor(value, index) for key, value in field.items()}
        return th.as_tensor(field[index], device=self.policy.device)
