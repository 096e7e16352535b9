import base64
import io
import json
import pickle
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch as th
from PIL import Image
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize

from sb3_lander.analysis import model_files
from sb3_lander.analysis.model_files import open_model
from sb3_lander.cli.main import main
from sb3_lander.envs import WindWrapper
from sb3_lander.reference.agent import Agent
from sb3_lander.reference.settings import Settings
from tests.helpers import SHARED, small_model, write_config, zoo

ZOO_MODEL = SHARED / "data" / "zoo-dqn-LunarLander-v2.zip"
STATES = th.randn(9, 8, generator=th.Generator().manual_seed(0))


@pytest.fixture
def evaluate(capsys):
    def run(*arguments):
        capsys.readouterr()
        main(["evaluate", *map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["evaluate", *map(str, arguments)])
        assert ending.value.code == 2
        return capsys.readouterr().err

    return run


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def edit_json(path, member, **changes):
    rewrite(path, member, lambda content: json.dumps({**json.loads(content), **changes}))


def test_evaluate_equals_a_plain_loop_in_the_trained_wind(evaluate):
    env = WindWrapper(gym.make("LunarLander-v2"), 9, 1, "gusts")
    model = small_model(env, policy="DuelingPolicy", learning_rate=1e-2).learn(300)
    model.save("model")
    scores = []
    for seed in range(7, 42):
        state, score, done = env.reset(seed=seed)[0], 0, False
        while not done:
            state, reward, terminated, truncated, _ = env.step(model.predict(state, deterministic=True)[0])
            score, done = score + reward, terminated or truncated
        scores.append(score)
    result = evaluate("model.zip", "--episodes", 35, "--seed", 7)
    assert (result["mean_return"], result["std_return"]) == pytest.approx((np.mean(scores), np.std(scores)))
    half = 2.0322 * np.std(scores, ddof=1) / 35**0.5
    assert result["interval"] == pytest.approx([np.mean(scores) - half, np.mean(scores) + half], abs=0.01)
    assert sum(result["outcomes"].values()) == pytest.approx(1) and result["wind"]["wind_power"] == 9
    calm = evaluate("model", "--episodes", 3, "--wind-power", 0, "--turbulence-power", 0)
    assert calm["mean_return"] == evaluate("model", "--episodes", 3, "--env", "LunarLander-v3")["mean_return"]


@pytest.mark.parametrize(
    "options",
    [
        dict(double_q="twin", policy_kwargs=dict(layer_norm=True, input_scale=[2] * 8, value_scale=4)),
        dict(cls=sb3.DQN, policy_kwargs=dict(activation_fn=th.nn.Tanh, net_arch=[5, 6, 7])),
        dict(cls=sb3.DQN, policy_kwargs={}),
    ],
)
def test_networks_are_rebuilt_exactly(options):
    model = small_model(**options).learn(60)
    model.save("model")
    assert th.equal(open_model("model").network(STATES), model.q_net(STATES))


def test_a_reference_checkpoint_opens():
    agent = Agent(8, 4, Settings(layer_norm=True, input_scale=(2,) * 8, value_scale=3), 0)
    agent.save("run/checkpoint.pt")
    assert th.equal(open_model("run").network(STATES), agent.online(STATES))


@pytest.mark.skipif(not ZOO_MODEL.exists(), reason="The zoo's published model is not beside the checkout.")
def test_the_zoos_old_model_scores_as_published(evaluate):
    result = evaluate(ZOO_MODEL, "--env", "LunarLander-v2", "--episodes", 200, "--seed", 0)
    assert result["mean_return"] == pytest.approx(155, abs=10)


class Marker:
    def __reduce__(self):
        return Path.touch, (Path("marker"),)


@pytest.mark.parametrize("cls", [None, sb3.DQN])
def test_nothing_in_a_file_is_unpickled(cls, evaluate, refusal):
    small_model(cls=cls).learn(60).save("model")
    edit_json(
        "model.zip",
        "data",
        _last_obs={":type:": "x", ":serialized:": base64.b64encode(pickle.dumps(Marker())).decode()},
    )
    evaluate("model.zip", "--env", "LunarLander-v2", "--episodes", 1)
    for command in ("record", "plot"):
        main([command, "model.zip", "--env", "LunarLander-v2"])
    assert not Path("marker").exists()
    sb3.DQN.load("model")
    Path("marker").unlink()  # SB3's own load did run it.
    th.save(Marker(), weights := io.BytesIO())
    rewrite("model.zip", "policy.pth", lambda _: weights.getvalue())
    assert "more than weights" in refusal("model.zip") and not Path("marker").exists()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"env": {"id": "marking:Env-v0", "kwargs": {}, "wrappers": []}}, "the env 'marking:Env-v0'"),
        ({"env": {"id": "LunarLander-v2", "kwargs": {}, "wrappers": [["marking.Wrapper", {}]]}}, "marking.Wrapper"),
        ({"env": {"id": "LunarLander-v2", "kwargs": {"render_mode": "human"}, "wrappers": []}}, "render_mode"),
        ({"network": {"activation": "marking.Activation"}}, "marking.Activation"),
        ({"format_version": 99}, "needs a newer sb3_lander"),
    ],
)
def test_names_off_the_known_list_are_refused_and_not_imported(changes, words, refusal, monkeypatch):
    Path("marking.py").write_text("open('marker', 'w')")
    monkeypatch.syspath_prepend(".")
    small_model().save("model")
    edit_json("model.zip", "sb3_lander.json", **changes)
    assert words in refusal("model.zip") and not Path("marker").exists()


