"""One contender on one seed: train, score, and leave ``result.json`` as the sign of a finished job."""

import hashlib
import json
import re
import shutil
import time
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch as th
from threadpoolctl import threadpool_limits

from sb3_lander import __version__
from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.figures import png_of, policy_figures
from sb3_lander.analysis.gif import record_gif
from sb3_lander.analysis.history import History
from sb3_lander.analysis.play import held_out_seed, play_episodes
from sb3_lander.analysis.results import FORMAT_VERSION, TURBULENCE_POWERS, WIND_POWERS
from sb3_lander.analysis.scores import summarize
from sb3_lander.analysis.tensorboard import add_picture
from sb3_lander.callbacks.records import Evaluations
from sb3_lander.dqn.dqn import DQN
from sb3_lander.dqn.live_agent import agent_of, history_of
from sb3_lander.dqn.run_folder import open_logger
from sb3_lander.dqn.saving import save_model
from sb3_lander.envs.bodies import body_of
from sb3_lander.experiments import building
from sb3_lander.experiments.agents import CLASSES
from sb3_lander.experiments.contenders import Contender
from sb3_lander.experiments.looped import train_in_loop
from sb3_lander.experiments.training import describe_trainer, train
from sb3_lander.files import write_bytes, write_json

EVALUATE_EVERY = 25_000  # As in the zoo.
EVALUATION_EPISODES = 5
GRID_EPISODES = 10
# Env k of a run is seeded with the run's seed plus k, so runs are spaced to share no env seed.
SEED_SPACING = 1000


@cache
def versions() -> dict[str, str]:
    libraries = ("stable_baselines3", "gymnasium", "torch", "numpy", "numba")
    return {"sb3_lander": __version__, **{name: version(name) for name in libraries}}


@dataclass(frozen=True)
class Job:
    """
    :param test_episodes: the number of greedy episodes behind the final score
    :param wind_grid: also score the final agent in each wind and turbulence
    :param pictures: also draw its policy and record a GIF
    """

    contender: Contender
    seed: int
    test_episodes: int = 100
    wind_grid: bool = False
    pictures: bool = False

    def place(self) -> Path:
        """Give the job's folder within an experiment's. Other settings or versions get another, and never meet."""
        identity = [self.contender.fingerprint(), self.test_episodes, self.wind_grid, versions()]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
        name = re.sub(r"[^A-Za-z0-9=+.-]+", "_", self.contender.label)[:60].lstrip(".")
        return Path("runs", f"{name}_{digest}", f"seed_{self.seed}")

    def is_done(self, out: Path) -> bool:
        result = out / self.place() / "result.json"
        return result.is_file() and (not self.pictures or json.loads(result.read_bytes())["pictures"])


def run_job(job: Job, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # What an interrupted attempt left.
    folder.mkdir(parents=True)
    _use_one_thread()
    seed = job.seed * SEED_SPACING
    if job.contender.kind in CLASSES:
        _load_kernels()
    started = time.perf_counter()
    agent, history, trainer = _train(job.contender, seed, folder)
    result = {
        "format_version": FORMAT_VERSION,
        "seed": job.seed,
        "trainer": trainer,
        "seconds": time.perf_counter() - started,
        "solved": history.solved,
        "final": summarize(play_episodes(agent, job.test_episodes, held_out_seed(seed, "test"))),
        "wind_grid": _wind_grid(job, agent, seed) if job.wind_grid else None,
        "pictures": job.pictures,
        "history": {name: getattr(history, name) for name in ("scores", "steps", "seconds")},
    }
    if job.pictures:
        _draw(agent, seed, folder, history.steps[-1] if history.steps else 0)
    write_json(folder / "result.json", result, indent=None)


@cache
def _use_one_thread() -> None:
    th.set_num_threads(1)
    threadpool_limits(1)


@cache
def _load_kernels() -> None:
    """Keep compiling out of the first job's time."""
    DQN("MlpPolicy", "CartPole-v1", buffer_size=32, learning_starts=0, seed=0, checkpoints=False).learn(8)


def _train(contender: Contender, seed: int, folder: Path) -> tuple[Agent, History, str]:
    if contender.kind not in CLASSES:
        return *train_in_loop(contender, seed, folder, EVALUATE_EVERY, EVALUATION_EPISODES), contender.kind
    solve, foreign = contender.callbacks()
    with closing(building.make_envs(contender.recipe, seed)) as env:
        model = building.make_model(contender.recipe, env, seed, "cpu")
        callbacks = [solve, Evaluations(EVALUATE_EVERY, EVALUATION_EPISODES), *foreign]
        train(model, contender.recipe, open_logger(folder), callbacks)
        save_model(model, folder / "model.zip")
        return agent_of(model), history_of(model), describe_trainer(model)


def _wind_grid(job: Job, agent: Agent, seed: int) -> list[list[float]] | None:
    setup = job.contender.recipe.env_setup()
    with setup.make_unwrapped() as env:
        if body_of(env) is None:
            return None

    def score(wind: float, turbulence: float) -> float:
        windy = setup.with_wind(wind_power=wind, turbulence_power=turbulence, random_strength=False)
        episodes = play_episodes(replace(agent, make_env=windy.make), GRID_EPISODES, held_out_seed(seed, "test", 1))
        return float(np.mean([episode.score for episode in episodes]))

    return [[score(wind, turbulence) for wind in WIND_POWERS] for turbulence in TURBULENCE_POWERS]


def _draw(agent: Agent, seed: int, folder: Path, step: int) -> None:
    from torch.utils.tensorboard import SummaryWriter

    pictures: dict[tuple[str, str], Any] = {}
    with agent.make_env(None) as env:
        if "rgb_array" in env.metadata.get("render_modes", ()):
            pictures["agent/episode", "after.gif"] = record_gif(agent, held_out_seed(seed, "picture"))[0]
    for name, figure in policy_figures(agent, held_out_seed(seed, "picture")).items():
        pictures[f"plots/{name}", f"{name}.png"] = png_of(figure, dpi=80)
    with SummaryWriter(str(folder)) as writer:
        for (tag, name), picture in pictures.items():
            write_bytes(folder / name, picture)
            add_picture(writer, tag, picture, step)
