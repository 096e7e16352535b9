"""Fuel, 3D and pixels, through the commands that users run."""

import json
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.env_choice import choose_env
from sb3_lander.analysis.model_files import find_model, open_model
from sb3_lander.analysis.play import play_episodes, play_steps
from sb3_lander.cli.main import main
from sb3_lander.dqn.envs import env_maker, seen_layout
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.experiments.building import make_envs, make_model
from sb3_lander.experiments.distillation import Student
from sb3_lander.settings.recipe import Recipe
from tests.helpers import events_in, zoo

SHORT = ["-n", "400", "--eval-episodes", "1", "-params", "learning_starts:350", "n_envs:2", "buffer_size:500"]


def evaluated(capsys, *arguments):
    capsys.readouterr()
    main(["evaluate", *map(str, arguments), "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("env_id", "learner", "plot", "gif_width"),
    [
        ("LunarLanderFuel-v0", "fast", "policy_x_y", 600),
        ("LunarLander3D-v0", "fast", "policy_x_y", 600),
        ("LunarLanderPixels-v0", "torch", "policy_trajectories", 982),
    ],
)
def test_train_resume_enjoy_and_inspect(env_id, learner, plot, gif_width, capsys):
    ours = ["--algo", "dqn", "--env", env_id]
    zoo("train", *ours, "--seed", 1, *SHORT, "wind_power:3")
    assert f"with the {learner} " in capsys.readouterr().out
    run = Path(f"logs/dqn/{env_id}_1")
    assert (run / f"{plot}.png").is_file() and Image.open(run / "after.gif").width == gif_width
    assert "outcomes/crashed" in events_in(run).Tags()["scalars"]
    zoo("train", *ours, "-i", run / f"{env_id}.zip", "-n", 20, "-params", "callback:[]")
    assert "Missing" not in capsys.readouterr().err
    zoo("enjoy", *ours, "-f", "logs", "-n", 150, "--no-render")
    assert "Episode Reward" in capsys.readouterr().out
    result = evaluated(capsys, run, "--episodes", 3)
    assert result["env"] == env_id and result["wind"]["wind_power"] == 3
    assert sum(result["outcomes"].values()) == pytest.approx(1)
    main(["plot", str(run)])
    assert Path(f"{env_id}_{plot}.png").is_file()


@pytest.mark.parametrize("env_id", ["LunarLanderFuel-v0", "LunarLander3D-v0"])
def test_compare(env_id):
    quick = ["--timesteps", "300", "--seeds", "1", "--episodes", "2", "--jobs", "1", "--out", "out"]
    main(["compare", "--env", env_id, "--agents", "reference", "fast", *quick])
    groups = json.loads(Path("out/results.json").read_text())["groups"]
    assert all(group["runs"][0]["wind_grid"] and group["runs"][0]["final"]["outcomes"] for group in groups)


@pytest.mark.parametrize(("name", "lowest"), [("fuel", 240), ("3d", 240), ("pixels", 240)])
def test_shipped_agents_land(name, lowest, capsys):
    result = evaluated(capsys, name, "--episodes", 24)
    assert result["mean_return"] > lowest and result["outcomes"]["landed_on_pad"] > 0.7
    assert result["distilled_from"] == ("calm" if name == "pixels" else None)
    assert Path(result["model"]).stat().st_size < 5e6


def test_a_student_is_labelled_and_keeps_its_teachers_wind(capsys):
    main(["distill", "wind", "--timesteps", "160"])
    run = Path("logs/distill/LunarLanderPixels-v0_1")
    result = evaluated(capsys, run, "--episodes", 1)
    assert result["distilled_from"] == "wind" and result["predicted_return"] is None
    assert result["env"] == "LunarLanderPixels-v0" and result["wind"]["wind_power"] == 15
    with pytest.raises(SystemExit):
        main(["distill", "fuel"])
    assert "cannot teach" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        zoo("train", "--algo", "dqn", "--env", "LunarLanderPixels-v0", "-i", run / "model.zip")
    assert "was distilled" in capsys.readouterr().err


def test_a_student_learns_what_its_teacher_does_and_not_what_the_reward_asks():
    def by_height(states):
        return np.float32(np.eye(4)[(states[:, 1] < 1) * 2] * 9)

    student = Student(Agent(by_height, None), EnvSetup("LunarLanderPixels-v0"), seed=0).learn(2400)
    env = gym.make("LunarLanderPixels-v0")
    stacks, states = [env.reset(seed=99)[0]], [env.get_wrapper_attr("state")]
    while states[-1][1] > 0.8:
        stacks.append(env.step(0)[0])
        states.append(env.get_wrapper_attr("state"))
    wanted = by_height(np.array(states)).argmax(axis=1)
    assert wanted.mean() > 0.2 and (student.predict(np.array(stacks), deterministic=True)[0] == wanted).mean() > 0.92


def test_the_plain_route_trains_and_its_model_opens(capsys):
    lander = ["--algo", "dqn", "--env", "LunarLander-v2", "--env-kwargs", "max_episode_steps:8"]
    zoo("train", *lander, "-conf", "rendered-frames.yml", "-n", 40, "-params", "learning_starts:30", "buffer_size:99")
    assert Path("logs/dqn/LunarLander-v2_1/policy_trajectories.png").is_file()
    assert evaluated(capsys, "logs/dqn/LunarLander-v2_1", "--episodes", 2)["mean_length"] == 8
    zoo("enjoy", *lander[:4], "-f", "logs", "-n", 10, "--no-render")
    assert "Episode Length 8" in capsys.readouterr().out


def test_a_copy_of_a_rendering_env_sees_its_own_world():
    recipe = Recipe.read("rendered-frames", "CartPole-v1")
    duplicate = env_maker(make_envs(recipe, 0))(None)
    assert np.array_equal(duplicate.reset(seed=9)[0], recipe.env_setup().make().reset(seed=9)[0])


def test_the_plain_route_in_other_processes_has_no_lander_layout():
    with closing(make_envs(Recipe.read("rendered-frames", "LunarLander-v2"), 0, SubprocVecEnv)) as env:
        assert seen_layout(env) is None


@pytest.mark.parametrize(
    ("env_id", "changes", "other_id"),
    [
        ("LunarLanderPixels-v0", dict(env_kwargs=dict(frame_ages=[3, 2, 1, 0])), "LunarLanderPixels-v0"),
        ("LunarLanderPixels-v0", dict(frame_stack=2, mirror=False), "LunarLanderPixels-v0"),
        ("LunarLander3D-v0", dict(env_kwargs=dict(enable_fuel=True)), "LunarLander3D-v0"),
        ("LunarLander-v2", dict(env_wrapper={"sb3_lander.envs.FuelWrapper": dict(fuel_mass=3)}), "LunarLander-v3"),
        ("LunarLander-v2", dict(env_wrapper={"sb3_lander.envs.FuelWrapper": dict(fuel_mass=3)}), "LunarLanderFuel-v0"),
    ],
)
def test_a_saved_agent_sees_what_it_saw_in_training_even_on_a_named_env(env_id, changes, other_id):
    recipe = Recipe.read("dqn", env_id).changed({**changes, "n_envs": 1, "buffer_size": 200})
    model = make_model(recipe, make_envs(recipe, 0), 0)
    model.save("model.zip")
    saved = open_model("model.zip")
    model.env.seed(5)
    state = model.env.reset()
    for _, step in play_steps(saved.on(choose_env(saved, other_id, {})), 1, 5):
        assert model.predict(state, deterministic=True)[0] == step.action
        state = model.env.step([step.action])[0]
        assert step.done or np.array_equal(state[0, -len(step.observation) :], step.observation)


def test_resuming_on_another_kind_of_lander_is_refused(capsys):
    with pytest.raises(SystemExit):
        zoo("train", "--algo", "dqn", "--env", "LunarLanderFuel-v0", "-i", find_model("calm"))
    assert "LunarLanderFuel-v0 has (9,)" in capsys.readouterr().err


def test_breakout_trains_and_plays_back(capsys):
    breakout = ["--algo", "dqn", "--env", "BreakoutNoFrameskip-v4"]
    small = ["buffer_size:500", "batch_size:4", "convolutions:[[4,8,8]]"]
    zoo("train", *breakout, "-conf", "cnn-breakout.yml", "-n", 100, "--seed", 1, "-params", *small)
    zoo("enjoy", *breakout, "-f", "logs", "-n", 300, "--no-render")
    assert "Atari Episode Score" in capsys.readouterr().out


def test_an_atari_score_is_for_a_whole_game():
    import ale_py

    gym.register_envs(ale_py)

    def make_env(render_mode):
        return AtariWrapper(Monitor(gym.make("BreakoutNoFrameskip-v4")))

    (episode,) = play_episodes(Agent(lambda frames: np.zeros((len(frames), 4)), make_env), 1, 0)
    assert episode.length > 100  # One life of a still paddle lasts about 25 steps.
