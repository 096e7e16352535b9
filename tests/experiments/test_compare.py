import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from sb3_lander.cli.main import main
from sb3_lander.errors import InputError
from sb3_lander.experiments.sweep import plan_sweep
from sb3_lander.settings.recipe import Recipe
from tests.helpers import ROOT, events_in, python, write_config

LABEL, FORMULA = "<b>&=1+1", "=1+1 $x^$"
AGENTS = ["sb3", "reference", "fast", "twin+prioritized", "random", "heuristic", "tabular"]
QUICK = ["--episodes", "2", "--jobs", "1"]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    out = tmp_path_factory.mktemp("compare")
    variants = ["--variant", LABEL, "gamma=0.9", "--variant", FORMULA, "gamma=0.8"]
    recipe = ["--config", "soft-update-slow", "--set", "loss=huber", "--timesteps", 600]
    result = python(
        ROOT / "scripts/compare.py", "--agents", *AGENTS, *variants, *recipe, "--seeds", 1, *QUICK, "--out", out
    )
    assert result.returncode == 0, result.stderr
    return out, result.stdout


pytestmark = pytest.mark.xdist_group("compare")


def test_every_agent_reports_and_logs_alike(compared):
    out, printed = compared
    results = json.loads((out / "results.json").read_text())
    runs = {group["label"]: group["runs"][0] for group in results["groups"]}
    assert (
        list(runs) == [*AGENTS, LABEL, FORMULA]
        and LABEL in printed
        and "Changed from the recipe: loss=huber" in printed
    )
    assert runs["sb3"]["trainer"].startswith("stable_baselines3.DQN") and "compiled" in runs["fast"]["trainer"]
    assert runs["heuristic"]["wind_grid"][0][0] > 100 > runs["random"]["wind_grid"][0][0]
    stock, reference = ({*events_in(out / runs[name]["folder"]).Tags()["scalars"]} for name in ("sb3", "reference"))
    assert reference == stock
    for run in runs.values():
        logged = np.loadtxt(out / run["folder"] / "0.monitor.csv", delimiter=",", skiprows=2, ndmin=2)[:, 0]
        assert logged == pytest.approx(
            json.loads((out / run["folder"] / "result.json").read_text())["history"]["scores"]
        )


def test_labels_stay_text_in_the_page_and_the_spreadsheet(compared):
    page = (compared[0] / "report.html").read_text()
    assert html.escape(LABEL) in page and LABEL not in page and not re.search(r'(src|href)="(?!data:)', page)
    with (compared[0] / "results.csv").open(encoding="utf-8-sig") as file:
        assert [row["agent"] for row in csv.DictReader(file)][-2:] == [LABEL, f"'{FORMULA}"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")
def test_the_report_loads_in_a_browser(compared):
    probe = """<script>onload = () => document.body.replaceChildren(JSON.stringify({
        broken: [...document.images].filter(image => !image.naturalWidth).length, images: document.images.length,
        bold: document.querySelectorAll("b").length, text: document.body.innerText}))</script>"""
    Path("page.html").write_text((compared[0] / "report.html").read_text() + probe)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), Path("page.html").resolve().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    seen = json.loads(html.unescape(dom.split("<body>")[1].split("</body>")[0]))
    assert (seen["broken"], seen["images"], seen["bold"]) == (0, 1 + 2 * 9, 0)
    assert LABEL in seen["text"] and "too few to tell them apart" in seen["text"]


def sweep(*arguments):
    main(["sweep", "--config", "config.yml", *QUICK, *map(str, arguments)])
    return json.loads(Path("logs/sweep/results.json").read_text())


def test_only_missing_jobs_run_and_other_settings_are_never_reused(capsys):
    write_config(n_timesteps=200)
    first = sweep("--param", "gamma=0.9,0.99", "--seeds", 1)
    again = sweep("--param", "gamma=0.9,0.99", "--seeds", 2)
    assert "4 jobs, of which 2 are already done" in capsys.readouterr().out
    assert again["groups"][0]["runs"][0] == first["groups"][0]["runs"][0]
    write_config(n_timesteps=200, batch_size=8)
    sweep("--param", "gamma=0.9", "--seeds", 1)
    assert "1 jobs, of which 0 are already done" in capsys.readouterr().out


def test_a_dead_or_diverging_job_costs_no_other():
    write_config(n_timesteps=200, env_wrapper=[{"tests.experiments.faults.DiesOnSeed": {"seed": 1000}}])
    with pytest.raises(SystemExit) as ending:
        sweep("--param", "learning_rate=1e-3,1e30", "--seeds", 3)
    sound, diverging = json.loads(Path("logs/sweep/results.json").read_text())["groups"]
    assert (
        ending.value.code == 1 and [run["seed"] for run in sound["runs"]] == [0, 2] and len(diverging["failures"]) == 3
    )
    assert "training diverged" in Path("logs/sweep/report.html").read_text()


def test_planning():
    base = Recipe.read("soft-update-slow", "LunarLander-v2")
    values = {"gamma": [0.9, 0.99], "tau": [0.001, 0.01], "wind_power": [5]}
    contenders, panels = plan_sweep("fast", base, values, False, 1)
    assert [each.label for each in contenders] == ["gamma=0.9", "base", "tau=0.01", "wind_power=5"]
    assert panels[1].lines == {"0.001": ["base"], "0.01": ["tau=0.01"]}
    assert contenders[2].recipe["tau_per_update"] == 0.01 and contenders[3].recipe.env_setup().wind()["wind_power"] == 5
    contenders, panels = plan_sweep("fast", base, values, True, 1)
    assert len(contenders) == 4 and len(panels[0].lines["0.9"]) == 2
    with pytest.raises(InputError, match="1,000,000,000 jobs, and the limit is 5,000"):
        plan_sweep("fast", base, dict.fromkeys(["gamma", "tau", "n_steps"], range(1000)), True, 1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["compare", "--config", "soft-update-slow"], "sb3 (stable_baselines3.DQN) cannot honour loss: 'mse'"),
        (["compare", "--agents", "duelling"], "Did you mean 'dueling'"),
        (["compare", "--agents", "fast,fast"], "named twice"),
        (["sweep", "--param", "gamma=0.9,2"], "gamma is 2"),
        (["sweep", "--param", "gamma"], "must look like"),
    ],
)
def test_bad_input_is_refused_before_any_folder(arguments, words, capsys):
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    assert ending.value.code == 2 and words in capsys.readouterr().err and not Path("logs").exists()


@pytest.mark.parametrize("agent", ["fast", "reference"])
def test_one_solve_rule_stops_every_agent_and_shows_in_the_report(agent, capsys):
    rule = {"threshold": -1e4, "window": 3, "confirm_episodes": 2}
    write_config(n_timesteps=5000, callback=[{"sb3_lander.callbacks.SolveThreshold": rule}])
    results = sweep("--param", "gamma=0.9", "--seeds", 1, "--agent", agent)
    solved = results["groups"][0]["runs"][0]["solved"]
    assert solved["episode"] == 3 and results["ranking"][0]["to_solve"] == solved
    assert re.search(rf"1/1 +3 +{solved['step']:,} +{solved['seconds']:.1f} ", capsys.readouterr().out)
    with open("logs/sweep/results.csv", encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["solved_step"] == str(solved["step"])
