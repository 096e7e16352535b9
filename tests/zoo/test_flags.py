import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import optuna
import pytest
import stable_baselines3 as sb3
import yaml
from gymnasium.envs.box2d.lunar_lander import LunarLander

from sb3_lander import DQN
from sb3_lander.envs import WindWrapper
from sb3_lander.settings.recipe import Recipe
from sb3_lander.zoo.ownership import is_ours
from tests.helpers import SHARED, TRAIN, events_in, small_model, weights_of, write_config, zoo

RUN = Path("logs/dqn/LunarLander-v2_1")
MODEL = RUN / "LunarLander-v2.zip"
ENJOY = ["--algo", "dqn", "-f", "logs", "--no-render", "-n", 5]


@pytest.fixture
def winds(monkeypatch):
    """Collects the wind power of every lander episode that starts."""
    seen, reset, wrapper_reset = [], LunarLander.reset, WindWrapper.reset

    def noting_reset(env, **options):
        seen.append(env.wind_power * env.enable_wind)
        return reset(env, **options)

    def noting_wrapper_reset(env, **options):
        result = wrapper_reset(env, **options)
        seen[-1] += env.wind_power
        return result

    monkeypatch.setattr(LunarLander, "reset", noting_reset)
    monkeypatch.setattr(WindWrapper, "reset", noting_wrapper_reset)
    return seen


@pytest.mark.parametrize(
    ("env_id", "config", "flags", "power"),
    [
        ("LunarLanderWind-v0", {}, [], 15),
        ("LunarLander-v2", {"env_kwargs": {"enable_wind": True, "wind_power": 12}}, [], 12),
        ("LunarLander-v2", {"env_kwargs": {"enable_wind": True}}, ["--env-kwargs", "wind_power:7"], 7),
        ("LunarLander-v3", {"env_wrapper": [{"sb3_lander.envs.WindWrapper": {"wind_power": 9}}]}, [], 9),
    ],
    ids=["id", "yaml", "flag", "wrapper"],
)
def test_wind_reaches_training_evaluation_the_gif_enjoy_and_a_resumed_run(env_id, config, flags, power, winds):
    config = write_config(env_id=env_id, callback=["sb3_lander.callbacks.GifRecorder"], n_timesteps=200, **config)
    zoo("train", "--algo", "dqn", "--env", env_id, "-conf", config, "--eval-freq", 100, *flags)
    zoo("enjoy", "--env", env_id, *ENJOY)
    zoo("train", "--algo", "dqn", "--env", env_id, "-i", f"logs/dqn/{env_id}_1/{env_id}.zip", "-n", 100)
    assert len(winds) > 40 and set(winds) == {power}


def test_record_video_and_the_plot_commands_read_a_run(winds, monkeypatch):
    import matplotlib.pyplot as plt
    from rl_zoo3.plots import all_plots, plot_train
    from stable_baselines3.common.vec_env import VecVideoRecorder

    zoo(
        "train", *TRAIN, "-conf", write_config(env_kwargs={"enable_wind": True}), "--eval-freq", 200, "--save-freq", 300
    )
    frames = []  # Encoding is moviepy's, which the zoo needs but we do not.
    monkeypatch.setitem(__import__("sys").modules, "moviepy", object())
    monkeypatch.setattr(VecVideoRecorder, "_stop_recording", lambda self: frames.extend(self.recorded_frames))
    zoo("record_video", "--env", "LunarLander-v2", *ENJOY, "--load-checkpoint", 300)
    zoo("enjoy", "--env", "LunarLander-v2", *ENJOY, "--load-best")
    assert frames[0].shape == (400, 600, 3) and set(winds) == {15}
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    for command, extra in ((plot_train, ["-w", "2"]), (all_plots, [])):
        monkeypatch.setattr("sys.argv", ["plot", "-a", "dqn", "-e", "LunarLander-v2", "-f", "logs", *extra])
        command()
        assert len(plt.gca().lines[0].get_xdata()) > 1
        plt.close("all")


def test_stock_yml_trains_stock_dqn(capsys):
    zoo("train", *TRAIN, "-conf", "hyperparams/stock.yml", "-n", 1100)
    assert "Training stable_baselines3.DQN" in (printed := capsys.readouterr().out) and "Not solved" in printed
    assert not hasattr(sb3.DQN.load(MODEL), "double_q") and (RUN / "after.gif").exists()


@pytest.mark.parametrize("name", ["soft-update-slow", "soft-update-fast", "network-150-120", "gusts"])
def test_shipped_recipes_run(name):
    zoo("train", *TRAIN, "-conf", f"{name}.yml", "-n", 400, "-params", "learning_starts:100", "callback:[]")
    assert DQN.load(MODEL)._n_updates > 0


