import io
import math

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.envs import IdentityEnv, SimpleMultiObsEnv
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecNormalize

from sb3_lander import DQN
from sb3_lander.callbacks import EpsilonSchedule
from sb3_lander.errors import InputError, NotFiniteError
from tests.helpers import Scripted, Spoiled, events_in, small_model, weights_of

both_learners = pytest.mark.parametrize("learner", ["fast", "torch"])
VARIANTS = {
    "plain": {},
    "double": dict(double_q=True, loss="mse", n_steps=3, tau_per_update=0.1, mirror=True, gradient_steps=2),
    "twin": dict(double_q="twin", target_update_interval=20),
    "prioritized": dict(prioritized=True, n_steps=3, policy="DuelingPolicy"),
    "sb3_buffer": dict(optimize_memory_usage=True, replay_buffer_kwargs={"handle_timeout_termination": False}),
}


@both_learners
@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_runs_repeatably_and_survives_saving(learner, variant):
    def trained(seed):
        return small_model(make_vec_env("LunarLander-v2", 2), learner=learner, seed=seed, **variant).learn(240)

    model = trained(0)
    assert np.array_equal(weights_of(model), weights_of(trained(0)))
    assert not np.array_equal(weights_of(model), weights_of(trained(1)))
    model.save("model")
    loaded, states = DQN.load("model", model.env), np.random.default_rng(0).normal(size=(20, 8))
    for each in (loaded, sb3.DQN.load("model")):
        assert np.array_equal(weights_of(each), weights_of(model))
        assert np.array_equal(each.predict(states, deterministic=True)[0], model.predict(states, deterministic=True)[0])
    moments = [
        [state["exp_avg"].tolist() for state in each.policy.optimizer.state.values()] for each in (model, loaded)
    ]
    assert sorted(moments[0], key=str) == sorted(moments[1], key=str)
    assert not np.array_equal(weights_of(loaded.learn(120, reset_num_timesteps=False)), weights_of(model))


class OneHot(gym.ObservationWrapper):
    def __init__(self):
        super().__init__(IdentityEnv(4, ep_length=20))
        self.observation_space = gym.spaces.Box(0, 1, (4,), np.float64)

    def observation(self, observation):
        return np.eye(4)[observation]


@both_learners
@pytest.mark.parametrize("variant", [{}, {"double_q": "twin"}, {"prioritized": True}], ids=str)
def test_learns_a_toy_task(learner, variant):
    model = small_model(OneHot(), learner=learner, gamma=0.3, learning_rate=5e-3, exploration_fraction=1, **variant)
    assert evaluate_policy(model.learn(1200), model.env, 3)[0] == 20


@both_learners
def test_q_values_reach_the_true_return_through_time_outs(learner):
    env = gym.wrappers.TimeLimit(Scripted([5]), 3)
    model = small_model(env, learner=learner, gamma=0.5, n_steps=2, learning_rate=1e-2, tau_per_update=0.5).learn(1000)
    assert model.q_net(th.zeros(1, 2)).max().item() == pytest.approx(1 / (1 - 0.5), abs=0.05)


class Watch(BaseCallback):
    def __init__(self):
        super().__init__()
        self.calls, self.rates = [], []

    def _on_rollout_start(self):
        self.calls.append("rollout")

    def _on_step(self):
        self.calls.append((self.num_timesteps, sorted(self.locals)))
        self.rates.append(self.model.exploration_rate)
        return self.num_timesteps < 400


def test_keeps_sb3s_callback_contract_and_log_keys():
    seen = {}
    for cls in (sb3.DQN, DQN):
        model, watch = small_model(gym.make("LunarLander-v2"), cls), Watch()
        model.set_logger(configure(cls.__module__, ["tensorboard"]))
        model.learn(1000, watch, log_interval=1)
        seen[cls] = watch.calls, set(events_in(cls.__module__).Tags()["scalars"])
    assert [call[0] for call in seen[DQN][0]] == [call[0] for call in seen[sb3.DQN][0]]
    assert seen[DQN][0][1] == seen[sb3.DQN][0][1]
    assert seen[DQN][1] >= seen[sb3.DQN][1] | {"train/q_mean", "train/td_error", "outcomes/crashed"}


