"""The compiled learner against the torch one, which is the specification."""

import gymnasium as gym
import numpy as np
import pytest
import torch as th

from sb3_lander.dqn.live_agent import agent_of
from sb3_lander.learners.fast_learner import FastLearner
from sb3_lander.learners.learner import UpdateRule
from sb3_lander.learners.threads import lanes_for
from sb3_lander.learners.torch_learner import TorchLearner, td_targets
from sb3_lander.policies import DuelingPolicy, MlpPolicy
from sb3_lander.policies.twin import members_of
from sb3_lander.replay import Batches
from tests.helpers import small_model, weights_of

RULE = UpdateRule(double_q=False, huber=True, max_grad_norm=np.inf, tau=0.0)
OPTIONS = {
    "plain": {},
    "mse": dict(huber=False),
    "double": dict(double_q=True),
    "clipped": dict(max_grad_norm=0.05),
    "soft": dict(tau=0.1),
    "advantage": dict(advantage_learning=0.8),
    "dueling": dict(policy=DuelingPolicy),
    "tanh": dict(activation_fn=th.nn.Tanh),
    "layer_norm": dict(layer_norm=True),
    "scaled": dict(input_scale=[1, 2, 3, 4, 1, 2, 3, 4], value_scale=5),
    "linear": dict(net_arch=[]),
    "deep": dict(net_arch=[33, 7, 20, 5]),
    "adam": dict(optimizer_kwargs=dict(betas=(0.5, 0.9), eps=1e-3)),
    "adamw": dict(optimizer_class=th.optim.AdamW, optimizer_kwargs=dict(weight_decay=0.5)),
    "twin": dict(twin=True, double_q=True, tau=0.2),
    "weighted": dict(weighted=True),
    "one_sample": dict(batch_size=1, layer_norm=True),
    "halved": dict(net_arch=[250, 201], batch_size=128, layer_norm=True, max_grad_norm=0.5, tau=0.1, weighted=True),
    "ragged_tiles": dict(net_arch=[45, 37], batch_size=41),
    "all": dict(
        policy=DuelingPolicy, layer_norm=True, activation_fn=th.nn.Tanh, value_scale=3, weighted=True,
        huber=False, double_q=True, max_grad_norm=1.0, tau=0.05, advantage_learning=0.5,
    ),
}  # fmt: skip


def build(options, learner, n_batches, dtype=np.float32):
    options = {"net_arch": [24, 16], **options}
    rule = RULE._replace(**{key: options.pop(key) for key in RULE._fields if key in options})
    shape, weighted = (n_batches, options.pop("batch_size", 32)), options.pop("weighted", False)
    th.manual_seed(0)
    policy = options.pop("policy", MlpPolicy)(
        gym.spaces.Box(-9, 9, (8,)), gym.spaces.Discrete(4), lambda _: 1e-3, **options
    )
    for weight in policy.q_net_target.parameters():
        weight.data += 0.1 * th.randn_like(weight)
    if dtype == np.float64:
        policy.double()
        for network in (*members_of(policy.q_net), *members_of(policy.q_net_target)):
            network.extract_features = lambda observations, _: observations
    rng = np.random.default_rng(0)
    now, later = rng.normal(size=(2, *shape, 8)).astype(np.float32).astype(dtype)
    numbers = (
        2 * rng.normal(size=shape),
        0.9 * (rng.random(shape) < 0.9),
        rng.random(shape) if weighted else np.ones(shape),
    )
    returns, discounts, weights = (each.astype(np.float32).astype(dtype) for each in numbers)
    return learner(policy), Batches(now, rng.integers(4, size=shape), returns, discounts, later, weights), rule


