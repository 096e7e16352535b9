import numpy as np
import pytest

from sb3_lander.analysis import statistics
from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.charts import mean_curve
from sb3_lander.analysis.history import rolling_mean
from sb3_lander.analysis.policy_maps import policy_grid
from sb3_lander.analysis.results import Group
from sb3_lander.envs.layouts import LANDER


def group(label, scores, steps=None):
    runs = [
        {"final": {"mean_return": score}, "solved": step and {"step": step}}
        for score, step in zip(scores, steps or [None] * len(scores), strict=True)
    ]
    return Group(label, "ours", "", {}, runs)


def test_by_hand():
    assert statistics.iqm([-900, 1, 2, 3, 4, 5, 6, 900]) == 3.5
    assert statistics.probability_of_improvement([1, 3], [1, 2]) == (0.5 + 0 + 1 + 1) / 4
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert statistics.median_or_none([1, 2, np.inf]) == 2 and statistics.median_or_none([1, np.inf]) is None
    assert rolling_mean([2, 4, 9], 2).tolist() == [2, 3, 6.5]


def test_the_bootstrap_interval_mostly_covers_the_truth():
    intervals = [statistics.iqm_interval(scores) for scores in np.random.default_rng(0).normal(size=(100, 20))]
    assert 88 <= sum(low < 0 < high for low, high in intervals) <= 99


def test_verdicts():
    def verdict(*groups):
        return statistics.compare_family(groups)[0]["verdict"]

    assert verdict(group("a", [250, 260, 255]), group("b", [-100, -120, -90])) == "a scores higher"
    assert verdict(group("a", [250, 200, 280]), group("b", [240, 190, 270])) == "3 seeds are too few to tell them apart"
    assert verdict(group("a", [250]), group("b", [-100])).startswith("1 seed is too few")
    assert verdict(group("a", [1] * 5), group("b", [1] * 5, [1, 2, 3, 4, 5])) == "b solves in fewer steps"


def test_equal_agents_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    families = [statistics.compare_family([group(name, rng.normal(size=5)) for name in "abcd"]) for _ in range(60)]
    assert sum(any("higher" in each["verdict"] for each in family) for family in families) <= 6


def test_curves_average_runs_and_hold_one_that_ended():
    runs = [
        {"history": {"scores": scores, "steps": steps}} for scores, steps in (([0, 10], [0, 10]), ([0, 60], [0, 30]))
    ]
    x, mean, _ = mean_curve(runs, "steps", 1)
    assert (x[-1], mean[-1]) == (20, (10 + 40) / 2)


def test_the_policy_grid_puts_each_variable_on_its_axis():
    states = policy_grid(Agent(lambda states: states, None), LANDER, ("angle", "y"), {"vy": -0.3})
    assert states[0, -1].tolist() == pytest.approx([0, 0, 0, -0.3, 0.8, 0, 0, 0])
    assert states[-1, 0].tolist() == pytest.approx([0, 1.5, 0, -0.3, -0.8, 0, 0, 0])
