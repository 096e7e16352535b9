"""What the two learners have in common."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from sb3_lander.replay import Batches


class UpdateRule(NamedTuple):
    double_q: bool  # The online network chooses the next action, and the target network values it.
    huber: bool
    max_grad_norm: float
    tau: float  # Move the target this far after every update; 0 leaves it to the caller.
    advantage_learning: float = 0.0


class UpdateResult(NamedTuple):
    """Means over the batches, but for ``td_errors``, which holds each sample's absolute error."""

    loss: float
    q_mean: float
    td_error: float
    grad_norm: float
    td_errors: np.ndarray


class Learner(Protocol):
    name: str

    def update(self, batches: Batches, rule: UpdateRule, member: int = 0) -> UpdateResult:
        """
        Make one optimizer step for each batch.

        :param member: which of two twin networks to train; the other one's target network values its choices
        """

    def greedy_actions(self, observations: Any) -> np.ndarray: ...

    def move_target(self, tau: float) -> None: ...
