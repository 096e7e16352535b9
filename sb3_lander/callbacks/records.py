"""The files that the zoo's tools read: Monitor rows, evaluations and periodic models."""

import io
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from stable_baselines3.common.monitor import ResultsWriter

from sb3_lander.analysis.play import held_out_seed, play_episodes
from sb3_lander.callbacks.base import RunCallback
from sb3_lander.dqn.live_agent import agent_of, unseen_by_training
from sb3_lander.dqn.saving import checkpoint_path, save_model
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.files import write_bytes


class MonitorFile(RunCallback):
    """Write the episodes of all envs, those from before a resume included, to one Monitor file."""

    def __init__(self, env_id: str, extra_keys: Sequence[str] = ()):
        super().__init__()
        self.env_id = env_id
        self.extra_keys = tuple(extra_keys)

    def _on_training_start(self) -> None:
        header: dict = {"t_start": time.time() - self.history.elapsed(), "env_id": self.env_id}
        self._writer = ResultsWriter(str(self.folder / "0.monitor.csv"), header, self.extra_keys)
        for row in zip(self.history.scores, self.history.lengths, self.history.seconds, strict=True):
            self._writer.write_row(dict(zip("rlt", row, strict=True)))

    def _on_episodes(self, episodes: list[dict]) -> bool:
        for episode in episodes:
            row = {key: episode[key] for key in ("r", "l", *self.extra_keys)}
            self._writer.write_row({**row, "t": self.history.seconds[-1]})
        return True

    def _on_training_end(self) -> None:
        self._writer.close()


class Evaluations(RunCallback):
    """
    SB3's ``EvalCallback``, with the same tags and files, but on seeds apart from training and with safe writes.

    :param env: the env to play on; by default one like those in training
    :param write_files: keep ``evaluations.npz`` and ``best_model.zip``
    :param on_result: gets each mean score, and says whether to train on
    """

    def __init__(
        self,
        every_steps: int,
        n_episodes: int,
        env: EnvSetup | None = None,
        write_files: bool = True,
        on_result: Callable[[float], bool] = lambda score: True,
    ):
        super().__init__(every_steps=every_steps)
        self.n_episodes = n_episodes
        self.env = env
        self.write_files = write_files
        self.on_result = on_result
        self._best = -np.inf

    def _on_interval(self) -> bool:
        agent = replace(agent_of(self.model), make_env=self.env.make) if self.env else agent_of(self.model)
        with unseen_by_training():
            episodes = play_episodes(agent, self.n_episodes, held_out_seed(self.model.seed, "evaluation"))
        scores, lengths = [episode.score for episode in episodes], [episode.length for episode in episodes]
        arrays, mean = self.history.evaluations, float(np.mean(scores))
        if len(arrays.get("results", [scores])[0]) != len(scores):  # Resumed with another number of episodes.
            arrays.clear()
        for name, row in (("timesteps", self.num_timesteps), ("results", scores), ("ep_lengths", lengths)):
            arrays.setdefault(name, []).append(row)
        self.logger.record("eval/mean_reward", mean)
        self.logger.record("eval/mean_ep_length", float(np.mean(lengths)))
        self.logger.dump(self.num_timesteps)
        if self.write_files:
            content = io.BytesIO()
            np.savez(content, **arrays)  # type: ignore[arg-type]
            write_bytes(self.folder / "evaluations.npz", content.getvalue())
            if mean > self._best:
                self._best = mean
                save_model(self.model, self.folder / "best_model.zip")
        return self.on_result(mean)


class PeriodicModels(RunCallback):
    """Keep a model at each interval, for the zoo's ``--save-freq``."""

    def _on_interval(self) -> bool:
        save_model(self.model, checkpoint_path(self.folder, self.num_timesteps))
        return True
