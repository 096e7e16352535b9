"""The compiled learner: MLPs on the CPU."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch as th
from stable_baselines3.dqn.policies import DQNPolicy

from sb3_lander.jit import bound
from sb3_lander.learners import kernels, rounds
from sb3_lander.learners.architecture import read_architecture
from sb3_lander.learners.helper import Helper
from sb3_lander.learners.learner import UpdateResult, UpdateRule
from sb3_lander.learners.rounds import FIRST_MOMENT, NO_DRAFT, ONLINE, SECOND_MOMENT, TARGET, aligned_zeros
from sb3_lander.learners.runner import Runner
from sb3_lander.learners.threads import lanes_for
from sb3_lander.policies.twin import members_of
from sb3_lander.replay.batches import Batches, Source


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
        padded = self.n_weights + -self.n_weights % rounds.FLOATS_PER_LINE  # So that every row is aligned.
        self.state = aligned_zeros(4, len(self._members), padded)
        self._steps = np.zeros((len(self._members), len(shapes)), np.float32)
        self._online = self.state[ONLINE]
        self._forwards: dict[tuple[int, ...], tuple[Callable[[np.ndarray], None], np.ndarray]] = {}
        self.helper: Helper | None = None
        self._runner: Runner | None = None
        self._source = Source()
        self._share_memory()

    def __reduce__(self) -> tuple[type, tuple[DQNPolicy]]:
        return FastLearner, (self.policy,)  # The policy holds all that lasts, and a thread cannot be copied.

    def update(self, batches: Batches, rule: UpdateRule, member: int = 0) -> UpdateResult:
        runner, learning_rate = self._free_runner(*batches.actions.shape), self.policy.optimizer.param_groups[0]["lr"]
        self._keep_sharing()
        runner.fill(batches)
        runner.begin(len(batches.actions), self._settings(rule, learning_rate, member), NO_DRAFT, self.helper)
        return cast(UpdateResult, runner.complete())

    def draft_from(self, source: Source) -> None:
        self._source, self._runner = source, None

    def begin_draft(self, kind: int, slots: np.ndarray, rule: UpdateRule, learning_rate: float) -> None:
        """Have the helper begin these updates, without changing the weights yet."""
        runner = self._free_runner(*slots.shape)
        runner.job.slots[: len(slots)] = slots
        runner.begin(len(slots), self._settings(rule, learning_rate, 0), kind, self.helper)

    def adopt_draft(self) -> UpdateResult | None:
        """Make the draft's updates real, unless the weights have changed since it began."""
        self._keep_sharing()
        return self._runner.complete() if self._runner else None

    def values(self, observations: Any) -> np.ndarray:
        """Give the Q-values of a few observations, several times as fast as torch."""
        self._keep_sharing()
        return self._forward(observations).copy()

    def greedy_actions(self, observations: Any) -> np.ndarray:
        if self._tensors[0].data_ptr() != self._addresses[0]:
            self._share_memory()
        return self._forward(observations).argmax(1)

    def move_target(self, tau: float) -> None:
        self._keep_sharing()
        kernels.move_target(self._online.ravel(), self.state[TARGET].ravel(), float(tau))

    def _free_runner(self, n_batches: int, batch_size: int) -> Runner:
        if runner := self._runner:
            runner.discard()
        if not runner or n_batches > runner.most_batches or batch_size != runner.batch_size:
            shape, lanes = (n_batches, batch_size), lanes_for(self.n_weights, batch_size)
            job = rounds.empty_round(self.architecture, self.state, self._steps, shape, lanes)
            runner = self._runner = Runner(job, self._source, self.architecture)
        return runner

    def _settings(self, rule: UpdateRule, learning_rate: float, member: int) -> tuple:
        adam = self.policy.optimizer.param_groups[0]
        return *rule, learning_rate, *adam["betas"], adam["eps"], adam["weight_decay"], member

    def _forward(self, observations: Any) -> np.ndarray:
        """The next call overwrites the result."""
        observations = np.ascontiguousarray(observations, np.float32)
        fill, values = self._forwards.get(observations.shape) or self._make_forward(observations.shape)
        fill(observations)
        return values

    def _make_forward(self, shape: tuple[int, ...]) -> tuple[Callable[[np.ndarray], None], np.ndarray]:
        sizes, _, head, *_ = self.architecture
        if shape[1:] != (sizes[0],):  # The kernels do not check bounds.
            raise ValueError(f"Expected observations of {sizes[0]} numbers, not {shape}.")
        scratch, values = aligned_zeros(4, sizes.sum(), shape[0]), aligned_zeros(2, len(head), shape[0])
        example = np.zeros(shape, np.float32)
        fill = bound(kernels.action_values, self._online, self.architecture, scratch, values, then=(example,))
        self._forwards[shape] = fill, values[0].T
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
