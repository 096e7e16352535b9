"""The files that SB3 writes, under the same names and tags, so that the curves overlay."""

import json
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from sb3_lander.files import atomic_write

LOG_EVERY_EPISODES = 4


class Logbook:
    def __init__(self, folder: Path, env_id: str):
        self.folder, self.started = folder, time.time()
        self.board = SummaryWriter(str(folder))
        self.monitor = (folder / "0.monitor.csv").open("w", buffering=1)
        self.monitor.write(f"#{json.dumps({'t_start': self.started, 'env_id': env_id})}\nr,l,t\n")
        self.recent: deque[tuple[float, int]] = deque(maxlen=100)
        self.episodes = 0
        self.evaluations: dict[str, list] = {"timesteps": [], "results": [], "ep_lengths": []}

    def episode(self, step: int, score: float, length: int, scalars: dict[str, float]) -> None:
        seconds = time.time() - self.started
        self.monitor.write(f"{score:.6f},{length},{seconds:.6f}\n")
        self.recent.append((score, length))
        self.episodes += 1
        if self.episodes % LOG_EVERY_EPISODES == 0:
            mean_score, mean_length = np.mean(self.recent, axis=0)
            means = {"rollout/ep_rew_mean": mean_score, "rollout/ep_len_mean": mean_length, "time/fps": step // seconds}
            for tag, value in {**means, **scalars}.items():
                self.board.add_scalar(tag, value, step)

    def evaluation(self, step: int, scores: Sequence[float], lengths: Sequence[int]) -> None:
        for name, row in zip(self.evaluations, (step, scores, lengths), strict=True):
            self.evaluations[name].append(row)
        with atomic_write(self.folder / "evaluations.npz") as file:
            np.savez(file, **self.evaluations)  # type: ignore[arg-type]
        self.board.add_scalar("eval/mean_reward", np.mean(scores), step)
        self.board.add_scalar("eval/mean_ep_length", np.mean(lengths), step)

    def close(self) -> None:
        self.board.close()
        self.monitor.close()
