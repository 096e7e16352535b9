import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th

from sb3_lander.policies import DuelingPolicy, MlpPolicy
from sb3_lander.policies.layers import DuelingHead
from tests.helpers import python, small_model, weights_of


def test_dueling_head_by_hand():
    assert DuelingHead()(th.tensor([[10.0, 1, 2, 6]])).tolist() == [[8, 9, 13]]


def test_our_mlp_trains_to_the_same_weights_as_sb3s_in_stock_dqn():
    first, second = (weights_of(small_model(cls=sb3.DQN, policy=each).learn(150)) for each in ("MlpPolicy", MlpPolicy))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("policy", [MlpPolicy, DuelingPolicy])
def test_options_train_save_and_load_in_stock_dqn(policy):
    options = dict(net_arch=[8, 7, 6], layer_norm=True, input_scale=[2] * 8, value_scale=10)
    model = small_model(cls=sb3.DQN, policy=policy, policy_kwargs=options)
    before = weights_of(model)
    model.learn(150).save("model")
    model.policy.save("policy.pt")
    states = th.randn(5, 8)
    assert not np.array_equal(before, weights_of(model))
    assert th.equal(sb3.DQN.load("model").q_net(states), model.q_net(states))
    assert th.equal(policy.load("policy.pt").q_net(states), model.q_net(states))


def test_training_on_the_torch_learner_never_loads_torchs_compiler():
    code = "import sys, sb3_lander; sb3_lander.DQN('MlpPolicy', 'CartPole-v1', learner='torch').learn(120); "
    assert python("-c", code + "print('torch._dynamo' in sys.modules)").stdout.strip() == "False"