def test_another_algorithm_gets_the_zoos_v3_recipe():
    for env_id in ("LunarLander-v2", "LunarLander-v3"):
        zoo("train", "--algo", "a2c", "--env", env_id, "--seed", 1, "-n", 80, "--eval-freq", -1)
    ours, theirs = (sb3.A2C.load(f"logs/a2c/LunarLander-{each}_1/LunarLander-{each}.zip") for each in ("v2", "v3"))
    assert np.array_equal(weights_of(ours), weights_of(theirs))


def test_ownership():
    assert is_ours("dqn", "CartPole-v1", None, {"learner": "fast"}, "")
    assert is_ours("dqn", "CartPole-v1", write_config(env_id="CartPole-v1", double_q=True), None, "")
    assert not is_ours("dqn", "CartPole-v1", write_config(env_id="CartPole-v1"), {"gamma": 0.9}, "")
    assert not is_ours("ppo", "CartPole-v1", None, {"loss": "mse"}, "")


def test_params_take_bare_words_and_typed_numbers():
    params = [
        "loss:mse",
        "double_q:true",
        "buffer_size:1e3",
        "learning_starts:1_00",
        "learning_rate:lin_1e-3",
        "net_arch:[8]",
    ]
    zoo("train", *TRAIN, "-conf", write_config(), "-params", *params, "-tb", "board", "--vec-env", "dummy")
    model = DQN.load(MODEL)
    assert (model.loss, model.double_q, model.buffer_size, model.learning_starts) == ("mse", True, 1000, 100)
    assert model.policy.net_arch == [8] and model.lr_schedule(0.5) == pytest.approx(5e-4)
    assert events_in("board/LunarLander-v2/DQN_1").Scalars("train/loss")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"gama": 0.9}, "Did you mean 'gamma'"),
        ({"buffer_size": 1e13}, "buffer_size"),
        ({"callback": [{"sb3_lander.callbacks.GifRecorder": {"every": 5}}]}, "every_steps"),
        ({"dqn_class": "stable_baselines3.DQN", "loss": "mse"}, "cannot honour loss"),
    ],
)
def test_bad_settings_end_in_a_message_before_any_folder(changes, words, capsys):
    with pytest.raises(SystemExit) as ending:
        zoo("train", *TRAIN, "-conf", write_config(**changes))
    assert ending.value.code == 2 and words in capsys.readouterr().err and not Path("logs").exists()


@pytest.mark.parametrize("dqn_class", ["sb3_lander.DQN", "stable_baselines3.DQN"])
@pytest.mark.parametrize("changes", [{"learning_rate": 1e30}, {"env_wrapper": "tests.helpers.Spoiled"}])
def test_a_nan_fails_the_command_and_saves_no_model(dqn_class, changes, capsys):
    with pytest.raises(SystemExit) as ending:
        zoo("train", *TRAIN, "-conf", write_config(dqn_class=dqn_class, **changes))
    assert ending.value.code == 1 and "NaN or infinite at step" in capsys.readouterr().err
    assert not list(RUN.glob("*.zip"))


@pytest.mark.skipif(not (SHARED / "inputs").is_dir(), reason="The sample inputs are not beside the checkout.")
@pytest.mark.parametrize(("name", "status"), [("diverges", 1), ("misspelled-key", 2)])
def test_sample_inputs_that_must_fail(name, status):
    with pytest.raises(SystemExit) as ending:
        zoo("train", *TRAIN, "-conf", SHARED / "inputs" / f"{name}.yml")
    assert ending.value.code == status


@pytest.mark.parametrize("dqn_class", ["sb3_lander.DQN", "stable_baselines3.DQN"])
def test_resuming_a_finished_run_carries_its_state_on(dqn_class):
    callback = [{"sb3_lander.callbacks.SolveThreshold": {"window": 8}}]
    config = write_config(dqn_class=dqn_class, exploration_fraction=0.9, n_steps=3, normalize=True, callback=callback)
    zoo("train", *TRAIN, "-conf", config, "--log-interval", 1)
    zoo("train", *TRAIN, "-i", MODEL, "-n", 400)
    later = RUN.with_name("LunarLander-v2_2")
    first, second = DQN.load(MODEL), DQN.load(later / MODEL.name)
    assert (second.num_timesteps, second._n_updates, second.exploration_rate) == (1000, first._n_updates + 100, 0.05)
    scores = first.training_history["scores"]
    assert second.training_history["scores"][: len(scores)] == scores
    assert (
        np.loadtxt(later / "0.monitor.csv", delimiter=",", skiprows=2)[:, 0].tolist()
        == second.training_history["scores"]
    )
    earlier, whole = (events_in(each).Scalars("rollout/exploration_rate") for each in (RUN, later))
    assert whole[: len(earlier)] == earlier and max(each.value for each in whole[len(earlier) :]) < 0.051
    second.load_replay_buffer(later / "rl_model_replay_buffer_1000_steps.pkl")
    assert second.replay_buffer.size() == 1000 and second.replay_buffer.dones[599] == 1
    assert json.loads((later / "solved.json").read_text())["window"] == 8


