"""Wrappers that break jobs. They live apart so that a worker can import them."""

import os
import time
from pathlib import Path

import gymnasium as gym


class DiesOnSeed(gym.Wrapper):
    def __init__(self, env, seed):
        super().__init__(env)
        self.fatal = seed

    def reset(self, *, seed=None, options=None):
        if seed == self.fatal:
            os._exit(1)
        return self.env.reset(seed=seed, options=options)


class HangsOnce(gym.Wrapper):
    """If ``trigger`` exists, the first job to get 50 steps in renames it to its process id and waits to be killed."""

    def __init__(self, env, trigger):
        super().__init__(env)
        self.trigger, self.steps = Path(trigger), 0

    def step(self, action):
        self.steps += 1
        if self.steps == 50:
            try:
                self.trigger.rename(self.trigger.with_name(f"{os.getpid()}.pid"))
                time.sleep(600)
            except FileNotFoundError:
                pass
        return self.env.step(action)
