import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.box2d.lunar_lander import heuristic
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from sb3_lander.envs import WindWrapper
from sb3_lander.envs.outcomes import outcome_of
from sb3_lander.envs.wind import current_wind
from sb3_lander.errors import InputError


def fly(env, seed):
    state, _ = env.reset(seed=seed)
    rows, infos, done = [], [], False
    while not done:
        state, reward, terminated, truncated, info = env.step(heuristic(env, state))
        rows.append([*state, reward])
        infos.append(info)
        done = terminated or truncated
    return np.array(rows), infos


def windy(**options):
    return WindWrapper(gym.make("LunarLander-v2"), **options)


@pytest.mark.parametrize("seed", range(3))
def test_our_ids_and_zero_wind_are_gymnasiums_episodes_bit_for_bit(seed):
    calm = fly(gym.make("LunarLander-v3"), seed)[0]
    assert np.array_equal(fly(gym.make("LunarLander-v2"), seed)[0], calm)
    assert np.array_equal(fly(windy(wind_power=0, turbulence_power=0, profile="gusts"), seed)[0], calm)
    built_in = gym.make("LunarLander-v3", enable_wind=True, wind_power=15, turbulence_power=1.5)
    assert np.array_equal(fly(gym.make("LunarLanderWind-v0"), seed)[0], fly(built_in, seed)[0])


def test_gymnasium_profile_equals_the_built_in_wind_at_the_same_phase():
    wrapped, built_in = windy(), gym.make("LunarLander-v3")
    state = wrapped.reset(seed=4)[0]
    built_in.reset(seed=4)
    inner = built_in.unwrapped
    inner.enable_wind, inner.wind_idx, inner.torque_idx = (
        True,
        wrapped.force_profiles[0].phase,
        wrapped.torque_profiles[0].phase,
    )
    touched = done = False
    while not done:
        action, on_ground = heuristic(wrapped, state), state[6:].any()
        state, _, terminated, truncated, info = wrapped.step(action)
        assert np.array_equal(state, built_in.step(action)[0])
        assert (info["wind"] == 0) == on_ground
        assert state[6:].any() or on_ground or current_wind(built_in, {}) == pytest.approx(info["wind"])
        touched, done = touched or on_ground, terminated or truncated
    assert touched


def test_wind_accelerates_the_lander_by_force_over_mass():
    calm, env = gym.make("LunarLander-v2"), windy(turbulence_power=0)

    def momentum(each):
        return sum(body.mass * body.linearVelocity.x for body in (each.unwrapped.lander, *each.unwrapped.legs))

    calm.reset(seed=0), env.reset(seed=0), calm.step(0)
    force = env.step(0)[4]["wind"]
    assert momentum(env) - momentum(calm) == pytest.approx(force / 50, rel=1e-3)


@pytest.mark.parametrize("options", [{}, {"profile": "gusts"}, {"random_strength": True}])
def test_wind_repeats_from_a_seed_and_differs_between_episodes(options):
    env = windy(**options)
    first, second, again = ([info["wind"] for info in fly(env, seed)[1]] for seed in (1, None, 1))
    assert first == again and first[:20] != second[:20]
    assert 0 < max(map(abs, first)) <= 15


@pytest.mark.parametrize(
    "make", [lambda: gym.make("LunarLander-v2"), lambda: gym.make("LunarLanderWind-v0"), lambda: windy(profile="gusts")]
)
def test_check_env(make):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check_env(make(), skip_render_check=True)
        check_for_sb3(make())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: WindWrapper(gym.make("LunarLanderWind-v0")), "already has wind"),
        (lambda: WindWrapper(windy()), "already has wind"),
        (lambda: WindWrapper(gym.make("CartPole-v1")), "needs a Lunar Lander"),
        (lambda: windy(wind_power=-1), "wind_power is -1"),
        (lambda: windy(turbulence_power=float("nan")), "turbulence_power is nan"),
        (lambda: windy(profile="gust"), "Did you mean 'gusts'"),
    ],
)
def test_bad_wind_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_outcomes_agree_with_the_final_reward():
    env, seen = gym.make("LunarLanderWind-v0"), set()
    for seed in range(40):
        rows, _ = fly(env, seed)
        outcome, reward = outcome_of(rows[-1, :8], len(rows) == 1000), rows[-1, 8]
        seen.add(outcome)
        assert outcome.startswith("landed") == (reward == 100)
        assert (outcome in ("crashed", "flew_away")) == (reward == -100)
    assert {"landed_on_pad", "landed_off_pad", "crashed"} <= seen
