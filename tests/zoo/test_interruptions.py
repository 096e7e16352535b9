import os
import shlex
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from sb3_lander import DQN
from sb3_lander.analysis.model_files import find_model
from tests.helpers import CHILD_ENV, TRAIN, events_in, python, write_config, zoo

pytestmark = pytest.mark.skipif(os.name == "nt", reason="These are POSIX signals and limits.")
RUN = Path("logs/dqn/LunarLander-v2_1")


@pytest.mark.parametrize(
    ("what", "saving", "status", "step"),
    [
        ("SIGINT", False, 130, 400),
        ("SIGINT", True, 130, 404),
        ("SIGTERM", False, 143, 400),
        ("SIGTERM", True, 143, 404),
        ("SIGKILL", False, -9, 200),
        ("SIGKILL", True, -9, 200),
        ("full_disk", True, 1, 200),
    ],
)
def test_the_newest_checkpoint_resumes_with_its_step_and_epsilon(what, saving, status, step, capsys):
    fault = {"tests.zoo.faults.Fault": {"what": what, "saving": saving}}
    config = write_config(callback=[fault], n_timesteps=800, exploration_fraction=1.0)
    result = python("-m", "rl_zoo3.train", *TRAIN, "-conf", config, "--eval-freq", 900)
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    assert all(zipfile.ZipFile(file).testzip() is None for file in RUN.glob("*.zip"))
    newest = find_model(RUN)
    assert newest.name == f"rl_model_{step}_steps.zip"
    assert DQN.load(newest).exploration_rate == pytest.approx(1 - 0.95 * step / 800)
    printed = shlex.split(result.stderr.splitlines()[-1])[3:] if status > 128 else [*TRAIN, "-i", newest]
    zoo("train", *printed, "--log-interval", 1)
    assert status < 128 or printed[-2:] == ["--eval-freq", "900"]
    output, later = capsys.readouterr(), RUN.with_name("LunarLander-v2_2")
    assert f"from step {step} to at most 800" in output.out and "Missing" not in output.err
    curve = events_in(later).Scalars("rollout/exploration_rate")
    assert [each.value for each in curve] == pytest.approx([1 - 0.95 * each.step / 800 for each in curve], abs=1e-6)
    assert curve[-1].step == 800 and [each.step for each in curve] == sorted(each.step for each in curve)


def test_ctrl_c_in_a_terminal_reaches_subprocess_envs_too():
    config = write_config(n_timesteps=10**7, n_envs=2, dqn_class="stable_baselines3.DQN")
    command = [
        sys.executable,
        "-u",
        "-m",
        "rl_zoo3.train",
        *TRAIN,
        "-conf",
        config,
        "--vec-env",
        "subproc",
        "--verbose",
        "2",
    ]
    options = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=CHILD_ENV, start_new_session=True)
    with subprocess.Popen(command, **options) as process:
        next(line for line in process.stdout if "ep_rew_mean" in line)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "Resume with" in errors, errors
    assert DQN.load(find_model(RUN)).num_timesteps > 0
