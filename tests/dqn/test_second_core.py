"""A second thread changes the speed, and nothing else."""

import copy
import itertools
import threading
import time

import numpy as np
import pytest
import torch as th
from stable_baselines3.common.callbacks import BaseCallback, EvalCallback, StopTrainingOnMaxEpisodes
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.utils import ConstantSchedule

from sb3_lander.callbacks.records import PeriodicModels
from sb3_lander.dqn import drafts
from sb3_lander.dqn.dqn import DQN
from sb3_lander.errors import NotFiniteError
from sb3_lander.learners import helper
from sb3_lander.learners.fast_learner import FastLearner
from sb3_lander.learners.rounds import GRADIENT_DRAFT, NO_DRAFT, WHOLE_DRAFT
from sb3_lander.learners.runner import Runner
from sb3_lander.learners.threads import draft_for, lanes_for, threads_for
from sb3_lander.learners.torch_learner import TorchLearner
from tests.helpers import Spoiled, small_model, weights_of

RUNS = {
    "hard_target": dict(target_update_interval=50, learning_rate="lin_1e-3"),
    "soft_target": dict(tau_per_update=0.1, n_steps=3, mirror=True, double_q=True, gradient_steps=4, train_freq=1),
    "wrapping_buffer": dict(buffer_size=300, gradient_steps=-1, train_freq=2),
    "halves_too": dict(n_envs=8, width=512, batch_size=64, learning_starts=500),
}
KINDS = {"gradient": GRADIENT_DRAFT, "whole": WHOLE_DRAFT}


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def drafts_used(request, monkeypatch):
    """Keep the helper at work on a busy machine, and count the drafts that became real."""
    monkeypatch.setattr(drafts, "draft_for", lambda *_: request.param)
    monkeypatch.setattr(helper, "FEWEST_CORES", 0)
    used, adopt = [], FastLearner.adopt_draft

    def counting(learner):
        result = adopt(learner)
        used.append(result is not None)
        return result

    monkeypatch.setattr(FastLearner, "adopt_draft", counting)
    return used


def model_on(threads, n_envs=2, width=640, **changes):
    th.set_num_threads(1)
    network = dict(net_arch=[width, 200 if n_envs == 8 else 16])
    settings = {"batch_size": 24, "policy_kwargs": network, **changes}
    model = small_model(make_vec_env("LunarLander-v2", n_envs), **settings)
    th.set_num_threads(threads)
    return model


def whole_state(model):
    adam = [value.numpy().tobytes() for each in model.policy.optimizer.state.values() for value in each.values()]
    return weights_of(model).tobytes(), adam, model._n_updates, model._replay_rng.random()


@pytest.mark.parametrize("settings", RUNS.values(), ids=RUNS)
def test_drafts_give_the_same_bits(settings, drafts_used):
    alone = model_on(1, **settings).learn(1500)
    assert not drafts_used
    helped = model_on(2, **settings).learn(1500)
    assert any(drafts_used)
    assert whole_state(helped) == whole_state(alone)
    assert helped.logger.name_to_value["train/loss"] == pytest.approx(alone.logger.name_to_value["train/loss"])


def test_halves_give_the_same_bits(drafts_used):
    models = [model_on(n, n_envs=8, width=512, batch_size=64, prioritized=True).learn(600) for n in (1, 2)]
    assert lanes_for(models[0]._learner.n_weights, 64) == 2 and not drafts_used
    assert whole_state(models[0]) == whole_state(models[1])


def test_callbacks_never_see_a_draft_and_a_stop_discards_it(drafts_used):
    def run(threads):
        model, saver = model_on(threads), PeriodicModels(str(threads), every_steps=402)
        model.learn(5000, [saver, StopTrainingOnMaxEpisodes(5)]).learn(200, reset_num_timesteps=False)
        return whole_state(model), weights_of(DQN.load(f"{threads}/rl_model_804_steps.zip")).tobytes()

    assert run(1) == run(2)
    assert any(drafts_used)


class Meddler(BaseCallback):
    def _on_step(self):
        self.model.q_net.q_net[0].bias.data *= 0.9
        self.model.replay_buffer.rewards *= 0.99
        return True


@pytest.mark.parametrize(
    "meddler",
    [
        Meddler,
        lambda: lambda local, _: local["self"].q_net.q_net[0].bias.data.mul_(0.9) is not None,
        lambda: [EvalCallback(make_vec_env("LunarLander-v2"), None, Meddler(), 1, eval_freq=150, verbose=0)],
    ],
    ids=["class", "function", "nested"],
)
def test_what_a_users_callback_changes_is_kept(meddler, drafts_used):
    assert whole_state(model_on(1).learn(600, meddler())) == whole_state(model_on(2).learn(600, meddler()))
    assert not drafts_used


@pytest.mark.parametrize("change", ["online", "target", "rebound", "learning_rate", "gamma"])
def test_what_an_env_changes_in_the_model_is_kept(change, drafts_used):
    def run(threads):
        model = model_on(threads)
        model.batch_size = np.int64(model.batch_size)
        env, changes = (
            model.env.envs[0],
            {
                "online": lambda: model.q_net.q_net[2].bias.data.add_(0.1),
                "target": lambda: model.q_net_target.q_net[2].bias.data.add_(0.1),
                "rebound": lambda: model.policy.load_from_vector(model.policy.parameters_to_vector() * 0.99),
                "learning_rate": lambda: setattr(model, "lr_schedule", ConstantSchedule(1 / model.num_timesteps**2)),
                "gamma": lambda: setattr(model, "gamma", 0.9),
            },
        )
        step = env.step
        env.step = lambda action: (model.num_timesteps % 250 == 248 and changes[change](), step(action))[1]
        return whole_state(model.learn(1500))

    assert run(1) == run(2)
    assert any(drafts_used)


