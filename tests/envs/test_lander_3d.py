import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sb3_lander.envs.layouts import LANDER_3D
from sb3_lander.envs.outcomes import outcome_of
from sb3_lander.replay.reflections import Reflections

NAMES = list(LANDER_3D.variables)


def placed(position, velocity=(0,) * 6, attitude=None, **kwargs):
    """The position's height is that of the feet, when upright."""
    env = gym.make("LunarLander3D-v0", **kwargs)
    env.reset(seed=0)
    data = env.unwrapped.data
    data.qpos[:3], data.qvel[:] = np.add(position, (0, 0.78, 0)), velocity
    if attitude is not None:
        data.qpos[3:] = attitude.as_quat(scalar_first=True)
    return env


def named(observation):
    return dict(zip(NAMES, observation.tolist(), strict=True))


@pytest.mark.parametrize(
    ("position", "velocity", "lean", "outcome", "last_reward"),
    [
        ((1, 0.1, -1), (0.2, -1, 0), 0.1, "landed_on_pad", 100),
        ((1.6, 0.1, 1.6), (0, -1, 0), 0, "landed_off_pad", 0),
        ((0, 0.1, 0), (0, -3.1, 0), 0, "crashed", -100),
        ((0, 0.4, 0), (0, 0, 0), 1.3, "crashed", -100),
        ((7, 5, 7), (2, 0, 2), 0, "flew_away", -100),
    ],
)
def test_each_way_to_end(position, velocity, lean, outcome, last_reward):
    env, terminated = placed(position, (*velocity, 0, 0, 0), Rotation.from_rotvec((lean, 0, 0))), False
    while not terminated:
        state, reward, terminated, truncated, _ = env.step(0)
        assert not truncated
    assert outcome_of(state, False, LANDER_3D) == outcome and reward == pytest.approx(last_reward, abs=0.5)
    assert outcome == "crashed" or state[[6, 7, 12, 13]].tolist() == [outcome != "flew_away"] * 4


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (1, dict(vx=-12 / 5 * 0.2, angular_velocity=4.8 / 0.9 * 0.4)),
        (2, dict(vy=87 / 5 * 20 / 150)),
        (3, dict(vx=12 / 5 * 0.2, angular_velocity=-4.8 / 0.9 * 0.4)),
        (4, dict(vz=-12 / 5 * 0.2, angular_velocity_z=4.8 / 0.9 * 0.4)),
        (5, dict(vz=12 / 5 * 0.2, angular_velocity_z=-4.8 / 0.9 * 0.4)),
        (6, dict(spin=2 / 0.9 * 0.4)),
        (7, dict(spin=-2 / 0.9 * 0.4)),
    ],
)
def test_each_engine_by_hand_at_any_heading(action, expected):
    state = named(placed((0, 5, 0), attitude=Rotation.from_rotvec((0, 2.5, 0)), gravity=0).step(action)[0])
    rates = {name: value / 0.02 for name, value in state.items() if name.startswith(("v", "angular", "spin"))}
    assert rates == pytest.approx({**dict.fromkeys(rates, 0), **expected}, abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_observation_and_reward_equal_scipys_rotations(seed):
    rng = np.random.default_rng(seed)
    heading, (lean_z, lean_x) = Rotation.from_rotvec((0, rng.uniform(-3, 3), 0)), rng.uniform(-1, 1, 2)
    position = rng.uniform(2, 5, 3)
    env = placed(position, attitude=heading * Rotation.from_rotvec((-lean_z, 0, lean_x)), gravity=0)
    before = named(env.step(0)[0])
    x, y, z = heading.inv().apply(position) / (10, 20 / 3, 10)
    expected = dict(x=x, y=y, z=z, angle=lean_x, angle_z=lean_z)
    assert {name: before[name] for name in expected} == pytest.approx(expected, abs=1e-5)

    def cost(state):
        groups = ("x", "y", "z"), ("vx", "vy", "vz"), ("angle", "angle_z")
        return 100 * sum(np.linalg.norm([state[name] for name in group]) for group in groups)

    after, reward = env.step(2)[:2]
    assert reward == pytest.approx(cost(before) - cost(named(after)) - 0.3, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_every_reflection_of_a_flight_is_a_flight(seed):
    def start_from(state):
        attitude = Rotation.from_rotvec((-state["angle_z"], 0, state["angle"]))
        turning = np.array([-state["angular_velocity_z"], state["spin"], state["angular_velocity"]]) / 0.4
        speed = state["vx"] * 5, state["vy"] * 7.5, state["vz"] * 5
        return placed((state["x"] * 10, state["y"] * 20 / 3, state["z"] * 10), (*speed, *turning), attitude)

    rng, reflections = np.random.default_rng(seed), Reflections(LANDER_3D)
    starts = np.tile(rng.uniform(-0.15, 0.15, len(NAMES)).astype(np.float32), (1, 8, 1))
    starts[..., 1] = 0.015  # Low enough for legs to touch.
    reflections.of_observations(starts)
    assert len({tuple(start) for start in starts[0]}) == 8
    envs, touched = [start_from(named(start)) for start in starts[0]], False
    for action in rng.permutation(np.repeat([0, 0, 1, 3, 4, 5, 6, 7, 2], 2)):
        actions = np.full((1, 8), action)
        reflections.of_actions(actions)
        reached = np.array([[env.step(each)[0] for env, each in zip(envs, actions[0], strict=True)]])
        expected = np.tile(reached[:, :1], (1, 8, 1))
        reflections.of_observations(expected)
        assert reached == pytest.approx(expected, abs=2e-3)
        touched = touched or reached[..., 6:8].any()
    assert touched


def test_wind_pushes_and_twists_by_what_it_reports():
    state, _, _, _, info = placed((0, 5, 0), gravity=0, enable_wind=True).step(0)
    state = named(state)
    assert [state["vx"], state["vz"]] == pytest.approx(np.array(info["wind"]) / 5 * 0.02 * 0.2, rel=1e-3)
    turning = [-state["angular_velocity_z"], state["spin"], state["angular_velocity"]]
    assert turning == pytest.approx(np.array(info["turbulence"]) / 0.9 * 0.02 * 0.4, rel=1e-3)
    assert len({*info["wind"], *info["turbulence"]}) == 5


def test_the_picture_shows_height_by_the_shadow_and_the_flame():
    def rows_of(colour, height, action):
        env = placed((0, height, 0), gravity=0, render_mode="rgb_array")
        env.step(action)
        return np.nonzero((abs(env.render().astype(int) - colour) < 20).all(axis=2))[0]

    roof, shadow, flame = (204, 204, 255), (51, 51, 51), (255, 102, 0)
    assert rows_of(roof, 5, 0).mean() < rows_of(roof, 2, 0).mean() - 50
    assert rows_of(shadow, 5, 0).max() == rows_of(shadow, 2, 0).max()
    assert len(rows_of(flame, 5, 0)) == 0 and all(len(rows_of(flame, 5, action)) for action in range(1, 8))


def test_an_action_out_of_range_is_refused():
    with pytest.raises(ValueError, match="-1"):
        placed((0, 5, 0)).unwrapped.step(-1)
