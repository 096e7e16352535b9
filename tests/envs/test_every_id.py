import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import InputError

ENVS = {
    "fuel": ("LunarLanderFuel-v0", {}),
    "fuel in wind": ("LunarLanderFuel-v0", dict(enable_wind=True)),
    "pixels": ("LunarLanderPixels-v0", {}),
    "pixels in wind": ("LunarLanderPixels-v0", dict(enable_wind=True)),
    "3d": ("LunarLander3D-v0", {}),
    "3d with all": ("LunarLander3D-v0", dict(enable_wind=True, enable_fuel=True)),
}
each_env = pytest.mark.parametrize(("env_id", "kwargs"), ENVS.values(), ids=ENVS)


def episode(env, seed, idle=False):
    rng, observations, score, done = np.random.default_rng(seed), [env.reset(seed=seed)[0]], 0.0, False
    while not done:
        observation, reward, terminated, truncated, _ = env.step(0 if idle else rng.integers(env.action_space.n))
        observations.append(observation)
        score, done = score + reward, terminated or truncated
    return np.array(observations), score


@each_env
@pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
def test_gymnasiums_checker_passes(env_id, kwargs, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gym.make(env_id, **kwargs))


@each_env
def test_a_seed_repeats_its_episode_whatever_came_before_and_in_a_copy(env_id, kwargs):
    fresh, used = gym.make(env_id, **kwargs), gym.make(env_id, **kwargs)
    episode(used, 1)
    used.reset()
    for _ in range(20):
        used.step(2)
    expected = episode(fresh, 5)
    for env in (copy.deepcopy(used), used, gym.make(used.spec), EnvSetup.from_spec(used.spec).make()):
        observations, score = episode(env, 5)
        assert np.array_equal(observations, expected[0]) and score == expected[1]
    assert not np.array_equal(episode(fresh, 6)[0][1], expected[0][1])


@each_env
@pytest.mark.parametrize("idle", [False, True], ids=["random", "idle"])
def test_random_play_and_doing_nothing_score_far_below_zero(env_id, kwargs, idle):
    env = gym.make(env_id, **kwargs)
    assert np.mean([episode(env, seed, idle)[1] for seed in range(20)]) < -90


@pytest.mark.parametrize("env_id", ["LunarLanderFuel-v0", "LunarLanderPixels-v0", "LunarLander3D-v0"])
def test_wind_can_be_added_and_none_changes_nothing(env_id):
    calm = episode(gym.make(env_id), 2)[0]
    assert np.array_equal(episode(EnvSetup(env_id).with_wind(wind_power=0).make(), 2)[0], calm)
    windy = EnvSetup(env_id, dict(enable_wind=True)).with_wind(wind_power=7)
    assert windy.wind() == dict(wind_power=7, turbulence_power=1.5)
    assert not np.array_equal(episode(windy.make(), 2)[0][:40], calm[:40])


@pytest.mark.parametrize(
    ("env_id", "kwargs"),
    [
        ("LunarLanderFuel-v0", dict(burn_seconds=0)),
        ("LunarLanderFuel-v0", dict(fuel_mass=-1)),
        ("LunarLanderFuel-v0", dict(tank=3)),
        ("LunarLanderPixels-v0", dict(frame_ages=[0, 500])),
        ("LunarLanderPixels-v0", dict(frame_ages=4)),
        ("LunarLander3D-v0", dict(gravity=3)),
        ("LunarLander3D-v0", dict(enable_fuel="no")),
        ("LunarLander3D-v0", dict(fuel_mass=3)),
    ],
)
def test_a_bad_argument_is_named(env_id, kwargs):
    with pytest.raises(InputError, match=next(iter(kwargs))):
        EnvSetup(env_id, kwargs).make()


def test_a_missing_mujoco_gives_its_install_command(monkeypatch):
    monkeypatch.setattr("sb3_lander.errors.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[3d\]"):
        gym.make("LunarLander3D-v0")