def test_flipped_signs_that_cancel_in_a_weighted_sum_outdate_a_draft(drafts_used):
    def run(threads):
        model = model_on(threads)
        env, bias = model.env.envs[0], model.q_net.q_net[-1].bias
        bias.data.copy_(th.tensor([5.0, -5.0, -5.0, 5.0]))
        step = env.step

        def meddle(action):
            if model.num_timesteps % 50 == 48:
                time.sleep(0.005)  # For the helper to read the weights first.
                bias.data.neg_()
            return step(action)

        env.step = meddle
        return whole_state(model.learn(800))

    assert run(1) == run(2)
    assert not all(drafts_used)


@pytest.mark.parametrize("drafts_used", [GRADIENT_DRAFT], indirect=True)
def test_a_change_to_either_half_of_the_weights_outdates_a_draft(drafts_used):
    def run(threads):
        model = model_on(threads, gradient_steps=3, **RUNS["halves_too"])
        env, tensors = model.env.envs[0], itertools.cycle(model.policy.parameters())
        step = env.step

        def meddle(action):
            if model.num_timesteps % 64 == 56:
                time.sleep(0.005)  # For the helper to get its gradient first.
                next(tensors).data.neg_()
            return step(action)

        env.step = meddle
        return whole_state(model.learn(2000))

    assert run(1) == run(2)
    assert not all(drafts_used)


@pytest.mark.parametrize(
    ("n_weights", "batch_size", "n_batches", "env_steps", "kind"),
    [
        (5_000, 128, 2, 4, WHOLE_DRAFT),
        (5_000, 128, 1, 4, GRADIENT_DRAFT),
        (69_000, 128, 4, 8, GRADIENT_DRAFT),
        (69_000, 128, 1, 1, NO_DRAFT),
        (500, 16, 1, 4, NO_DRAFT),
    ],
)
def test_a_draft_does_what_there_is_time_for(n_weights, batch_size, n_batches, env_steps, kind):
    assert draft_for(n_weights, batch_size, n_batches, env_steps) == kind


def test_a_schedule_with_a_memory_is_not_asked_ahead(drafts_used):
    def run(threads):
        calls = itertools.count(1000)
        return whole_state(model_on(threads, learning_rate=lambda _: 1 / next(calls)).learn(600))

    assert run(1) == run(2)


@pytest.mark.parametrize(
    ("threads", "batch_size", "helped"), [(2, 128, True), (2, 1024, False), (8, 256, False), (1, 128, False)]
)
def test_blas_keeps_its_threads_where_it_can_use_more(threads, batch_size, helped):
    learner = small_model(policy_kwargs=dict(net_arch=[256, 256]))._learner
    th.set_num_threads(threads)
    with threads_for(learner, batch_size, drafting=True) as second:
        assert bool(second) == helped


def test_a_failed_run_leaves_no_thread_and_a_running_model_can_be_copied():
    copies = []

    def keep_a_copy(local, _):
        copies[:] = [copy.deepcopy(local["self"]._learner), local["self"]._learner.helper]
        return True

    env = make_vec_env("LunarLander-v2", wrapper_class=Spoiled, wrapper_kwargs=dict(at=60))
    model = small_model(env, batch_size=128, policy_kwargs=dict(net_arch=[256, 256]))
    th.set_num_threads(2)
    with pytest.raises(NotFiniteError):
        model.learn(100, keep_a_copy)
    assert copies[1] and np.array_equal(weights_of(copies[0]), weights_of(model))
    assert th.get_num_threads() == 2 and not any("sb3_lander" in each.name for each in threading.enumerate())


@pytest.mark.parametrize("method", ["begin", "complete"])
def test_an_interrupt_inside_a_round_leaves_a_model_that_can_go_on(method, drafts_used, monkeypatch):
    calls, original = itertools.count(), getattr(Runner, method)

    def interrupted(*arguments):
        result = original(*arguments)
        if next(calls) == 40:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(Runner, method, interrupted)
    model = model_on(2, **RUNS["halves_too"])
    with pytest.raises(KeyboardInterrupt):
        model.learn(5000)
    assert not any("sb3_lander" in each.name for each in threading.enumerate())
    # A torch learner starts from nothing but the weights and Adam's state that the interrupt left.
    batches = model.replay_buffer.draw(np.random.default_rng(0), (1, 64), gamma=0.9)
    fresh = TorchLearner(copy.deepcopy(model.policy))
    for learner in (model._learner, fresh):
        learner.update(batches, model._update_rule())
    assert weights_of(model) == pytest.approx(weights_of(fresh.policy), abs=1e-5)


@pytest.mark.parametrize(("cores", "rests"), [(2.0, False), (1.3, True)])
def test_the_helper_stands_back_when_the_process_gets_too_few_cores(cores, rests, monkeypatch):
    class Clock:
        now = 0.0

        def perf_counter(self):
            return self.now

        def process_time(self):
            return cores * self.now

    clock, third_stint = Clock(), threading.Event()

    def serve(stint):
        clock.now += 1
        if clock.now >= 3:
            third_stint.set()
        return stint

    monkeypatch.setattr(helper, "time", clock)
    monkeypatch.setattr(helper, "SHORTEST_REST", 600)
    worker = helper.Helper()
    worker.call(serve)
    while not (worker.resting or third_stint.is_set()):
        time.sleep(0.001)
    assert worker.resting == rests
    worker.close()