class OwnExtractor(FlattenExtractor):
    pass


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sb3.PPO("MlpPolicy", "LunarLander-v2"), "stable_baselines3.common.policies"),
        (lambda: small_model(cls=sb3.DQN, policy_kwargs=dict(features_extractor_class=OwnExtractor)), "OwnExtractor"),
        (lambda: small_model(policy_kwargs=dict(features_extractor_class=OwnExtractor)), "OwnExtractor"),
        (lambda: small_model(VecNormalize(make_vec_env("LunarLander-v2")), sb3.DQN).learn(400), "VecNormalize"),
        (lambda: small_model("CartPole-v1"), "takes 4 inputs"),
    ],
)
def test_what_cannot_be_rebuilt_is_refused_by_name(make, words, refusal):
    make().save("model")
    assert words in refusal("model.zip", "--env", "LunarLander-v2")


def test_a_stock_zoo_run_brings_its_env_and_is_refused_if_normalised(evaluate, refusal):
    for settings in ({}, {"normalize": True}):
        config = write_config(env_id="LunarLander-v3", n_timesteps=8, env_kwargs={"enable_wind": True}, **settings)
        zoo("train", "--algo", "dqn", "--env", "LunarLander-v3", "-conf", config)
    assert evaluate("logs/dqn/LunarLander-v3_1", "--episodes", 1)["wind"]["wind_power"] == 15
    assert "VecNormalize" in refusal("logs/dqn/LunarLander-v3_2")


def test_broken_and_oversized_files(refusal, monkeypatch):
    small_model().save("model")
    Path("cut.zip").write_bytes(Path("model.zip").read_bytes()[:5000])
    assert "cut.zip is damaged" in refusal("cut.zip")
    assert "There is no model" in refusal("absent.zip")
    monkeypatch.setattr(model_files, "LARGEST_UNPACKED", 2**20)
    rewrite("model.zip", "system_info.txt", lambda _: bytes(2**21))
    assert "the limit is 1 MiB" in refusal("model.zip")


def test_record_and_plot_replace_no_file_unasked():
    small_model().save("model")
    for _ in range(2):
        main(["record", "model.zip", "--wind-power", "10"])
    main(["plot", "model.zip", "--axes", "angle", "vy", "--fix", "y=0.5", "--out", "maps"])
    assert Path("model.gif").read_bytes() == Path("model_2.gif").read_bytes()
    assert Image.open("maps/model_policy_angle_vy.png").size == (1000, 440)


@pytest.mark.parametrize("name", ["calm", "wind"])
def test_shipped_agents_land(name, evaluate):
    assert evaluate(name, "--episodes", 30)["mean_return"] > 240
    stored = sb3.DQN.load(open_model(name).path)  # These files are also the samples of format version 1.
    assert th.equal(stored.q_net(STATES), open_model(name).network(STATES))
    assert f"-conf best-{name}.yml" in open_model(name).description["command"]


def test_naming_an_env_does_not_get_round_an_observation_wrapper(refusal):
    small_model(gym.wrappers.NormalizeObservation(gym.make("LunarLander-v2"))).save("model")
    assert "NormalizeObservation" in refusal("model.zip", "--env", "LunarLander-v2")
