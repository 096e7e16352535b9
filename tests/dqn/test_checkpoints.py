import os
import signal
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from sb3_lander import DQN
from sb3_lander.dqn import checkpoints
from sb3_lander.dqn.checkpoints import Checkpoints
from sb3_lander.errors import InputError
from sb3_lander.files import claim_run_folder
from tests.helpers import events_in, small_model, weights_of


@pytest.mark.parametrize(("number", "error"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
def test_a_signal_in_plain_python_saves_what_the_printed_line_resumes(number, error, capsys):
    def send(local, _):
        if local["self"].num_timesteps == 202:
            os.kill(os.getpid(), number)
        return True

    def make_env():
        return VecNormalize(make_vec_env("LunarLander-v2"))

    model, handler = small_model(make_env(), exploration_fraction=1, learning_rate="lin_1e-3"), signal.getsignal(number)
    with pytest.raises(error):
        model.learn(1000, send)
    assert signal.getsignal(number) is handler
    path = "logs/dqn/LunarLander-v2_1/rl_model_204_steps.zip"
    assert f"sb3_lander.DQN.resume('{path}', env).learn(796, reset_num_timesteps=False)" in capsys.readouterr().err
    resumed = DQN.resume(path, make_env())
    assert np.array_equal(weights_of(resumed), weights_of(model))
    assert np.array_equal(resumed.replay_buffer.observations, model.replay_buffer.observations)
    assert np.array_equal(resumed.env.obs_rms.mean, model.env.obs_rms.mean)
    assert resumed.replay_buffer.dones[203] == 1
    resumed.learn(796, lambda local, _: local["self"].num_timesteps < 209, reset_num_timesteps=False)
    assert resumed.exploration_rate == pytest.approx(1 - 0.95 * 0.208)
    assert resumed.policy.optimizer.param_groups[0]["lr"] == pytest.approx(1e-3 * 0.792)
    assert {float(state["step"]) for state in resumed.policy.optimizer.state.values()} == {model._n_updates + 1}


def test_few_checkpoints_and_one_buffer_are_kept(monkeypatch):
    monkeypatch.setattr(checkpoints, "PATIENCE", 0)
    small_model(checkpoints=Checkpoints("run", every_seconds=1e-9)).learn(24)
    expected = {"rl_model_16_steps.zip", "rl_model_20_steps.zip", "rl_model_replay_buffer_20_steps.pkl"}
    assert {file.name for file in Path("run").iterdir()} == expected


def test_slow_saves_stretch_the_interval_to_under_a_twentieth(monkeypatch):
    clock = {"training": 0.0, "saving": 0.0}
    monkeypatch.setattr(checkpoints, "time", type("Clock", (), {"monotonic": lambda: sum(clock.values())}))
    monkeypatch.setattr(checkpoints, "save_model", lambda *_: clock.update(saving=clock["saving"] + 10))
    model = small_model(checkpoints=Checkpoints("run"))
    model.learn(400, lambda *_: clock.update(training=clock["training"] + 10) or True)
    assert 0.02 < clock["saving"] / sum(clock.values()) < 0.05


def test_a_model_never_meets_another_steps_buffer(capsys):
    model = small_model().learn(100)
    Checkpoints("run").save(model)
    model.learn(100, reset_num_timesteps=False).save("run/later")
    resumed = DQN.resume("run/later.zip", model.env)
    assert resumed.replay_buffer.size() == 0
    assert "Missing for this resume: the replay buffer of step 200" in capsys.readouterr().err


def test_runs_that_start_together_get_separate_folders():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: claim_run_folder("logs", "run"), range(64)))) == 64


def test_a_resumed_model_keeps_out_of_another_runs_folder():
    first = small_model(tensorboard_log="tb").learn(300, log_interval=1)
    path = first.checkpoints.save(first)
    other = small_model(tensorboard_log="tb").learn(60)
    resumed = DQN.resume(path, first.env).learn(300, log_interval=1, reset_num_timesteps=False)
    first.learn(4, reset_num_timesteps=False)
    assert [Path(each.logger.dir).name for each in (first, other, resumed)] == ["DQN_1", "DQN_2", "DQN_3"]
    earlier, whole = (events_in(f"tb/DQN_{number}").Scalars("rollout/ep_rew_mean") for number in (1, 3))
    assert whole[: len(earlier)] == earlier and len(whole) > len(earlier)


@pytest.mark.parametrize(("changes", "words"), [({"gama": 0.5}, "gamma"), ({"buffer_size": 99}, "must stay")])
def test_resume_refuses_changes_that_would_not_take(changes, words):
    model = small_model().learn(8)
    with pytest.raises(InputError, match=words):
        DQN.resume(Checkpoints("run").save(model), model.env, **changes)
