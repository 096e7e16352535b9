import inspect
from pathlib import Path

import pytest
import stable_baselines3 as sb3

from sb3_lander import DQN
from sb3_lander.errors import InputError
from sb3_lander.experiments import building
from sb3_lander.settings.recipe import DEFAULTS, Recipe
from sb3_lander.settings.yaml_files import RECIPE_FOLDER, parse_yaml

CLEAN = "LunarLander-v2:\n  n_timesteps: 2000\n  learning_rate: 0.001\n  buffer_size: 100000\n"
BASE = Recipe("LunarLander-v2", {"n_timesteps": 100})


def read(content):
    Path("mine.yml").write_bytes(content)
    return Recipe.read("mine.yml", "LunarLander-v2")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("2000", "2e3").replace("0.001", "1e-3").replace("100000", "1e5").encode(),
        CLEAN.replace("2000", "2.0e3").replace("0.001", "'1E-3'").replace("100000", "100_000").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_a_file_as_people_type_and_save_it_reads_like_a_clean_one(content):
    values = read(content).values
    assert values == {"n_timesteps": 2000, "learning_rate": 0.001, "buffer_size": 100_000}
    assert type(values["buffer_size"]) is int


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "  gama: 0.9\n", "Unknown setting 'gama'. Did you mean 'gamma'"),
        (CLEAN + "  buffer_size: 5\n", "'buffer_size' is given twice"),
        (CLEAN + "\tgamma: 1\n", "not valid YAML"),
        (CLEAN + "  gamma: 0,99\n", "gamma is '0,99'"),
        ("CartPole-v1: {}", "no settings under 'LunarLander-v2'"),
    ],
)
def test_a_faulty_file_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        read(text.encode())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gamma": 1.5}, "gamma is 1.5, but must be a number from 0 to 1"),
        ({"tau": 0}, "tau is 0, but must be a number above 0"),
        ({"batch_size": 0}, "batch_size is 0"),
        ({"batch_size": 2.5}, "batch_size is 2.5"),
        ({"batch_size": 64, "buffer_size": 10}, "at most buffer_size"),
        ({"env_kwargs": {"enable_wind": True, "wind_power": -3}}, "wind_power is -3"),
        ({"env_kwargs": {"wind_power": 3}}, "no effect without enable_wind"),
        ({"env_kwargs": {"continuous": True}}, "needs discrete actions"),
        ({"env_kwargs": {"enable_wnd": True}}, "Did you mean 'enable_wind'"),
        ({"exploration_steps": 5, "exploration_exp_rate": 0.1}, "set only one"),
        ({"buffer_size": 1e12}, "buffer_size is 1,000,000,000,000, which needs"),
        ({"policy_kwargs": {"netarch": [4]}}, "Did you mean 'net_arch'"),
        ({"double_q": "twin", "advantage_learning": 0.5}, "must be 0 when double_q"),
        ({"policy": None}, "policy is None"),
        ({"policy": "MLPPolicy"}, "Unknown policy"),
        ({"normalize": True, "frame_stack": 2}, "normalize and frame_stack"),
        ({"mirror": True, "frame_stack": 2}, "mirror is true"),
    ],
)
def test_bad_settings_name_the_key_and_the_value(changes, message):
    with pytest.raises(InputError, match=message):
        recipe = BASE.changed(changes)
        recipe.check()
        building.make_model(recipe, building.make_envs(recipe, 0), 0)


def test_a_change_replaces_its_alternatives():
    soft = BASE.changed({"tau_per_update": 0.1, "exploration_steps": 10})
    assert soft.changed({"tau": 0.5})["tau_per_update"] == 0.5
    assert soft.changed({"target_update_interval": 7})["tau_per_update"] is None
    assert soft.changed({"exploration_fraction": 0.3})["exploration_steps"] is None


def test_defaults_are_those_of_both_dqn_classes():
    ours, stock = (inspect.signature(cls).parameters for cls in (DQN, sb3.DQN))
    assert [(each.name, each.default) for each in ours.values()][: len(stock)] == [
        (each.name, each.default) for each in stock.values()
    ]
    shared = DEFAULTS.keys() & ours.keys() - {"policy"}
    assert {key: DEFAULTS[key] for key in shared} == {key: ours[key].default for key in shared}


@pytest.mark.parametrize("path", sorted(RECIPE_FOLDER.glob("*.yml")), ids=lambda path: path.name)
def test_every_shipped_recipe_builds(path):
    for env_id in parse_yaml(path.read_bytes(), path.name):
        recipe = Recipe.read(path.stem, "LunarLander-v2" if env_id == "default" else env_id)
        recipe.check()
        assert building.make_model(recipe, building.make_envs(recipe, 0), 0).gamma == recipe["gamma"]
