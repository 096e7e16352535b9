import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
from PIL import Image, ImageSequence
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from sb3_lander import DQN
from sb3_lander.analysis.play import held_out_seed, play_episodes
from sb3_lander.callbacks import GifRecorder, PolicyPlots, SolveThreshold
from sb3_lander.callbacks.records import Evaluations
from sb3_lander.dqn.live_agent import agent_of, history_of
from sb3_lander.errors import InputError
from tests.helpers import Scripted, events_in, small_model, weights_of

both_classes = pytest.mark.parametrize("cls", [DQN, sb3.DQN])


def solve(env, cls=DQN, steps=1000, **options):
    model = small_model(env, cls, learning_starts=10_000).learn(steps, SolveThreshold(folder="run", **options))
    return model, json.loads(Path("run/solved.json").read_text())


@both_classes
def test_solved_at_the_first_full_window_that_averages_200(cls):
    model, report = solve(Scripted([0] * 40 + [250], copy_score=250), cls)
    assert (report["solved"], report["episode"], report["step"], report["attempts"]) == (True, 120, 600, 1)
    assert model.num_timesteps == 600 and report["seconds"] > 0


@pytest.mark.parametrize(("scores", "steps"), [([5000, 0], 1000), ([300], 490)])
def test_a_lucky_episode_or_a_short_window_is_not_solved(scores, steps, capsys):
    _, report = solve(Scripted(scores, copy_score=300), steps=steps)
    assert not report["solved"] and report["attempts"] == 0
    assert "Not solved" in capsys.readouterr().out


def test_a_failed_confirmation_trains_on_and_uses_new_seeds():
    env = Scripted([300], copy_score=199)
    _, report = solve(env, steps=720)
    assert [each["episode"] for each in report["confirmations"]] == [100, 120, 140] and not report["solved"]
    seeds = [seed for seed in env.seeds if seed]
    assert len(set(seeds)) == 300 and min(seeds) >= 2**32


def test_carrying_on_keeps_the_confirmed_weights():
    model, report = solve(Scripted([300], copy_score=300), stop=False)
    assert model.num_timesteps == 1000 and DQN.load("run/solved_model").num_timesteps == report["step"] == 500


class Noisy(gym.ObservationWrapper):
    """Draws from the global generator, as users' wrappers do."""

    def observation(self, observation):
        return observation + np.random.normal(0, 0.01, 8).astype(np.float32)


@both_classes
def test_callbacks_write_their_files_and_change_nothing_learned(cls):
    def trained(callbacks):
        return small_model(Noisy(gym.make("LunarLander-v2")), cls, tensorboard_log="tb").learn(400, callbacks)

    plots = PolicyPlots([("x", "y"), ("angle", "x")])
    model = trained([SolveThreshold(-1e4, 2, 2, stop=False), GifRecorder(every_steps=300), plots, Evaluations(150, 2)])
    assert history_of(model).solved and np.array_equal(weights_of(model), weights_of(trained([])))
    pictures = {"before.gif", "step_300.gif", "after.gif", "policy_x_y.png", "policy_angle_x.png", "learning_curve.png"}
    assert pictures < {file.name for file in Path("tb/DQN_1").iterdir()}
    assert [image.step for image in events_in("tb/DQN_1").Images("agent/episode")] == [0, 300, 400]


def test_the_gif_runs_at_the_worlds_speed():
    model = small_model().learn(0, GifRecorder(folder="run"))
    (episode,) = play_episodes(agent_of(model), 1, held_out_seed(0, "picture"))
    with Image.open("run/after.gif") as gif:
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert sum(delays[:-1]) == pytest.approx(20 * episode.length, abs=60)


def test_episodes_outside_training_see_what_the_vec_env_would_show():
    def wrapped():
        return VecNormalize(VecFrameStack(make_vec_env("LunarLander-v2", env_kwargs={"render_mode": None}), 3))

    model = small_model(wrapped(), learning_rate=1e-2).learn(600)
    env, expected = model.env, []
    env.training = False
    for seed in range(5, 40):
        env.seed(seed)
        observation, done = env.reset(), False
        while not done:
            observation, _, (done,), (info,) = env.step(model.predict(observation, deterministic=True)[0])
        expected.append(info["episode"]["r"])
    assert [episode.score for episode in play_episodes(agent_of(model), 35, 5)] == pytest.approx(expected)


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(InputError, match="Did you mean 'angle'"):
        PolicyPlots([("x", "angel")])
    with pytest.raises(InputError, match="window is 1"):
        SolveThreshold(window=1)
