"""Files that earlier releases wrote. Each folder holds a run of 200 steps, in wind, with stacking and priorities."""

import json

import pytest

from sb3_lander.cli.main import main
from tests.helpers import ROOT, TRAIN, zoo

MODEL = ROOT / "tests/released/0.1.0/LunarLander-v2.zip"


def test_a_model_scores_what_its_own_release_printed(capsys):
    main(["evaluate", str(MODEL), "--episodes", "3", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert (result["mean_return"], result["predicted_return"]) == pytest.approx((-612.83, 0.59168), rel=1e-4)


def test_a_run_resumes_with_its_buffer(capsys):
    zoo("train", *TRAIN, "-i", MODEL, "-n", 100)
    printed = capsys.readouterr()
    assert "in wind 5" in printed.out and "from step 200 to at most 300" in printed.out
    assert "replay buffer" not in printed.err