@pytest.mark.parametrize(
    ("schedule", "after_52_steps"),
    [
        ({"steps": 100}, 1 - 0.95 * 0.52),
        ({"steps": 10}, 0.05),
        ({"step_factor": 0.99}, 0.99**52),
        ({"episode_factor": 0.9}, 0.9**10),
        ({"exp_rate": 0.01}, 0.05 + 0.95 * math.exp(-0.52)),
    ],
)
def test_epsilon_schedules_in_both_classes(schedule, after_52_steps):
    ours = small_model(Scripted(), **{f"exploration_{key}": value for key, value in schedule.items()}).learn(52)
    stock = small_model(Scripted(), sb3.DQN).learn(52, EpsilonSchedule(**schedule))
    assert ours.exploration_rate == stock.exploration_rate == pytest.approx(after_52_steps)


def test_a_subclass_chooses_actions_through_predict():
    class AlwaysOne(DQN):
        def predict(self, observation, *args, **kwargs):
            return np.ones(len(observation), int), None

    assert (small_model(Scripted(), AlwaysOne).learn(100).replay_buffer.actions[50:100] == 1).all()


def test_each_env_explores_by_its_own_coin():
    model = small_model(make_vec_env(Scripted, 4)).learn(4)
    model.exploration_rate = 0.5
    greedy = model.predict(model._last_obs, deterministic=True)[0]
    differing = np.array([model._sample_action(0, n_envs=4)[0] != greedy for _ in range(4000)])
    assert differing.mean() == pytest.approx(0.25, abs=0.02)
    assert abs(np.corrcoef(differing.T)[0, 1]) < 0.06


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (dict(policy_kwargs=dict(activation_fn=th.nn.ELU)), "activation is ELU"),
        (dict(policy_kwargs=dict(optimizer_class=th.optim.RMSprop)), "optimizer is RMSprop"),
        (dict(env=SimpleMultiObsEnv(), policy="MultiInputPolicy", buffer_size=100), "not a flat Box"),
    ],
)
def test_what_the_kernels_cannot_do_goes_to_torch_or_is_refused(changes, reason, capsys):
    small_model(verbose=1, **changes).learn(60)
    assert "torch learner" in (printed := capsys.readouterr().out) and reason in printed
    with pytest.raises(InputError, match=reason):
        small_model(learner="fast", **changes)


def test_auto_means_the_cpu_even_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(th.cuda, "is_available", lambda: True)
    assert small_model(seed=None).device.type == "cpu"


@pytest.mark.parametrize(
    "changes",
    [
        dict(gamma=1.5),
        dict(loss="l2"),
        dict(batch_size=9000),
        dict(prioritized=True, replay_buffer_class=ReplayBuffer, n_steps=2),
    ],
)
def test_python_arguments_are_checked(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        small_model(**changes)


@both_learners
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda: dict(env=Spoiled(Scripted(), "reward")), "A reward is NaN or infinite at step 120"),
        (lambda: dict(env=Spoiled(Scripted(), "observation")), "An observation is NaN or infinite at step 120"),
        (lambda: dict(learning_rate=1e30), r"at step \d+: training diverged.*learning_rate"),
    ],
)
def test_a_nan_stops_the_run(learner, changes, message):
    with pytest.raises(NotFiniteError, match=message):
        small_model(learner=learner, **changes()).learn(400)


def test_nan_weights_are_never_saved():
    model, file = small_model(), io.BytesIO()
    next(model.policy.parameters()).data[0] = np.nan
    with pytest.raises(NotFiniteError):
        model.save(file)
    assert not file.getvalue()


def test_batches_are_normalised_as_sb3_does():
    env = VecNormalize(make_vec_env("LunarLander-v2", 1))
    buffer = small_model(env).learn(100).replay_buffer
    ours = buffer.draw(np.random.default_rng(0), (1, 16), gamma=0.99, normalizer=env)
    theirs = buffer._get_samples((np.random.default_rng(0).random(16) * 100).astype(int), env)
    assert ours.observations[0] == pytest.approx(theirs.observations.numpy())
    assert ours.returns[0] == pytest.approx(theirs.rewards.numpy().ravel(), rel=1e-5)


def test_exhaust_is_simulated_only_once_something_renders():
    class Peek(BaseCallback):
        def _on_step(self):
            particles.append(len(lander.particles))
            return self.num_timesteps != 30 or self.training_env.render().shape == (400, 600, 3)

    model, particles = small_model(), []
    lander = model.env.envs[0].unwrapped
    model.learn(48, Peek())
    assert max(particles[:30]) == 0 < particles[47] and lander.render_mode == "rgb_array"
