"""Starting and finishing compiled rounds from Python."""

from sb3_lander.jit import bound
from sb3_lander.learners import rounds
from sb3_lander.learners.architecture import Architecture
from sb3_lander.learners.helper import Helper
from sb3_lander.learners.learner import UpdateResult

_HELPERS_LANE, _OWN_LANE = 0, 1


class Runner:
    def __init__(self, job: rounds.Round, architecture: Architecture):
        self.job = job
        self.most_batches, self.batch_size = job.actions.shape
        self._post = bound(rounds.post, job, then=(0, (0.0,) * len(rounds.SETTINGS)))
        self._work = bound(rounds.work, job, architecture, _OWN_LANE, then=(0, False, 0))
        self._serve = bound(rounds.work, job, architecture, _HELPERS_LANE, rounds.PATIENCE, False, then=(0,))
        self._n_batches = self._patience = 0
        self._draft_is_open = False

    def begin(self, n_batches: int, settings: tuple, is_draft: bool, helper: Helper | None) -> None:
        """:param settings: the others of ``rounds.SETTINGS``"""
        self._post(n_batches, (*settings, is_draft))
        self._n_batches, self._draft_is_open, self._patience = n_batches, is_draft, 0
        if helper and not helper.resting:
            self._patience = rounds.PATIENCE
            helper.call(self._serve)

    def complete(self) -> UpdateResult | None:
        """Give None for a draft of weights that have changed since."""
        close, self._draft_is_open = self._draft_is_open, False
        self._work(self._patience, close, 0)
        sums = self.job.sums[:, : rounds.SQUARES].tolist()
        loss, q_value, td_error, norm, outdated = sums[0] if len(sums) == 1 else map(sum, zip(*sums, strict=True))
        td_errors = self.job.numbers[rounds.TD_ERRORS, : self._n_batches].copy()
        size, n_norms = td_errors.size, self._n_batches * len(sums)
        return (
            None if outdated else UpdateResult(loss / size, q_value / size, td_error / size, norm / n_norms, td_errors)
        )

    def discard(self) -> None:
        """See an unwanted draft's tasks out, so that the arrays can be filled again."""
        if self._draft_is_open:
            self._draft_is_open = False
            self._work(self._patience, False, 0)
