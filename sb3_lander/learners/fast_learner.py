"""The compiled learner: MLPs on the CPU."""

import math
from typing import Any

import numpy as np
import torch as th
from stable_baselines3.dqn.policies import DQNPolicy

from sb3_lander.learners import kernels
from sb3_lander.learners.architecture import read_architecture
from sb3_lander.learners.learner import UpdateResult, UpdateRule
from sb3_lander.policies.twin import members_of
from sb3_lander.replay import Batches

ONLINE, TARGET, GRADIENT, FIRST_MOMENT, SECOND_MOMENT = range(5)
CACHE_LINE = 64


def _aligned_zeros(*shape: int) -> np.ndarray:
    """NumPy aligns to 16 bytes, so wide vector loads would straddle cache lines."""
    size = math.prod(shape)
    memory = np.zeros(size + CACHE_LINE // 4, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // 4
    return memory[start : start + size].reshape(shape)


class FastLearner:
    """
    Moves the policy's weights and Adam's state into flat arrays, and leaves torch with views of them.

    Either side then sees the other's changes, and saving, loading and ``predict`` need no special case.
    """

    name = "fast"

    def __init__(self, policy: DQNPolicy):
        self.policy = policy
        self.architecture = read_architecture(policy)
        self._members = members_of(policy.q_net)
        self._tensors = list(policy.parameters())
        shapes = [weight.shape for weight in self._members[0].parameters()]
        self.state = _aligned_zeros(5, len(self._members), sum(map(math.prod, shapes)))
        self._steps = np.zeros((len(self._members), len(shapes)), np.float32)
        self._online = self.state[ONLINE]
        self._scratch: dict[int, np.ndarray] = {}
        self._share_memory()

    def update(self, batches: Batches, rule: UpdateRule, member: int = 0) -> UpdateResult:
        self._keep_sharing()
        adam = self.policy.optimizer.param_groups[0]
        observations, actions, returns, discounts, next_observations, weights = batches
        update: Any = kernels.update  # mypy cannot count the arguments of unpacked tuples.
        return UpdateResult(
            *update(
                self.state,
                self._steps,
                member,
                *self.architecture,
                np.ascontiguousarray(observations, np.float32),
                actions,
                returns,
                discounts,
                np.ascontiguousarray(next_observations, np.float32),
                weights,
                *rule,
                float(adam["lr"]),
                *adam["betas"],
                adam["eps"],
                float(adam["weight_decay"]),
                self._scratch_for(actions.shape[1]),
            )
        )

    def greedy_actions(self, observations: Any) -> np.ndarray:
        if self._tensors[0].data_ptr() != self._addresses[0]:
            self._share_memory()
        observations = np.ascontiguousarray(observations, np.float32)
        if observations.shape[1:] != self.architecture.input_scale.shape:  # The kernels do not check bounds.
            raise ValueError(
                f"Expected observations of {self.architecture.sizes[0]} numbers, not {observations.shape}."
            )
        return kernels.greedy_actions(
            self._online, *self.architecture, observations, self._scratch_for(len(observations))
        )

    def move_target(self, tau: float) -> None:
        self._keep_sharing()
        kernels.move_target(self._online.ravel(), self.state[TARGET].ravel(), float(tau))

    def _scratch_for(self, n_samples: int) -> np.ndarray:
        if n_samples not in self._scratch:
            self._scratch[n_samples] = _aligned_zeros(4, self.architecture.sizes.sum(), n_samples)
        return self._scratch[n_samples]

    def _keep_sharing(self) -> None:
        """Loading the optimizer, or ``load_from_vector``, swaps torch's tensors for new ones: take those in."""
        if self.policy.optimizer.state is not self._adam_state or self._current_addresses() != self._addresses:
            self._share_memory()

    def _current_addresses(self) -> list[int]:
        return list(map(th.Tensor.data_ptr, self._tensors))

    def _share_memory(self) -> None:
        self._adam_state = self.policy.optimizer.state
        for member, (online, target) in enumerate(
            zip(self._members, members_of(self.policy.q_net_target), strict=True)
        ):
            start = 0
            for index, (weight, target_weight) in enumerate(zip(online.parameters(), target.parameters(), strict=True)):
                flat = self.state[:, member, start : start + weight.numel()]
                views = [th.from_numpy(row).view(weight.shape) for row in flat]
                start += weight.numel()
                weight.data = views[ONLINE].copy_(weight.data)
                target_weight.data = views[TARGET].copy_(target_weight.data)
                step = th.from_numpy(self._steps[member, index : index + 1]).view(())
                adam = self._adam_state[weight]
                for key, view in (
                    ("step", step),
                    ("exp_avg", views[FIRST_MOMENT]),
                    ("exp_avg_sq", views[SECOND_MOMENT]),
                ):
                    adam[key] = view.copy_(th.as_tensor(adam.get(key, 0.0)))
        self._addresses = self._current_addresses()
