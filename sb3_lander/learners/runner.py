"""Starting and finishing compiled rounds from Python."""

import numpy as np

from sb3_lander.jit import bound
from sb3_lander.learners import board, rounds
from sb3_lander.learners.architecture import Architecture
from sb3_lander.learners.helper import Helper
from sb3_lander.learners.learner import UpdateResult
from sb3_lander.replay.batches import Batches, Source

_HELPERS_LANE, _OWN_LANE = 0, 1


class Runner:
    def __init__(self, job: rounds.Round, source: Source, architecture: Architecture):
        self.job, self._batches = job, rounds.empty_batches(architecture, job.slots.shape)
        self.most_batches, self.batch_size = job.slots.shape
        shared, fields = (job, self._batches, source, architecture), job.settings.view(np.float64)
        self._post = bound(rounds.post, job.board, fields, then=(0, (0.0,) * len(rounds.SETTINGS)))
        self._work = bound(rounds.work, *shared, _OWN_LANE, then=(0, 0))
        self._serve = bound(rounds.work, *shared, _HELPERS_LANE, rounds.PATIENCE, then=(0,))
        self._sums = job.sums[:, : rounds.SQUARES]
        self._n_batches = self._patience = self._held_phases = 0

    def fill(self, batches: Batches) -> None:
        """The round before must be over."""
        for own, given in zip(self._batches, batches, strict=True):
            own[: len(given)] = given

    def begin(self, n_batches: int, settings: tuple, draft: int, helper: Helper | None) -> None:
        """:param settings: the others of ``rounds.SETTINGS``"""
        self._held_phases = self._post(n_batches, (*settings, draft))
        self._n_batches, self._patience = n_batches, 0
        if helper and not helper.resting:
            self._patience = rounds.PATIENCE
            helper.call(self._serve)

    def complete(self) -> UpdateResult | None:
        """Give None for a draft of weights that have changed since."""
        if held := self._held_phases:
            self._held_phases = 0
            board.post_phases(self.job.board, held)
        self._work(self._patience, 0)
        sums = self._sums.tolist()
        loss, q_value, td_error, norm, outdated = sums[0] if len(sums) == 1 else map(sum, zip(*sums, strict=True))
        td_errors = self.job.td_errors[: self._n_batches].copy()
        size, n_norms = td_errors.size, self._n_batches * len(sums)
        return (
            None if outdated else UpdateResult(loss / size, q_value / size, td_error / size, norm / n_norms, td_errors)
        )

    def discard(self) -> None:
        """See an unwanted draft's tasks out, so that the arrays can be filled again."""
        if self._held_phases:
            self._held_phases = 0
            self._work(self._patience, 0)
