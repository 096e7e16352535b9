"""The real zoo, in processes of its own."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stable_baselines3 as sb3
from PIL import Image

from sb3_lander.cli.main import main
from tests.helpers import CHILD_ENV, ROOT, TRAIN, events_in, python, weights_of, write_config

RUN = Path("logs/dqn/LunarLander-v2_1")


def test_the_bare_command_solves_and_enjoy_plays_it(capsys):
    trained = python("-m", "rl_zoo3.train", *TRAIN)
    assert trained.returncode == 0 and "Warning" not in trained.stderr, trained.stderr
    for words in (
        "sb3_lander.DQN on cpu with the fast",
        "Solved at episode",
        "landed on the pad",
        "tensorboard --logdir logs",
    ):
        assert words in trained.stdout
    assert len(trained.stdout.splitlines()) < 25
    solved = json.loads((RUN / "solved.json").read_text())
    scores = np.loadtxt(RUN / "0.monitor.csv", delimiter=",", skiprows=2)[:, 0]
    assert len(scores) == solved["episode"] and scores[-100:].mean() >= 200

    events = events_in(RUN)
    assert events.Scalars("rollout/ep_rew_mean")[-1].step == solved["step"]
    assert {"train/loss", "train/q_mean", "outcomes/landed_on_pad", "eval/mean_reward"} <= {*events.Tags()["scalars"]}
    for tag, name in (("plots/policy_x_y", "policy_x_y.png"), ("plots/learning_curve", "learning_curve.png")):
        assert events.Images(tag)[-1].encoded_image_string == (RUN / name).read_bytes()
    assert Image.open(io.BytesIO(events.Images("agent/episode")[-1].encoded_image_string)).n_frames > 30

    main(["evaluate", str(RUN), "--env", "LunarLander-v3", "--json"])
    # Another CPU trains other weights from this seed, so this leaves room below the confirmed 200.
    assert json.loads(capsys.readouterr().out)["mean_return"] >= 170
    watch = trained.stdout.split("Watch it:")[1].splitlines()[0].split()
    enjoyed = python(*watch[1:], "--no-render", "-n", 3000)
    assert float(enjoyed.stdout.split("Mean reward: ")[1].split()[0]) > 100, enjoyed.stderr


def test_a_run_that_is_not_ours_is_the_same_without_the_plugin():
    arguments = ["--algo", "dqn", "--env", "LunarLander-v3", "--seed", 3, "-n", 200, "--eval-freq", -1]
    assert "sb3_lander" not in python("-m", "rl_zoo3.train", *arguments).stdout
    Path("custom_envs.py").touch()  # Hides ours.
    assert python("-m", "rl_zoo3.train", *arguments).returncode == 0
    plugged, bare = (sb3.DQN.load(f"logs/dqn/LunarLander-v3_{number}/LunarLander-v3.zip") for number in (1, 2))
    assert plugged._n_updates > 0 and np.array_equal(weights_of(plugged), weights_of(bare))


def test_gym_packages_gets_past_a_users_own_custom_envs():
    Path("custom_envs.py").touch()
    result = python("-m", "rl_zoo3.train", *TRAIN, "-conf", write_config(), "--gym-packages", "sb3_lander.zoo")
    assert "fast (compiled) learner" in result.stdout, result.stderr


def test_the_hook_works_when_the_manager_is_imported_first():
    code = (
        "from rl_zoo3.exp_manager import ExperimentManager as M\n"
        "print([type(M(None, 'dqn', env, 'logs')).__name__ for env in ('LunarLander-v2', 'CartPole-v1')])"
    )
    assert python("-c", code).stdout.strip() == "['DqnManager', 'ExperimentManager']"


def test_a_fault_in_the_plugin_is_shown():
    result = python("-c", "import sys; sys.modules['sb3_lander.zoo'] = None; import rl_zoo3.import_envs")
    assert "sb3_lander could not plug into RL Zoo3" in result.stderr


def test_importing_and_help_load_neither_torch_nor_the_zoo():
    result = python("-X", "importtime", "-m", "sb3_lander", "--help")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "compare" in result.stdout and "sb3_lander" in loaded and not loaded & {"torch", "rl_zoo3", "numba"}


@pytest.mark.skipif(os.name == "nt", reason="The cache folders differ.")
def test_kernels_run_where_no_cache_can_be_written():
    shutil.copytree(ROOT / "sb3_lander", "sb3_lander", ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in ("sb3_lander/replay/__pycache__", "home"):
        Path(blocked).touch()  # Permissions would not stop root, but a file in a folder's place does.
    home = str(Path("home").resolve())
    code = "from sb3_lander.replay.sum_tree import *; t = empty_tree(2); set_leaves(t, np.arange(2), np.ones(2))"
    code += "; print(t[1], set_leaves.stats.cache_path)"
    env = {**CHILD_ENV, "HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    assert subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True).stdout.split() == [
        "2.0",
        "None",
    ]