def one_update_gaps(options, spoil=lambda batches: batches):
    (fast, batches, rule), (slow, _, _) = (build(options, each, 1) for each in (FastLearner, TorchLearner))
    ours, theirs = fast.update(spoil(batches), rule), slow.update(batches, rule)
    expected = th.cat([weight.grad.ravel() for weight in members_of(slow.policy.q_net)[0].parameters()]).numpy()
    # After a first step, Adam's first moment is a multiple of the clipped gradient.
    adam = fast.policy.optimizer
    moments = [adam.state[weight]["exp_avg"].ravel() for weight in members_of(fast.policy.q_net)[0].parameters()]
    gradient = th.cat(moments).numpy() / (1 - adam.param_groups[0]["betas"][0])
    pairs = [(gradient, expected), (ours.loss, theirs.loss), (ours.td_errors, theirs.td_errors)]
    pairs += [(ours.grad_norm, theirs.grad_norm), (ours.td_error, theirs.td_error)]
    return max(np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs)


def after_100(options, learner, dtype=np.float32, spoil=lambda batches: batches):
    learner, batches, rule = build(options, learner, 100, dtype)
    members = len(members_of(learner.policy.q_net))
    for member in range(members):
        learner.update(spoil(Batches(*(field[member::members].copy() for field in batches))), rule, member)
    state = [learner.policy.optimizer.state[weight] for weight in learner.policy.q_net.parameters()]
    assert {float(each["step"]) for each in state} == {100 / members}
    moments = [th.cat([each[key].ravel() for each in state]).numpy() for key in ("exp_avg", "exp_avg_sq")]
    return [weights_of(learner.policy), *moments]


def drift_ratio(options, **spoiling):
    single, double = (after_100(options, TorchLearner, dtype) for dtype in (np.float32, np.float64))
    fast = after_100(options, FastLearner, **spoiling)
    return max(np.linalg.norm(f - s) / np.linalg.norm(s - d) for f, s, d in zip(fast, single, double, strict=True))


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_one_update_and_a_hundred_agree(options):
    assert one_update_gaps(options) < 1e-5
    assert drift_ratio(options) < 10


def test_the_halved_case_is_halved():
    assert lanes_for(build(OPTIONS["halved"], FastLearner, 1)[0].n_weights, 128) == 2


def test_a_slightly_wrong_target_fails_both_measures():
    def spoil(batches):
        return batches._replace(discounts=batches.discounts * np.float32(0.99))

    assert one_update_gaps({}, spoil) > 1e-5
    assert drift_ratio({}, spoil=spoil) > 10


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
@pytest.mark.parametrize("n_envs", [1, 4, 37])
def test_both_choose_the_same_actions(options, n_envs):
    fast, _, _ = build(options, FastLearner, 1)
    for states in np.random.default_rng(1).normal(size=(8, n_envs, 8)).astype(np.float32):
        assert np.array_equal(fast.greedy_actions(states), fast.policy.predict(states)[0])
        assert fast.values(states) == pytest.approx(fast.policy.q_net(th.from_numpy(states)).detach().numpy(), abs=1e-4)


def test_targets_by_hand():
    returns, discounts = th.tensor([1.0, 2.0]), th.tensor([0.5, 0.0])
    target, online = th.tensor([[4.0, 10.0], [7.0, 8.0]]), th.tensor([[3.0, 1.0], [0.0, 1.0]])
    assert td_targets(returns, discounts, target, target).tolist() == [6, 2]
    assert td_targets(returns, discounts, online, target).tolist() == [3, 2]


def test_the_kernels_see_weights_that_torch_replaces():
    (fast, batches, rule), (slow, _, _) = (build({}, each, 3) for each in (FastLearner, TorchLearner))
    for learner in (fast, slow):
        learner.policy.load_from_vector(learner.policy.parameters_to_vector() * 2)
        learner.update(batches, rule)
    assert weights_of(fast.policy) == pytest.approx(weights_of(slow.policy), abs=1e-6)


def test_a_live_agent_follows_changes_to_its_network():
    model, states = small_model(), np.ones((3, 8), np.float32)
    plain = agent_of(model).values(states).copy()
    model.q_net.q_net[-1].bias.data = model.q_net.q_net[-1].bias.data + 1
    assert agent_of(model).values(states) == pytest.approx(plain + 1, abs=1e-5)
    model.q_net.register_forward_hook(lambda _, inputs, output: output + 10)
    assert agent_of(model).values(states) == pytest.approx(plain + 11, abs=1e-5)
