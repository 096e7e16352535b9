"""A model in training, seen as an agent to score and draw."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch as th
from stable_baselines3 import DQN

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.history import History
from sb3_lander.analysis.play import LOCKSTEP
from sb3_lander.dqn.envs import env_maker, stages_of
from sb3_lander.learners.architecture import why_not_compiled
from sb3_lander.learners.fast_learner import FastLearner


def agent_of(model: DQN) -> Agent:
    learner: Any = vars(model).get("_learner")
    is_compiled = isinstance(learner, FastLearner) and why_not_compiled(model.policy) is None

    def values(inputs: Any) -> np.ndarray:
        if is_compiled and inputs.ndim == 2 and len(inputs) <= LOCKSTEP:  # It keeps memory for each size of batch.
            return learner.values(inputs)
        model.policy.set_training_mode(False)
        with th.no_grad():
            return model.policy.q_net(model.policy.obs_to_tensor(inputs)[0]).cpu().numpy()

    assert model.env is not None
    normalizer = model.get_vec_normalize_env()
    in_reward_units = normalizer is None or not normalizer.norm_reward
    return Agent(values, env_maker(model.env), model.gamma if in_reward_units else None, stages_of(model.env))


def history_of(model: DQN) -> History:
    """Give the history that this model's callbacks share. It lives on the model as a dict, which SB3 saves as JSON."""
    history = History()
    history.__dict__ = vars(model).setdefault("training_history", vars(history))
    return history


@contextmanager
def unseen_by_training() -> Iterator[None]:
    """Put the global generators back afterwards, in case an env or a wrapper draws from them."""
    python_state, numpy_state, torch_state = random.getstate(), np.random.get_state(), th.get_rng_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        th.set_rng_state(torch_state)