def test_resuming_refuses_another_network(capsys):
    zoo("train", *TRAIN, "-conf", write_config(n_timesteps=60))
    with pytest.raises(SystemExit):
        zoo("train", *TRAIN, "-i", MODEL, "-params", "net_arch:[3]")
    assert "policy_kwargs is {'net_arch': [3]}, but must stay" in capsys.readouterr().err


@pytest.mark.parametrize("storage", ["study.log", "sqlite:///study.db"])
def test_optimize_shares_a_study_and_writes_a_usable_recipe(storage):
    study = ["--storage", storage, "--study-name", "mine", "-n", 1200, "--eval-episodes", 1]
    for _ in range(2):
        zoo("train", *TRAIN, *study, "-optimize", "--n-trials", 1, "--n-evaluations", 1, "--no-optim-plots")
    backend = (
        optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(storage))
        if ":" not in storage
        else storage
    )
    found = optuna.load_study(study_name="mine", storage=backend)
    assert found.trials[0].params != found.trials[1].params
    best = Recipe.read("logs/dqn/best_LunarLander-v2_mine.yml", "LunarLander-v2")
    assert best["tau_per_update"] == found.best_params["tau_per_update"] and best["policy_kwargs"]["layer_norm"]
    zoo("train", *TRAIN, *study, "--trial-id", 0, "-params", "callback:[]")
    used = yaml.unsafe_load((RUN / "LunarLander-v2/config.yml").read_text())
    assert used["exploration_steps"] == found.trials[0].params["exploration_steps"]


def test_a_solved_run_moved_into_wind_is_not_solved_there(winds):
    callback = [{"sb3_lander.callbacks.SolveThreshold": {"threshold": -1e4, "window": 2, "confirm_episodes": 2}}]
    zoo("train", *TRAIN, "-conf", write_config(callback=callback), "-params", "wind_power:5")
    assert json.loads((RUN / "solved.json").read_text())["solved"]
    winds.clear()
    zoo("train", "--algo", "dqn", "--env", "LunarLanderWind-v0", "-i", MODEL, "-n", 20)
    assert not json.loads(Path("logs/dqn/LunarLanderWind-v0_1/solved.json").read_text())["solved"]
    assert set(winds) == {15}


def test_a_model_trained_on_in_python_resumes_with_its_latest_wind_and_settings(winds):
    zoo("train", *TRAIN, "-conf", write_config(n_timesteps=60))
    DQN.load(MODEL, WindWrapper(gym.make("LunarLander-v2"), 20), gamma=0.5).learn(60).save("tuned")
    winds.clear()
    zoo("train", *TRAIN, "-i", "tuned.zip", "-n", 40, "-params", "callback:[]")
    resumed = DQN.load("logs/dqn/LunarLander-v2_2/LunarLander-v2.zip")
    assert set(winds) == {20} and (resumed.gamma, resumed.num_timesteps) == (0.5, 100)


def test_a_stock_model_resumes_with_its_own_settings(capsys):
    small_model(cls=sb3.DQN, gamma=0.7, n_steps=2).learn(60).save("stock")
    zoo("train", *TRAIN, "-i", "stock.zip", "-n", 80, "-params", "callback:[]")
    assert (DQN.load(MODEL).gamma, DQN.load(MODEL).num_timesteps) == (0.7, 140)
    assert "the env and wind" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-params", "wind_power:5", "--env-kwargs", "wind_power:20"], "no effect"),
        (["--eval-env-kwargs", "wind_power:20"], "no effect"),
        (["-params", "priority_alpha:0.2"], "unless prioritized"),
        (["-params", "env_wrapper:gymnasium.wrappers.FrameStackObservation"], "stack_size"),
        (["-params", "policy_kwargs:dict(activation_fn=nn.Relu)"], "policy_kwargs is"),
        (["--device", "gpu"], "device is 'gpu'"),
        (["-optimize", "--storage", "study.db"], "sqlite:///study.db"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, words, capsys):
    with pytest.raises(SystemExit) as ending:
        zoo("train", *TRAIN, *flags)
    assert ending.value.code == 2 and words in capsys.readouterr().err and not Path("logs").exists()
