"""Small models, envs and processes that several test files use."""

import os
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import torch as th
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sb3_lander

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
CHILD_ENV = {**os.environ, "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
TRAIN = ["--algo", "dqn", "--env", "LunarLander-v2", "--seed", "1"]
TINY = dict(policy="MlpPolicy", n_timesteps=600, learning_starts=50, buffer_size=5000, callback=[])


def small_model(env="LunarLander-v2", cls=None, policy="MlpPolicy", **changes):
    settings = dict(buffer_size=5000, learning_starts=50, seed=0, policy_kwargs=dict(net_arch=[16, 16]))
    return (cls or sb3_lander.DQN)(policy, env, **{**settings, **changes})


def weights_of(module):
    module = getattr(module, "policy", module)
    return th.nn.utils.parameters_to_vector(module.parameters()).detach().numpy().copy()


def write_config(name="config.yml", env_id="LunarLander-v2", **changes):
    Path(name).write_text(yaml.safe_dump({env_id: {**TINY, **changes}}))
    return name


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=CHILD_ENV, timeout=300, **options)


def zoo(module, *arguments):
    """Run one of the zoo's real scripts in this process, which saves seconds of imports."""
    with mock.patch.object(sys, "argv", [module, *map(str, arguments)]):
        return runpy.run_module(f"rl_zoo3.{module}", run_name="__main__")


def events_in(folder):
    return EventAccumulator(str(folder), size_guidance={"scalars": 0, "images": 0}).Reload()


class Scripted(gym.Env):
    """Episodes of five steps, whose scores come from a list. Every copy pays ``copy_score`` instead."""

    observation_space = gym.spaces.Box(-1, 1, (2,))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, scores=(0,), copy_score=0, seeds=None):
        self.scores, self.copy_score, self.seeds = scores, copy_score, [] if seeds is None else seeds
        self.episode = -1

    def __deepcopy__(self, memo):
        return Scripted([self.copy_score], seeds=self.seeds)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seeds.append(seed)
        self.episode, self.time = self.episode + 1, 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.time += 1
        score = self.scores[min(self.episode, len(self.scores) - 1)]
        return np.zeros(2, np.float32), score / 5, self.time == 5, False, {}


class Spoiled(gym.Wrapper):
    """Gives a NaN at one step."""

    def __init__(self, env, what="reward", at=120):
        super().__init__(env)
        self.what, self.left = what, at

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        self.left -= 1
        if self.left:
            return observation, reward, *rest
        return (observation, np.nan, *rest) if self.what == "reward" else (observation * np.nan, reward, *rest)
