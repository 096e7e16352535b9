"""Showing how training goes."""

import sys

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from sb3_lander.analysis.history import WINDOW
from sb3_lander.callbacks.base import RunCallback

PLAIN_LINES = 10


class ShowProgress(RunCallback):
    """A bar with the rolling mean on a terminal, and a few plain lines otherwise."""

    def __init__(self, force_bar: bool = False):
        super().__init__()
        columns = BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
        self._bar = Progress(*columns, refresh_per_second=4) if force_bar or sys.stdout.isatty() else None

    def _on_training_start(self) -> None:
        self.every_steps = max(self.model._total_timesteps // (1000 if self._bar else PLAIN_LINES), 1)
        self._next_interval = self._following_interval()
        if self._bar:
            self._task = self._bar.add_task(self._words(), total=self.model._total_timesteps)
            self._bar.start()

    def _words(self) -> str:
        episodes, mean = len(self.history.scores), self.history.recent_mean()
        recent = "" if mean is None else f", mean of last {min(episodes, WINDOW)}: {mean:.1f}"
        return f"step {self.model.num_timesteps:,}, episode {episodes:,}{recent}"

    def _on_interval(self) -> bool:
        if self._bar:
            self._bar.update(self._task, completed=self.model.num_timesteps, description=self._words())
        else:
            print(self._words(), flush=True)
        return True

    def _on_training_end(self) -> None:
        if self._bar:
            self._on_interval()
        self.close()

    def close(self) -> None:
        """Give the terminal its cursor back, however training ended."""
        if self._bar:
            self._bar.stop()
