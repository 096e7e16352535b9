"""
Every feature through each interface, on a small input and a ten times larger one, against what its work needs.

The need is the start-up of the libraries that the command cannot do without, its env steps at the cost of random play
in a bare VecEnv, and its updates' arithmetic at this machine's BLAS rate. Everything runs on one core.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from machine import blas_flops_per_second, mlp_products, seconds_a_step, update_flops, worker

LANDER, PIXELS = "LunarLander-v2", "LunarLanderPixels-v0"
SMALL_CNN = [400 * 16 * 256, 81 * 32 * 256, 2592 * 256, 256 * 4]
COMPARE = str(Path(__file__).resolve().parents[1] / "scripts" / "compare.py")
Timing = tuple[float, float]  # Seconds taken, and seconds needed.


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def python(*arguments: Any) -> tuple[float, bytes]:
    return timed(lambda: subprocess.check_output([sys.executable, *map(str, arguments)]))


@cache
def start_up(module: str) -> float:
    return min(python("-c", f"import {module}")[0] for _ in range(2))


@cache
def step_cost(env_id: str, render: bool = False, n_envs: int = 4) -> float:
    import gymnasium as gym
    from stable_baselines3.common.env_util import make_vec_env

    import sb3_lander  # noqa: F401

    if render:
        return seconds_a_step(gym.make(env_id, render_mode="rgb_array_list"), 200)
    env = make_vec_env(env_id, n_envs, seed=0, env_kwargs={"render_mode": None})
    env.reset()
    actions = [[env.action_space.sample() for _ in range(n_envs)] for _ in range(4096 // n_envs)]
    return timed(lambda: [env.step(each) for each in actions])[0] / 4096  # type: ignore[arg-type]


blas_rate = cache(blas_flops_per_second)


def training_need(env_id: str, steps: int, products: list[int], samples_a_step: float, n_envs: int = 4) -> float:
    flops = update_flops(products, 1) * samples_a_step + 2 * sum(products)
    return steps * (step_cost(env_id, False, n_envs) + flops / blas_rate())


def zoo_train(env_id: str, products: list[int], samples_a_step: float, steps: int, *params: str) -> Timing:
    command = ["-m", "rl_zoo3.train", "--algo", "dqn", "--env", env_id, "--seed", 7, "-n", steps, "--eval-freq", -1]
    seconds = python(*command, "-params", "callback:[]", "learning_starts:0", *params)[0]
    return seconds, start_up("rl_zoo3.train") + training_need(env_id, steps, products, samples_a_step)


def api(env_id: str, layers: list[int], n_envs: int, steps: int, filled: int = 0, **settings: Any) -> Timing:
    """A batch of 64 for every 4 env steps."""
    from stable_baselines3.common.env_util import make_vec_env

    from sb3_lander import DQN

    rhythm: Any = dict(train_freq=max(4 // n_envs, 1), gradient_steps=max(n_envs // 4, 1), learning_starts=0)
    env = make_vec_env(env_id, n_envs, seed=0)
    model: Any = DQN("MlpPolicy", env, batch_size=64, policy_kwargs={"net_arch": layers}, seed=0, **rhythm, **settings)
    model.learn(256)
    buffer = model.replay_buffer
    for row in range(filled // n_envs):
        stored = (each[row % 4] for each in (buffer.observations, buffer.next_observations, buffer.actions))
        buffer.add(*stored, buffer.rewards[row % 4], buffer.dones[row % 4], [{}] * n_envs)
    products = mlp_products(model.observation_space.shape[0], *layers, model.action_space.n)
    return timed(lambda: model.learn(steps, reset_num_timesteps=False))[0], training_need(
        env_id, steps, products, 16, n_envs
    )


def inside_stock(steps: int) -> Timing:
    """The need is stock SB3 by itself, and the frames of two GIFs."""
    import gymnasium as gym
    from PIL import Image
    from stable_baselines3 import DQN

    from sb3_lander.callbacks import GifRecorder, PolicyPlots, SolveThreshold
    from sb3_lander.policies import DuelingPolicy

    folder = Path(f"stock_{steps}")
    callbacks: Any = [SolveThreshold(folder=folder, verbose=0), GifRecorder(folder=folder), PolicyPlots(folder=folder)]
    alone = timed(lambda: DQN("MlpPolicy", gym.make(LANDER), seed=0).learn(steps))[0]
    seconds = timed(lambda: DQN(DuelingPolicy, gym.make(LANDER), seed=0).learn(steps, callbacks))[0]
    frames = sum(getattr(Image.open(gif), "n_frames", 1) for gif in folder.glob("*.gif"))
    return seconds, alone + frames * step_cost(LANDER, render=True)


def evaluate(name: str, products: list[int], episodes: int) -> Timing:
    seconds, output = python("-m", "sb3_lander", "evaluate", name, "--episodes", episodes, "--json")
    result = json.loads(output)
    return seconds, start_up("torch") + training_need(result["env"], episodes * result["mean_length"], products, 0)


def record(name: str, env_id: str) -> Timing:
    from PIL import Image

    seconds = python("-m", "sb3_lander", "record", name, "--out", "episode.gif")[0]
    return seconds, start_up("torch") + getattr(Image.open("episode.gif"), "n_frames", 1) * step_cost(env_id, True)


def many_runs(command: list[str], n_groups: int, runs: int) -> Timing:
    """The need is two start-ups, as jobs run in a process of their own, and the runs' steps and scoring."""
    from sb3_lander.experiments.jobs import GRID_EPISODES

    out = tempfile.mkdtemp(dir=".")
    sizes = ["--seeds", runs // n_groups, "--timesteps", 2000, "--episodes", 2, "--jobs", 1, "--out", out]
    seconds = python(*command, *sizes, "--config", "dqn")[0]
    groups = json.loads(Path(out, "results.json").read_text())["groups"]
    finished = [run for group in groups for run in group["runs"]]
    episodes = [2 + GRID_EPISODES * sum(map(len, run["wind_grid"] or [])) for run in finished]
    scoring = sum(n * run["final"]["mean_length"] for n, run in zip(episodes, finished, strict=True)) * step_cost(
        LANDER
    )
    need = runs * training_need(LANDER, 2000, mlp_products(8, 64, 64, 4), 64 * 0.7) + scoring
    return seconds, 2 * start_up("stable_baselines3") + need


def report(runs: int) -> Timing:
    """The second time, every job is found done. The need is start-up alone."""
    command = ["-m", "sb3_lander", "sweep", "--param", "gamma=0.9,0.99", "--timesteps", 200, "--episodes", 1]
    command += ["--seeds", runs // 2, "--jobs", 1, "--out", "report"]
    python(*command)
    return python(*command)[0], start_up("stable_baselines3, scipy.stats, matplotlib.figure")


def distill(steps: int) -> Timing:
    seconds = python("-m", "sb3_lander", "distill", "calm", "--timesteps", steps)[0]
    return seconds, start_up("stable_baselines3") + training_need(PIXELS, steps, SMALL_CNN, 2)


def enjoy(steps: int) -> Timing:
    """The need is SB3's own loading and ``predict``."""
    from stable_baselines3 import DQN

    zoo_train(LANDER, [1], 0, 1)
    model: Any = DQN("MlpPolicy", LANDER)
    predict = timed(lambda: [model.predict(model.observation_space.low, deterministic=True) for _ in range(1000)])[0]
    seconds = python("-m", "rl_zoo3.enjoy", "--algo", "dqn", "--env", LANDER, "-f", "logs", "-n", steps, "--no-render")[
        0
    ]
    return seconds, start_up("rl_zoo3.enjoy") + steps * (predict / 1000 + step_cost(LANDER))


def fixed(need: str, *arguments: str) -> Timing:
    return python("-m", "sb3_lander", *arguments)[0], start_up(need)


_LANDER_NET = mlp_products(8, 64, 64, 4)
_NET_3D = mlp_products(15, 128, 128, 8)
_SWEEP = ["-m", "sb3_lander", "sweep", "--param", "gamma=0.9,0.99"]
# Each row's name, the unit of its size, the small size, and what times a size.
ROWS: list[tuple[str, str, int, Callable[[int], Timing]]] = [
    ("zoo `train`", "steps", 5000, partial(zoo_train, LANDER, _LANDER_NET, 64)),
    ("zoo `train`, fuel", "steps", 5000, partial(zoo_train, "LunarLanderFuel-v0", mlp_products(9, 64, 64, 4), 64)),
    ("zoo `train`, 3D", "steps", 5000, partial(zoo_train, "LunarLander3D-v0", _NET_3D, 32)),
    ("zoo `train`, pixels", "steps", 400, partial(zoo_train, PIXELS, SMALL_CNN, 4)),
    ("zoo `enjoy`", "steps", 1000, enjoy),
    ("`DQN`, 1 env, 48×48", "steps", 2000, partial(api, LANDER, [48, 48], 1)),
    ("`DQN`, 64 envs, 48×48", "steps", 2048, partial(api, LANDER, [48, 48], 64)),
    ("`DQN`, 4 envs, 400×300×200", "steps", 1000, partial(api, LANDER, [400, 300, 200], 4)),
    ("`DQN`, 4 envs, CartPole", "steps", 2000, partial(api, "CartPole-v1", [48, 48], 4)),
    ("`DQN`, 4 envs, Acrobot", "steps", 2000, partial(api, "Acrobot-v1", [48, 48], 4)),
    (
        "`DQN`, 16 envs, prioritized",
        "stored",
        100_000,
        lambda n: api(LANDER, [48, 48], 16, 16_000, n, prioritized=True),
    ),
    ("stock SB3 with our policy and callbacks", "steps", 1000, inside_stock),
    ("`evaluate calm`", "episodes", 100, partial(evaluate, "calm", mlp_products(8, 128, 128, 4))),
    ("`evaluate 3d`", "episodes", 100, partial(evaluate, "3d", _NET_3D)),
    ("`evaluate pixels`", "episodes", 10, partial(evaluate, "pixels", SMALL_CNN)),
    ("`distill`", "steps", 800, distill),
    ("`sweep`", "runs", 4, partial(many_runs, _SWEEP, 2)),
    ("`scripts/compare.py`", "runs", 1, partial(many_runs, [COMPARE, "--agents", "fast"], 1)),
    ("a report", "runs", 10, report),
    ("`record calm`", "", 0, lambda _: record("calm", LANDER)),
    ("`record 3d`", "", 0, lambda _: record("3d", "LunarLander3D-v0")),
    ("`plot calm`", "", 0, lambda _: fixed("torch, matplotlib.figure", "plot", "calm")),
    ("`--help`", "", 0, lambda _: fixed("gymnasium", "--help")),
]


def print_table(word: str) -> None:
    print("| Feature | Small input | Seconds | Over need | Ten times the input, seconds | Over need |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, unit, size, measure in (row for row in ROWS if word in row[0]):
            timings = [measure(size), *([measure(10 * size)] if size else [])]
            cells = [cell for taken, needed in timings for cell in (f"{taken:.2f}", f"{taken / needed:.1f}×")]
            print("|", " | ".join([name, f"{size:,} {unit}" if size else "", *cells, "", ""][:6]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="WORD", help="the rows with this in their name")
    worker(1).submit(print_table, parser.parse_args().only).result()
