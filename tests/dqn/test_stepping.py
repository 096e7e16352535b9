import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import torch as th
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv

from sb3_lander.dqn.stepping import LeanVecEnv, lean_steps
from tests.helpers import small_model, weights_of


class Reusing(gym.Wrapper):
    """Hands out the same array in its info now and then, as envs do."""

    def __init__(self, env):
        super().__init__(gym.wrappers.TimeLimit(env, 70))
        self.count = np.zeros(1)

    def step(self, action):
        *rest, info = self.env.step(action)
        self.count += 1
        return *rest, {**info, "count": self.count} if action == 0 else info


def played(env):
    env.reset()
    steps = [env.step(actions) for actions in np.random.default_rng(0).integers(4, size=(300, 3))]
    for info in (info for *_, infos in steps for info in infos):
        info.get("episode", {}).pop("t", None)
    return steps, env.buf_infos[0].keys(), env.reset_infos


def test_lean_steps_give_what_sb3s_give():
    theirs, ours = (make_vec_env("LunarLander-v2", 3, seed=0, wrapper_class=Reusing) for _ in range(2))
    with lean_steps(ours):
        assert type(ours) is LeanVecEnv
        np.testing.assert_equal(played(ours), played(theirs))
    assert type(ours) is DummyVecEnv


def test_a_users_vec_env_is_left_alone():
    class Own(DummyVecEnv):
        pass

    env = make_vec_env("LunarLander-v2", vec_env_cls=Own)
    with lean_steps(env):
        assert type(env) is Own


@pytest.mark.parametrize("convert", [list, pd.Series, th.from_numpy])
def test_an_env_may_give_anything_that_numpy_reads(convert):
    def trained(convert):
        env = gym.wrappers.TransformObservation(gym.make("LunarLander-v2", max_episode_steps=20), convert, None)
        return weights_of(small_model(env).learn(80))

    assert np.array_equal(trained(convert), trained(np.asarray))
