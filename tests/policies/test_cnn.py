import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack

from sb3_lander import DQN
from sb3_lander.analysis.model_files import open_model
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import InputError
from sb3_lander.policies import NatureCnnPolicy, SmallCnnPolicy
from sb3_lander.policies.cnn import FrameEncoder
from sb3_lander.replay import FrameReplay
from tests.helpers import weights_of

PIXELS = "LunarLanderPixels-v0"
QUICK = dict(buffer_size=200, learning_starts=16, batch_size=4, seed=0)
STACKS = np.random.default_rng(0).integers(256, size=(3, 4, 84, 84), dtype=np.uint8)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not th.cuda.is_available(), reason="needs a GPU"))]


def values_of(model):
    with th.no_grad():
        return model.q_net(th.as_tensor(STACKS, device=model.device)).cpu().numpy()


def test_the_nature_network_is_sb3s():
    theirs, ours = (sb3.DQN(policy, PIXELS, **QUICK) for policy in ("CnnPolicy", NatureCnnPolicy))
    th.nn.utils.vector_to_parameters(th.from_numpy(weights_of(theirs.q_net)), ours.q_net.parameters())
    assert len(weights_of(ours)) == len(weights_of(theirs))
    assert values_of(ours) == pytest.approx(values_of(theirs), abs=1e-6)


def test_motion_gain_equals_differencing_the_frames():
    encoder = FrameEncoder(gym.spaces.Box(0, 255, (4, 84, 84), np.uint8), [(5, 8, 4), (3, 4, 2)], motion_gain=3)
    frames = th.from_numpy(STACKS) / 255
    differenced = th.cat([3 * (frames[:, 3:] - frames[:, :3]), frames[:, 3:]], dim=1)
    assert th.allclose(encoder(th.from_numpy(STACKS)), encoder.cnn(differenced).flatten(1), atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("cls", "policy", "network", "settings"),
    [
        (sb3.DQN, "CnnPolicy", {}, {}),
        (sb3.DQN, SmallCnnPolicy, dict(dueling=True, motion_gain=2), dict(replay_buffer_class=FrameReplay)),
        (sb3.DQN, NatureCnnPolicy, {}, dict(n_steps=3)),
        (DQN, "CnnPolicy", {}, {}),
        (DQN, "NatureCnnPolicy", dict(dueling=True), dict(double_q=True, n_steps=3, prioritized=True)),
        (DQN, "SmallCnnPolicy", dict(layer_norm=True, convolutions=[[4, 6, 6]]), dict(double_q="twin", mirror=True)),
    ],
)
def test_cnns_train_and_come_back_from_a_file(cls, policy, network, settings, device):
    model = cls(policy, PIXELS, policy_kwargs=network, device=device, **QUICK, **settings)
    before = values_of(model)
    model.learn(40).save("model.zip")
    expected = values_of(model)
    assert not np.allclose(before, expected)
    assert np.array_equal(values_of(cls.load("model.zip", device=device)), expected)
    assert open_model("model.zip").on(EnvSetup(PIXELS)).values(STACKS) == pytest.approx(expected, abs=1e-3)
    model.policy.save("policy.pth")
    assert np.array_equal(weights_of(type(model.policy).load("policy.pth", "cpu")), weights_of(model.policy.cpu()))


class WhichWay(gym.Env):
    """A bar moves one step left or right, on a ring. The reward is for naming the way, which no one frame shows."""

    observation_space = gym.spaces.Box(0, 255, (20, 20, 1), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def _frame(self):
        frame = np.zeros((20, 20, 1), np.uint8)
        frame[:, self.column % 20] = 255
        return frame

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.column, self.way, self.time = self.np_random.integers(20), self.np_random.integers(2), 0
        return self._frame(), {}

    def step(self, action):
        reward = float(action == self.way and self.time > 0)
        self.column, self.time = self.column + 2 * self.way - 1, self.time + 1
        return self._frame(), reward, self.time == 5, False, {}


@pytest.mark.parametrize(("frames", "lowest", "highest"), [(4, 3.9, 4), (1, 1.4, 2.6)])
def test_dqn_learns_from_reward_alone_what_only_a_stack_shows(frames, lowest, highest):
    env = VecFrameStack(make_vec_env(WhichWay, 8, seed=0), frames)
    network = dict(convolutions=[[8, 4, 2], [8, 3, 2]], net_arch=[32])
    settings = dict(learning_rate=2e-3, gamma=0.5, train_freq=1, tau_per_update=0.1, exploration_fraction=0.5)
    model = DQN("SmallCnnPolicy", env, buffer_size=5000, policy_kwargs=network, seed=0, **settings).learn(3000)
    assert lowest <= evaluate_policy(model, env, 200)[0] <= highest


def test_refusals_name_the_cause():
    with pytest.raises(InputError, match="needs images"):
        DQN("SmallCnnPolicy", "LunarLander-v2")
    with pytest.raises(InputError, match="do not fit"):
        DQN("NatureCnnPolicy", WhichWay(), buffer_size=100)
    with pytest.raises(InputError, match=r"needs 7,1\d\d\.\d GB"):
        DQN("SmallCnnPolicy", PIXELS, buffer_size=10**9)


@pytest.mark.parametrize(
    ("policy", "network", "cause"),
    [
        ("CnnPolicy", dict(net_arch=[512]), "cannot be rebuilt"),
        ("CnnPolicy", dict(normalize_images=False), "cannot be rebuilt"),
        (SmallCnnPolicy, dict(convolutions=[[1000, 1, 1], [1, 1, 84]]), "7,056,000 outputs"),
    ],
)
def test_a_file_is_refused_rather_than_rebuilt_wrongly_or_at_any_cost(policy, network, cause):
    sb3.DQN(policy, PIXELS, policy_kwargs=network, **QUICK).save("model.zip")
    with pytest.raises(InputError, match=cause):
        open_model("model.zip")
