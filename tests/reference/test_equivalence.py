"""Stock SB3, the reference agent and our DQN, built from one recipe."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.logger import Logger
from stable_baselines3.dqn import dqn as stock_module

from sb3_lander.errors import InputError
from sb3_lander.experiments import building
from sb3_lander.experiments.contenders import Contender
from sb3_lander.experiments.training import train as train_model
from sb3_lander.experiments.translation import reference_settings
from sb3_lander.reference.agent import Agent
from sb3_lander.reference.loop import train
from sb3_lander.settings.recipe import Recipe
from tests.helpers import weights_of

BASE = Recipe("LunarLander-v2", {}).changed(
    dict(
        n_timesteps=900,
        learning_starts=100,
        buffer_size=1000,
        learning_rate="lin_1e-3",
        max_grad_norm=1.0,
        net_arch=[16, 16],
    )
)
TARGETS = {
    "hard": dict(target_update_interval=70),
    "soft": dict(tau_per_update=0.05),
    "soft_at_intervals": dict(tau=0.3, target_update_interval=10),
    "n_step": dict(tau_per_update=0.05, n_steps=3, layer_norm=True, value_scale=5, input_scale=[2] * 8),
}


class Recorded(gym.Env):
    """Plays back fixed transitions, with crashes and time-outs, whatever the action."""

    observation_space, action_space = gym.spaces.Box(-9, 9, (8,)), gym.spaces.Discrete(4)

    def __init__(self):
        self.rng, self.time = np.random.default_rng(0), 0

    def reset(self, *, seed=None, options=None):
        return self.rng.normal(size=8).astype(np.float32), {}

    def step(self, action):
        self.time += 1
        return self.reset()[0], 3 * self.rng.normal(), self.time % 23 == 0, self.time % 37 == 0, {}


gym.register("Recorded-v0", Recorded)


def slots(updates, size):
    return np.random.default_rng(updates).integers(size, size=32)


def run_model(agent, recipe, monkeypatch):
    recipe = Contender.named(agent, recipe).recipe
    model, events = building.make_model(recipe, building.make_envs(recipe, 0), 0), []
    buffer = model.replay_buffer

    def chosen():
        events.append(("update", model.num_timesteps))
        return slots(model._n_updates, buffer.size())

    def noting(move):
        return lambda *arguments: (events.append(("sync", model.num_timesteps)), move(*arguments))

    model._sample_action = lambda *_: (np.array([model.num_timesteps % 4]),) * 2
    if agent == "sb3":
        buffer.sample = lambda size, env: buffer._get_samples(chosen(), env)
        monkeypatch.setattr(stock_module, "polyak_update", noting(stock_module.polyak_update))
    else:
        buffer._choose = lambda rng, shape, part: (chosen()[None], np.ones(shape, np.float32))
        monkeypatch.setattr(type(model._learner), "move_target", noting(type(model._learner).move_target))
    start = weights_of(model.q_net)
    train_model(model, recipe, Logger(None, []), [])
    return start, weights_of(model.q_net), weights_of(model.q_net_target), list(dict.fromkeys(events))


def run_reference(recipe, start):
    import torch as th

    agent, events = Agent(8, 4, reference_settings(recipe), 0), []
    for network in (agent.online, agent.target):
        th.nn.utils.vector_to_parameters(th.tensor(start), network.parameters())
    move = agent.update_target

    def chosen(_):
        events.append(("update", agent.steps))
        return slots(sum(kind == "update" for kind, _ in events) - 1, agent.steps)

    agent.act, agent.buffer.choose = lambda state: agent.steps % 4, chosen
    agent.update_target = lambda: (events.append(("sync", agent.steps)), move())
    train(agent, Recorded(), recipe["n_timesteps"], 0)
    return start, weights_of(agent.online), weights_of(agent.target), events


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_all_three_reach_the_same_weights_at_the_same_steps(target, monkeypatch):
    recipe = Recipe("Recorded-v0", BASE.values).changed(target)
    start, online, slow, events = run_model("sb3", recipe, monkeypatch)
    updates = [step for kind, step in events if kind == "update"]
    assert updates == list(range(104, 901, 4)) and len(updates) == 200
    assert np.abs(online - start).max() > 0.01 and np.abs(slow - start).max() > 0.01
    tau = recipe["tau_per_update"]
    if tau:  # SB3 averages just before each update, not just after, so it ends one averaging behind.
        slow = (1 - tau) * slow + tau * online
    others = [run_model(agent, recipe, monkeypatch) for agent in ("fast", "torch")] + [run_reference(recipe, start)]
    for their_start, their_online, their_slow, their_events in others:
        assert np.array_equal(their_start, start)
        assert their_online == pytest.approx(online, abs=2e-5) and their_slow == pytest.approx(slow, abs=2e-5)
        assert [step for kind, step in their_events if kind == "update"] == updates
        assert tau or their_events[: len(events)] == events


def test_reference_and_ours_also_agree_on_double_and_mse(monkeypatch):
    recipe = Recipe("Recorded-v0", BASE.values).changed(dict(double_q=True, loss="mse", target_update_interval=70))
    start, online, _, _ = run_model("fast", recipe, monkeypatch)
    assert run_reference(recipe, start)[1] == pytest.approx(online, abs=2e-5)


@pytest.mark.parametrize(
    "schedule",
    [{"fraction": 0.5}, {"steps": 300}, {"step_factor": 0.99}, {"episode_factor": 0.9}, {"exp_rate": 0.01}],
    ids=str,
)
def test_epsilon_means_the_same_to_the_reference(schedule):
    changes = {f"exploration_{key}": value for key, value in schedule.items()}
    recipe = BASE.changed({**changes, "n_timesteps": 900})
    model, agent = (
        building.make_model(recipe, building.make_envs(recipe, 0), 0),
        Agent(8, 4, reference_settings(recipe), 0),
    )
    agent.steps, agent.episodes = model.num_timesteps, model._episode_num = 200, 3
    model._current_progress_remaining, model._logger = 1 - 200 / 900, Logger(None, [])
    model._on_step()
    assert agent.epsilon() == pytest.approx(model.exploration_rate)


@pytest.mark.parametrize(
    ("agent", "changes"),
    [
        ("sb3", {"loss": "mse"}),
        ("sb3", {"double_q": True}),
        ("sb3", {"tau_per_update": 0.1, "gradient_steps": 2}),
        ("reference", {"n_envs": 4}),
        ("reference", {"prioritized": True}),
        ("reference", {"policy": "DuelingPolicy"}),
    ],
)
def test_what_an_agent_cannot_honour_names_both(agent, changes):
    with pytest.raises(InputError, match=f"^{agent}.* cannot honour {next(iter(changes))}"):
        Contender.named(agent, BASE.changed(changes)).check()


def test_a_checkpoint_restores_the_agent():
    settings = reference_settings(BASE)
    agent, other = Agent(8, 4, settings, 0), Agent(8, 4, settings, 1)
    train(agent, Recorded(), 200, 0)
    agent.save("agent.pt")
    other.load("agent.pt")
    assert np.array_equal(weights_of(other.online), weights_of(agent.online)) and other.epsilon() == agent.epsilon()
