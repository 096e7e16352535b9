import pickle

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

from sb3_lander.envs.layouts import LANDER
from sb3_lander.replay import FrameReplay, PrioritizedFrameReplay, PrioritizedReplay, Replay
from sb3_lander.replay.reflections import Reflections

SIDE = 6


class Noise(gym.Env):
    """Random frames, some repeated, in episodes that end or time out at random."""

    action_space = gym.spaces.Discrete(4)

    def __init__(self, shape):
        self.observation_space = gym.spaces.Box(0, 255, shape, np.uint8)

    def _frame(self):
        return self.np_random.integers(
            self.np_random.choice([1, 256], p=[0.1, 0.9]), size=self.observation_space.shape, dtype=np.uint8
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._frame(), {}

    def step(self, action):
        return self._frame(), self.np_random.normal(), *(self.np_random.random(2) < 0.08), {}


def fill(buffers, env, steps, rng):
    stacks = env.reset()
    for _ in range(steps):
        actions = rng.integers(4, size=env.num_envs)
        following, rewards, dones, infos = env.step(actions)
        last = np.array([info.get("terminal_observation", each) for info, each in zip(infos, following, strict=True)])
        for buffer in buffers:
            shape = (env.num_envs, *buffer.obs_shape)
            buffer.add(stacks.reshape(shape), last.reshape(shape), actions, rewards, dones, infos)
        stacks = following


def stacked(padding, n_envs, seed):
    if padding == "zeros":
        env = VecFrameStack(DummyVecEnv([lambda: Noise((1, SIDE, SIDE))] * n_envs), 4, "first")
    else:
        env = DummyVecEnv([lambda: gym.wrappers.FrameStackObservation(Noise((SIDE, SIDE)), 4)] * n_envs)
    env.seed(seed)
    return env


@pytest.mark.parametrize(("cls", "plain_cls"), [(FrameReplay, Replay), (PrioritizedFrameReplay, PrioritizedReplay)])
@pytest.mark.parametrize("padding", ["zeros", "first frame"])
@pytest.mark.parametrize("seed", range(8))
def test_shared_frames_equal_whole_stacks(cls, plain_cls, padding, seed):
    rng = np.random.default_rng(seed)
    rows, n_envs, steps, n_steps = rng.integers(1, [30, 4, 90, 6]).tolist()
    env = stacked(padding, n_envs, seed)
    flat = gym.spaces.flatten_space(env.observation_space)
    ours, sb3s, plain = buffers = [
        kind(rows * n_envs, space, env.action_space, "cpu", n_envs)
        for kind, space in ((cls, env.observation_space), (ReplayBuffer, env.observation_space), (plain_cls, flat))
    ]
    fill(buffers, env, steps, rng)
    ours = pickle.loads(pickle.dumps(ours))
    drawn = [each.draw(np.random.default_rng(1), (2, 60), gamma=0.9, n_steps=n_steps) for each in (ours, plain)]
    for field, expected in zip(*drawn, strict=True):
        assert np.array_equal(field.reshape(expected.shape), expected)
    samples = []
    for buffer in (ours, sb3s):
        np.random.seed(seed)
        samples.append(buffer.sample(100)[:5])
    assert all(field.equal(expected) for field, expected in zip(*samples, strict=True))


def test_each_frame_is_held_once_and_let_go_when_overwritten():
    env = DummyVecEnv([lambda: gym.make("LunarLanderPixels-v0")] * 2)
    env.seed(0)
    buffer = FrameReplay(400, env.observation_space, env.action_space, "cpu", 2)
    fill([buffer], env, 700, np.random.default_rng(0))
    assert 400 < len(pickle.dumps(buffer)) / 84**2 < 450  # Whole stacks would make it 3,200.


def test_mirrored_frames_by_numpy():
    stacks = np.random.default_rng(0).integers(256, size=(2, 5, 4, 7, 9), dtype=np.uint8)
    expected = stacks.copy()
    expected[:, 1::2] = stacks[:, 1::2, ..., ::-1]
    Reflections(LANDER).of_observations(stacks)
    assert np.array_equal(stacks, expected)
