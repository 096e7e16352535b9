"""The one rule by which every agent is called solved."""

import math
from dataclasses import dataclass
from typing import Any

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.history import WINDOW, History
from sb3_lander.analysis.play import held_out_seed, play_episodes
from sb3_lander.analysis.scores import summarize
from sb3_lander.envs.ids import SOLVED_SCORE
from sb3_lander.settings.values import FINITE, count

FORMAT_VERSION = 1
# A confirmation has to pass by this many standard errors, or repeated attempts would let a lucky one through.
MARGIN = 2.0


@dataclass
class SolveRule:
    """
    :param threshold: the mean score to reach
    :param window: the number of training episodes in that mean, exploration included
    :param confirm_episodes: the number of fresh greedy episodes that the current weights must then pass
    :param retry_episodes: the number of training episodes between a failed confirmation and the next
    """

    threshold: float = SOLVED_SCORE
    window: int = WINDOW
    confirm_episodes: int = 100
    retry_episodes: int = 20

    def __post_init__(self) -> None:
        self.threshold = FINITE("threshold", self.threshold)
        self.window = count(2)("window", self.window)
        self.confirm_episodes = count(2)("confirm_episodes", self.confirm_episodes)
        self.retry_episodes = count(1)("retry_episodes", self.retry_episodes)

    def begin(self, history: History, env: Any) -> bool:
        """Start the window afresh, and say so, if the history so far was about another env or threshold."""
        task = [env, self.threshold]
        is_new, history.task = history.task not in (None, task), task
        if is_new:
            history.solved, history.confirmations, history.task_start = None, [], len(history.scores)
        return is_new

    def is_due(self, history: History) -> bool:
        """Tell whether the training scores call for a confirmation now."""
        episodes, attempts = len(history.scores), history.confirmations
        window_is_full = episodes - history.task_start >= self.window
        if history.solved or not window_is_full or (history.recent_mean(self.window) or 0) < self.threshold:
            return False
        return not attempts or episodes >= attempts[-1]["episode"] + self.retry_episodes

    def confirm(self, history: History, agent: Agent, run_seed: int | None) -> bool:
        """Play fresh greedy episodes, note the result in ``history``, and tell whether the task is solved."""
        episodes, attempts = len(history.scores), history.confirmations
        seed = held_out_seed(run_seed, "confirmation", len(attempts))
        summary = summarize(play_episodes(agent, self.confirm_episodes, seed))
        moment = {"episode": episodes, "step": history.steps[-1]}
        attempts.append({**moment, "first_seed": seed, **summary})
        standard_error = summary["std_return"] / math.sqrt(self.confirm_episodes - 1)
        if summary["mean_return"] - MARGIN * standard_error >= self.threshold:
            history.solved = {**moment, "seconds": history.elapsed()}
        return history.solved is not None

    def report(self, history: History) -> dict[str, Any]:
        """Give the content of ``solved.json``."""
        return {
            "format_version": FORMAT_VERSION,
            "solved": history.solved is not None,
            **(history.solved or dict.fromkeys(("episode", "step", "seconds"))),
            "attempts": len(history.confirmations),
            "threshold": self.threshold,
            "window": self.window,
            "confirmations": history.confirmations,
        }

    def describe(self, history: History) -> str:
        if history.solved:
            return "Solved at episode {episode:,}, step {step:,}, after {seconds:.1f} s".format(**history.solved)
        if (episodes := len(history.scores) - history.task_start) < self.window:
            return f"Not solved: only {episodes} episodes ended, and the rule needs {self.window}"
        failed = f"; {len(history.confirmations)} confirmations failed" if history.confirmations else ""
        mean = history.recent_mean(self.window)
        return f"Not solved: the last {self.window} episodes average {mean:.1f}, against {self.threshold:g}{failed}"
