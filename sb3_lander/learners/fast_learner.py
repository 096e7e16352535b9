"""The compiled learner: MLPs on the CPU."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch as th
from stable_baselines3.dqn.policies import DQNPolicy

from sb3_lander.jit import bound
from sb3_lander.learners import kernels, rounds
from sb3_lander.learners.architecture import read_architecture
from sb3_lander.learners.helper import Helper
from sb3_lander.learners.learner import UpdateResult, UpdateRule
from sb3_lander.learners.rounds import FIRST_MOMENT, ONLINE, SECOND_MOMENT, TARGET, aligned_zeros
from sb3_lander.policies.twin import members_of
from sb3_lander.replay import Batches

# Multiply-adds in one forward pass over a batch. Below, halves are too short to hand over. Above, BLAS divides the
# work as well, and among any number of cores.
HALVED_WORK = range(6_000_000, 40_000_000)
SMALLEST_HALF = 32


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
        self.n_weights = sum(map(math.prod, shapes))
        self.state = aligned_zeros(4, len(self._members), self.n_weights)
        self._steps = np.zeros((len(self._members), len(shapes)), np.float32)
        self._online = self.state[ONLINE]
        self._forwards: dict[tuple[int, ...], Callable[[np.ndarray], np.ndarray]] = {}
        self.helper: Helper | None = None
        self._open_batches = 0  # In a round that was posted and is not yet over.
        self._room = (0, 0)
        self._share_memory()

    def __reduce__(self) -> tuple[type, tuple[DQNPolicy]]:
        return FastLearner, (self.policy,)  # The policy holds all that lasts, and a thread cannot be copied.

    def lanes_for(self, batch_size: int) -> int:
        """The sizes alone decide, because halving changes the rounding and the number of threads must not."""
        half, odd = divmod(batch_size, 2)
        return 2 if batch_size * self.n_weights in HALVED_WORK and half >= SMALLEST_HALF and not odd else 1

    def update(self, batches: Batches, rule: UpdateRule, member: int = 0) -> UpdateResult:
        self._begin(batches, rule, self.policy.optimizer.param_groups[0]["lr"], member, is_draft=False)
        return self.complete()

    def draft(self, batches: Batches, rule: UpdateRule, learning_rate: float) -> None:
        """Have the helper begin these updates on a copy of the weights. Nothing changes unless they are completed."""
        self._begin(batches, rule, learning_rate, 0, is_draft=True)

    def complete(self) -> UpdateResult:
        job, n_batches = self.round, self._open_batches
        self._finish(close=True)
        sums = job.sums[:, : rounds.SQUARES].tolist()
        loss, q_value, td_error, norm = sums[0] if len(sums) == 1 else map(sum, zip(*sums, strict=True))
        td_errors = job.numbers[rounds.TD_ERRORS, :n_batches].copy()
        size = td_errors.size
        return UpdateResult(loss / size, q_value / size, td_error / size, norm / n_batches / len(sums), td_errors)

    def _begin(self, batches: Batches, rule: UpdateRule, learning_rate: float, member: int, is_draft: bool) -> None:
        if self._open_batches:  # A draft that was not wanted.
            self._finish(close=False)
        self._keep_sharing()
        (n_batches, batch_size), (room, room_size) = batches.actions.shape, self._room
        if n_batches > room or batch_size != room_size:
            self._make_round(n_batches, batch_size)
        rounds.fill(self.round, batches)
        adam = self.policy.optimizer.param_groups[0]
        self._post(
            n_batches, (*rule, learning_rate, *adam["betas"], adam["eps"], adam["weight_decay"], member, is_draft)
        )
        self._open_batches = n_batches
        if self.helper:
            self.helper.call(self._serve)

    def _finish(self, close: bool) -> None:
        self._open_batches = 0
        self._work(rounds.PATIENCE if self.helper and not self.helper.resting else 0, close, 0)

    def _make_round(self, n_batches: int, batch_size: int) -> None:
        self._room = n_batches, batch_size
        self.round = rounds.empty_round(
            self.architecture, self.state, self._steps, self._room, self.lanes_for(batch_size)
        )
        self._post = bound(rounds.post, self.round, then=(0, (0.0,) * len(rounds.SETTINGS)))
        self._work = bound(rounds.work, self.round, self.architecture, 1, then=(0, False, 0))
        self._serve = bound(rounds.work, self.round, self.architecture, 0, rounds.PATIENCE, False, then=(0,))

    def values(self, observations: Any) -> np.ndarray:
        """Give the Q-values of a few observations, several times as fast as torch."""
        if self._tensors[0].data_ptr() != self._addresses[0]:
            self._share_memory()
        observations = np.ascontiguousarray(observations, np.float32)
        forward = self._forwards.get(observations.shape) or self._make_forward(observations.shape)
        return forward(observations).T

    def greedy_actions(self, observations: Any) -> np.ndarray:
        return self.values(observations).argmax(1)

    def move_target(self, tau: float) -> None:
        self._keep_sharing()
        kernels.move_target(self._online.ravel(), self.state[TARGET].ravel(), float(tau))

    def _make_forward(self, shape: tuple[int, ...]) -> Callable[[np.ndarray], np.ndarray]:
        if shape[1:] != self.architecture.input_scale.shape:  # The kernels do not check bounds.
            raise ValueError(f"Expected observations of {self.architecture.sizes[0]} numbers, not {shape}.")
        fixed = self._online, self.architecture, aligned_zeros(4, self.architecture.sizes.sum(), shape[0])
        self._forwards[shape] = bound(kernels.action_values, *fixed, then=(np.zeros(shape, np.float32),))
        return self._forwards[shape]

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
