"""Noticing that the task is solved."""

from sb3_lander.analysis.history import WINDOW
from sb3_lander.analysis.solving import SolveRule
from sb3_lander.callbacks.base import RunCallback
from sb3_lander.dqn.live_agent import agent_of, unseen_by_training
from sb3_lander.dqn.saving import note_env, save_model
from sb3_lander.envs.ids import SOLVED_SCORE
from sb3_lander.files import PathLike, write_json
from sb3_lander.settings.values import FLAG


class SolveThreshold(RunCallback):
    """
    Apply :class:`SolveRule`, whose arguments are the first four, and write ``solved.json``.

    :param stop: end training when solved. If not, the confirmed weights are kept as ``solved_model.zip``.
    :param verbose: 1 prints whether the run ended solved
    """

    def __init__(
        self,
        threshold: float = SOLVED_SCORE,
        window: int = WINDOW,
        confirm_episodes: int = 100,
        retry_episodes: int = 20,
        stop: bool = True,
        folder: PathLike | None = None,
        verbose: int = 1,
    ):
        super().__init__(folder, verbose=verbose)
        self.rule = SolveRule(threshold, window, confirm_episodes, retry_episodes)
        self.stop = FLAG("stop", stop)

    def _on_training_start(self) -> None:
        agent_of(self.model)  # An env that cannot be copied fails now, not at the end.
        note_env(self.model)
        if self.rule.begin(self.history, vars(self.model).get("trained_env")):
            print("The env or the threshold has changed, so the solve window starts empty.")

    def _on_episodes(self, episodes: list[dict]) -> bool:
        if not self.rule.is_due(self.history):
            return True
        with unseen_by_training():
            solved = self.rule.confirm(self.history, agent_of(self.model), self.model.seed)
        self.logger.record("solve/confirmation_mean", self.history.confirmations[-1]["mean_return"])
        write_json(self.folder / "solved.json", self.rule.report(self.history))
        if solved and not self.stop:
            save_model(self.model, self.folder / "solved_model.zip")
        return not (solved and self.stop)

    def _on_training_end(self) -> None:
        write_json(self.folder / "solved.json", self.rule.report(self.history))
        if self.verbose:
            print(self.rule.describe(self.history))
