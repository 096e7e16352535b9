"""Checkpoints by the clock, and on Ctrl-C or SIGTERM."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stable_baselines3 import DQN

from sb3_lander.dqn.run_folder import run_folder_of
from sb3_lander.dqn.saving import buffer_path, checkpoint_path, save_buffer, save_model
from sb3_lander.errors import NotFiniteError
from sb3_lander.files import PathLike
from sb3_lander.settings.values import POSITIVE, count

# The wait after a save is at least this many times as long as the save, which keeps saving under 4% of the run.
PATIENCE = 25


def _resume_in_python(model: DQN, path: Path) -> str:
    remaining = max(model._total_timesteps - model.num_timesteps, 0)
    return f"sb3_lander.DQN.resume({str(path)!r}, env).learn({remaining}, reset_num_timesteps=False)"


class Checkpoints:
    """
    :param folder: by default the logger's folder, or else a new one under ``logs/dqn``
    :param every_seconds: the shortest time between two checkpoints
    :param keep: how many to keep. Only the newest has a replay buffer.
    :param resume_command: words the way to resume from a model's checkpoint
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        every_seconds: float = 60.0,
        keep: int = 2,
        resume_command: Callable[[DQN, Path], str] = _resume_in_python,
    ):
        self.folder = folder
        self.every_seconds = POSITIVE("every_seconds", every_seconds)
        self.keep = count(1)("keep", keep)
        self.resume_command = resume_command
        self._written: list[Path] = []
        self._buffer: Path | None = None
        self._final: Path | None = None
        self._model: DQN | None = None
        self._signal: int | None = None
        self._due = float("inf")

    def save(self, model: DQN, path: Path | None = None) -> Path:
        """
        Write the buffer, then its model, and only then remove older ones: a kill leaves one complete pair.

        :param path: marks this as the run's final model, and names it
        """
        started = time.monotonic()
        folder = Path(self.folder) if self.folder else run_folder_of(model)
        buffer, target = buffer_path(folder, model.num_timesteps), path or checkpoint_path(folder, model.num_timesteps)
        save_buffer(model, buffer)
        try:
            save_model(model, target)
        except (OSError, NotFiniteError):
            if buffer != self._buffer:
                buffer.unlink()
            raise
        if self._buffer not in (None, buffer):
            self._buffer.unlink(missing_ok=True)
        self._buffer, self._final = buffer, path
        if path is None and target not in self._written:
            self._written.append(target)
        while len(self._written) > self.keep:
            self._written.pop(0).unlink(missing_ok=True)
        now = time.monotonic()
        self._due = now + max(self.every_seconds, PATIENCE * (now - started))
        return target

    def poll(self) -> None:
        """Call this between rollouts, where the weights, the buffer and the counters all agree."""
        if self._signal is not None:
            raise KeyboardInterrupt
        if time.monotonic() >= self._due and self._model is not None:
            self.save(self._model)

    @contextmanager
    def watching(self, model: DQN) -> Iterator[None]:
        """Turn the two signals into a checkpoint, followed by ``KeyboardInterrupt`` or an exit with status 143."""
        if self._model is not None:
            yield
            return
        self._model, self._signal, self._due = model, None, time.monotonic() + self.every_seconds
        self._final = None
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers = {number: signal.signal(number, self._note_signal) for number in numbers}
        try:
            yield
            if self._signal is not None:
                raise KeyboardInterrupt
        # Ctrl-C also ends a SubprocVecEnv's workers, which shows here as a broken pipe.
        except (KeyboardInterrupt, EOFError, ConnectionError) as error:
            if self._signal is None and not isinstance(error, KeyboardInterrupt):
                raise
            self._model = None
            if self._final:
                print(f"\nInterrupted, but the run had finished. Its model is {self._final}.", file=sys.stderr)
            elif model.num_timesteps:
                path = self.save(model)
                print(f"\nInterrupted at step {model.num_timesteps:,}. Saved {path}. Resume with:", file=sys.stderr)
                print(f"  {self.resume_command(model, path)}", file=sys.stderr)
            raise (SystemExit(128 + signal.SIGTERM) if self._signal == signal.SIGTERM else KeyboardInterrupt) from None
        finally:
            self._model = self._signal = None
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def _note_signal(self, number: int, frame: Any) -> None:
        impatient = self._signal == number == signal.SIGINT and self._model is not None
        self._signal = number
        if impatient:  # A second Ctrl-C does not wait for the rollout's end, though it does for a last save.
            raise KeyboardInterrupt
