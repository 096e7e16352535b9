"""
Env steps per second of stock SB3, SBX and our DQN on the same work, and our distance from the floor.

Each contender runs in a process of its own for each thread setting, and the rounds alternate between them.
"""

import argparse
import statistics
import time
from contextlib import nullcontext
from importlib.util import find_spec
from typing import Any, NamedTuple

from machine import THREAD_SETTINGS, blas_flops_per_second, mlp_products, spread, update_flops, worker


class Work(NamedTuple):
    layers: tuple[int, int]
    batch: int
    envs: int
    train_freq: int
    gradient_steps: int

    def updates_per_step(self) -> float:
        return self.gradient_steps / (self.train_freq * self.envs)

    def flops_per_step(self) -> float:
        return update_flops(mlp_products(8, *self.layers, 4), self.batch) * self.updates_per_step()

    def __str__(self) -> str:
        network = "×".join(map(str, self.layers))
        return f"{network}, batch {self.batch}, {self.envs} env, {self.updates_per_step():g} updates a step"


PEERS_WORK = (
    Work((256, 256), 128, 1, 4, 4),
    Work((256, 256), 128, 8, 1, 4),
    Work((64, 64), 128, 4, 1, 2),
    Work((150, 120), 64, 1, 4, 1),
)
SIZES_WORK = tuple(Work((width, width), batch, 1, 4, 1) for width in (16, 128, 512, 1024) for batch in (16, 128, 1024))


def make_env(work: Work) -> Any:
    from stable_baselines3.common.env_util import make_vec_env

    return make_vec_env("LunarLander-v3", work.envs, seed=0, env_kwargs={"render_mode": None})


def time_stepping(work: Work, actions: list[Any], lean: bool) -> float:
    from sb3_lander.dqn.stepping import lean_steps

    env = make_env(work)
    env.reset()
    with lean_steps(env) if lean else nullcontext():
        started = time.perf_counter()
        for each in actions:
            env.step(each)
        return (time.perf_counter() - started) / (len(actions) * work.envs)


def time_learning(name: str, work: Work, seconds: float) -> list[float]:
    """Give the microseconds for each env step of ``learn()``. For ours, add the floor and the lean floor."""
    cls = __import__({"ours": "sb3_lander", "stock": "stable_baselines3", "sbx": "sbx"}[name]).DQN
    # SBX makes both layers as wide as the first, so it gets the same number of weights in a square.
    layers = [round((work.layers[0] * work.layers[1]) ** 0.5)] * 2 if name == "sbx" else list(work.layers)
    settings = dict(batch_size=work.batch, train_freq=work.train_freq, gradient_steps=work.gradient_steps, seed=0)
    settings |= dict(learning_starts=0, target_update_interval=250, buffer_size=500_000)
    exploration = dict(exploration_fraction=1e-6, exploration_final_eps=0.1)
    model = cls(
        "MlpPolicy", make_env(work), policy_kwargs={"net_arch": layers}, device="cpu", **settings, **exploration
    )

    def timed(steps: int) -> float:
        started, before = time.perf_counter(), model.num_timesteps
        model.learn(steps, reset_num_timesteps=False)
        return (time.perf_counter() - started) / (model.num_timesteps - before)

    timed(64)  # Compiles.
    steps = 64
    for length in (seconds / 10, seconds):  # In 64 steps alone, the start of `learn` would hide a fast step's cost.
        steps = min(max(round(length / timed(steps)), 32), 400_000)
    times = [timed(steps)]
    if name == "ours":
        actions = list(model.replay_buffer.actions[: model.replay_buffer.pos, :, 0])
        arithmetic = work.flops_per_step() / blas_flops_per_second()
        times += [time_stepping(work, actions, lean) + arithmetic for lean in (False, True)]
    return [1e6 * each for each in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", action="store_true", help="a range of sizes against stock SB3 alone")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2.0, help="length of one timing")
    options = parser.parse_args()
    peers = ["stock"] if options.sizes else ["stock", "sbx"]
    if "sbx" in peers and not find_spec("sbx"):
        parser.error('SBX is missing. Run: pip install ".[benchmark]"')
    settings = THREAD_SETTINGS
    workers = {(name, threads): worker(threads) for name in ("ours", *peers) for threads in settings}
    rates = {threads: workers["ours", threads].submit(blas_flops_per_second).result() / 1e6 for threads in settings}
    print("BLAS:", ", ".join(f"{rate / 1e3:.0f} GFLOPS on {threads}" for threads, rate in rates.items()), "threads")
    against = " | ".join(f"Against {peer}" for peer in peers)
    print(f"| Work | Ours, µs a step (threads) | {against} | Floor, µs | Over floor | Over lean floor |")
    for work in SIZES_WORK if options.sizes else PEERS_WORK:
        rounds = [
            {
                key: process.submit(time_learning, key[0], work, options.seconds).result()
                for key, process in workers.items()
            }
            for _ in range(options.rounds)
        ]
        typical = {key: statistics.median(each[key][0] for each in rounds) for key in workers}
        best = {name: min((key for key in workers if key[0] == name), key=typical.__getitem__) for name, _ in workers}
        ours = best["ours"]
        cells = [str(work), f"{typical[ours]:.0f} ({ours[1]})"]
        cells += [spread([each[best[peer]][0] / each[ours][0] for each in rounds]) for peer in peers]
        cells += [f"{statistics.median(each[ours][1] for each in rounds):.0f}"]
        cells += [spread([each[ours][0] / each[ours][floor] for each in rounds]) for floor in (1, 2)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
