"""What has happened in a training run so far."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

WINDOW = 100


@dataclass
class History:
    """Plain data, so that it travels as JSON in a checkpoint. The first five lists have one item for each episode."""

    scores: list[float] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)  # The run's env steps when the episode ended.
    seconds: list[float] = field(default_factory=list)
    outcomes: list[str | None] = field(default_factory=list)
    evaluations: dict[str, list[Any]] = field(default_factory=dict)  # The arrays of SB3's evaluations.npz.
    confirmations: list[dict[str, Any]] = field(default_factory=list)
    solved: dict[str, Any] | None = None
    task: list[Any] | None = None  # The env and the rule that the confirmations were about.
    task_start: int = 0  # The number of episodes before that task.
    clock_origin: float = 0.0

    def start_clock(self) -> None:
        """Count on from the last episode, so that a pause between two parts of a run takes no time."""
        self.clock_origin = time.perf_counter() - (self.seconds[-1] if self.seconds else 0.0)

    def elapsed(self) -> float:
        return round(time.perf_counter() - self.clock_origin, 4)

    def add(self, score: float, length: int, step: int, outcome: str | None) -> None:
        self.scores.append(float(score))
        self.lengths.append(int(length))
        self.steps.append(step)
        self.seconds.append(self.elapsed())
        self.outcomes.append(outcome)

    def recent_mean(self, window: int = WINDOW) -> float | None:
        recent = self.scores[-window:]
        return sum(recent) / len(recent) if recent else None


def rolling_mean(scores: Any, window: int = WINDOW) -> np.ndarray:
    """Give the mean of the last ``window`` scores at each episode, or of all so far while there are fewer."""
    sums = np.cumsum([0.0, *scores])
    ends = np.arange(1, len(sums))
    starts = np.maximum(ends - window, 0)
    return (sums[ends] - sums[starts]) / (ends - starts)
