"""The other landers: the cost of a step, CNN training against stock SB3, and the memory of pixel replay."""

import argparse
import statistics
import time
from typing import Any

import psutil
from machine import THREAD_SETTINGS, seconds_a_step, spread, worker

PIXELS = "LunarLanderPixels-v0"
ROUNDS = 3


def rendered_lander() -> Any:
    import gymnasium as gym
    from gymnasium import wrappers

    env: Any = wrappers.AddRenderObservation(gym.make("LunarLander-v3", render_mode="rgb_array"))
    return wrappers.FrameStackObservation(wrappers.ResizeObservation(wrappers.GrayscaleObservation(env), (84, 84)), 4)


def steps() -> None:
    import gymnasium as gym

    import sb3_lander  # noqa: F401

    both: Any = dict(enable_wind=True, enable_fuel=True)
    pairs = {
        "pixels, against render, grey, resize and stack": (gym.make(PIXELS), rendered_lander()),
        "fuel, against 2D": (gym.make("LunarLanderFuel-v0"), gym.make("LunarLander-v3")),
        "3D, against 2D": (gym.make("LunarLander3D-v0"), gym.make("LunarLander-v3")),
        "3D with wind and fuel, against 2D": (gym.make("LunarLander3D-v0", **both), gym.make("LunarLander-v3")),
    }
    for name, envs in pairs.items():
        rounds = [[seconds_a_step(env, 1000 if "pixels" in name else 5000) for env in envs] for _ in range(ROUNDS)]
        ours, theirs = (1e6 * statistics.median(each) for each in zip(*rounds, strict=True))
        print(f"{name}: {ours:.0f} and {theirs:.0f} µs, {spread([b / a for a, b in rounds])} as fast")


def seconds_to_learn(ours: bool, policy: str) -> float:
    """SB3's defaults: one env, and a batch of 32 for every 4 steps."""
    import stable_baselines3 as sb3
    from torch import nn

    settings: Any = dict(buffer_size=5000, learning_starts=0, exploration_fraction=1e-6, device="cpu", seed=0)
    if ours:
        from sb3_lander import DQN

        model: Any = DQN(policy, PIXELS, **settings)
    else:

        class SmallCnn(sb3.common.torch_layers.NatureCNN):
            def __init__(self, space: Any):
                super().__init__(space, 256)
                layers = nn.Conv2d(4, 16, 8, 4), nn.ReLU(), nn.Conv2d(16, 32, 4, 2), nn.ReLU(), nn.Flatten()
                self.cnn, self.linear = nn.Sequential(*layers), nn.Sequential(nn.Linear(2592, 256), nn.ReLU())

        small = dict(features_extractor_class=SmallCnn, net_arch=[]) if policy == "SmallCnnPolicy" else {}
        model = sb3.DQN("CnnPolicy", rendered_lander(), policy_kwargs=small, **settings)
    model.learn(40)
    started = time.perf_counter()
    model.learn(240, reset_num_timesteps=False)
    return (time.perf_counter() - started) / 240


def training() -> None:
    workers = {(ours, threads): worker(threads) for ours in (True, False) for threads in THREAD_SETTINGS}
    for policy in ("SmallCnnPolicy", "NatureCnnPolicy"):
        times: dict[tuple[bool, int], list[float]] = {key: [] for key in workers}
        for key in list(workers) * ROUNDS:
            times[key].append(workers[key].submit(seconds_to_learn, key[0], policy).result())
        ours, stock = (
            min((times[side, threads] for threads in THREAD_SETTINGS), key=statistics.median) for side in (True, False)
        )
        each = f"ours {1e3 * statistics.median(ours):.1f} ms a step, stock {1e3 * statistics.median(stock):.1f}"
        print(f"{policy}: {each}, {spread([b / a for a, b in zip(ours, stock, strict=True)])} as fast")


def memory() -> None:
    from stable_baselines3.common.env_util import make_vec_env

    from sb3_lander import DQN

    model = DQN(
        "SmallCnnPolicy", make_vec_env(PIXELS, 4), buffer_size=100_000, learning_starts=10**9, checkpoints=False
    )
    model.learn(8)  # Loads what any run needs.
    before = psutil.Process().memory_info().rss
    for label in ("full", "overwritten by half"):
        model.learn(100_000 if label == "full" else 50_000, reset_num_timesteps=False)
        print(f"100,000 transitions, {label}: {(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, training, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()
