"""The 2D and the 3D lander's physics against closed-form answers, and the tank."""

import math
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.box2d.lunar_lander import heuristic

from sb3_lander.envs import FuelWrapper
from sb3_lander.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*not within the observation space")

STEP = 0.02
MAIN = 2


class InSpace:
    """A fuelled lander at rest, far from the ground, with no engine noise. It reads SI units from the engine."""

    def __init__(self, kind, gravity=0.0, **tank):
        self.is_3d = kind == "3d"
        self.env = FuelWrapper(gym.make("LunarLander3D-v0" if self.is_3d else "LunarLander-v3"), **tank)
        self.env.reset(seed=0)
        self.inner = inner = self.env.unwrapped
        if self.is_3d:
            inner.model.opt.gravity[1], inner.data.qvel[:], inner.data.qpos[1] = gravity, 0, 1000
            self.thrust = 87
            return
        inner.world.gravity, inner.np_random = (0, gravity), SimpleNamespace(uniform=lambda low, high: 0.0)
        for leg in inner.legs:  # They would carry a share of the momentum.
            inner.world.DestroyJoint(leg.joint)
        hull = inner.lander
        hull.position, hull.angle, hull.linearVelocity, hull.angularVelocity = (10, 1000), 0, (0, 0), 0
        self.thrust = 13 * 4 / 30 / STEP

    def fly(self, action, steps):
        for _ in range(steps):
            observation = self.env.step(action)[0]
        return observation

    def height_and_speed(self):
        if self.is_3d:
            return self.inner.data.qpos[1], self.inner.data.qvel[1]
        return self.inner.lander.position.y, self.inner.lander.linearVelocity.y

    def mass_and_inertia(self):
        """About the centre of mass, and as the solver uses them."""
        if self.is_3d:
            return 1 / self.inner.model.dof_invweight0[0], 1 / self.inner.model.dof_invweight0[5]
        hull = self.inner.lander
        return hull.mass, hull.inertia - hull.mass * hull.localCenter.lengthSquared


both = pytest.mark.parametrize("kind", ["2d", "3d"])


@both
@pytest.mark.parametrize("fuel_mass", [0, 4])
def test_free_fall_is_the_same_at_any_load(kind, fuel_mass):
    lander = InSpace(kind, gravity=-10, fuel_mass=fuel_mass)
    lander.fly(0, 100)
    height, speed = lander.height_and_speed()
    # Both engines update the speed before the position, which adds half a step to the time.
    assert speed == pytest.approx(-20, rel=1e-5) and 1000 - height == pytest.approx(5 * 2 * (2 + STEP), rel=1e-4)


@both
def test_a_long_burn_follows_the_rocket_equation_and_then_the_engine_stops(kind):
    lander = InSpace(kind, burn_seconds=6, fuel_mass=5)
    full = lander.mass_and_inertia()[0]
    assert lander.fly(MAIN, 300)[-1] == 0
    exhaust_speed, gained = lander.thrust / (5 / 6), lander.height_and_speed()[1]
    assert gained == pytest.approx(exhaust_speed * math.log(full / (full - 5)), rel=2e-3)
    for action in (MAIN, 1, 3):
        lander.fly(action, 5)
    assert lander.height_and_speed()[1] == gained


@both
def test_mass_and_inertia_after_a_burn_and_after_a_reset(kind):
    dry, lander = InSpace(kind, fuel_mass=0).mass_and_inertia(), InSpace(kind, burn_seconds=4, fuel_mass=2)
    lander.fly(MAIN, 50)
    assert lander.fly(1, 20)[-1] == pytest.approx(1 - (50 + 20 / 10) / 200)
    assert lander.mass_and_inertia() == pytest.approx((dry[0] + 1.48, dry[1] + 1.48 * 0.09), rel=1e-5)
    lander.env.reset(seed=1)
    assert lander.mass_and_inertia() == pytest.approx((dry[0] + 2, dry[1] + 2 * 0.09), rel=1e-5)


@both
@pytest.mark.parametrize("fuel_mass", [0, 3])
def test_a_thrusters_angular_acceleration_is_torque_over_inertia(kind, fuel_mass):
    lander = InSpace(kind, fuel_mass=fuel_mass)
    inertia = InSpace(kind, fuel_mass=0).mass_and_inertia()[1] + fuel_mass * 0.09
    lever = 0.4 if lander.is_3d else 14 / 30 - lander.inner.lander.localCenter.y
    assert lander.fly(1, 1)[5] / 0.4 / STEP == pytest.approx(12 * lever / inertia, rel=1e-4)


@pytest.mark.parametrize("kwargs", [{}, dict(enable_wind=True), dict(continuous=True)])
@pytest.mark.parametrize("seed", range(3))
def test_weightless_endless_fuel_gives_gymnasiums_episode_bit_for_bit(kwargs, seed):
    plain = gym.make("LunarLander-v3", **kwargs)
    fuelled = gym.make("LunarLanderFuel-v0", burn_seconds=math.inf, fuel_mass=0, **kwargs)
    state, done = plain.reset(seed=seed)[0], False
    assert fuelled.reset(seed=seed)[0].tolist() == [*state, 1]
    while not done:
        action = heuristic(plain, state)
        (state, *expected, _), (observation, *rest, _) = plain.step(action), fuelled.step(action)
        assert observation.tolist() == [*state, 1] and rest == expected
        done = any(rest[1:])


def test_continuous_engines_burn_by_their_throttle():
    env = gym.make("LunarLanderFuel-v0", continuous=True, burn_seconds=STEP * 2)
    env.reset(seed=0)
    assert env.step(np.float32([-0.1, 0.4]))[4]["fuel"] == 1
    assert env.step(np.float32([0.5, -0.8]))[4]["fuel"] == pytest.approx(1 - (0.75 + 0.08) / 2)


@pytest.mark.parametrize(
    ("env_id", "kwargs"), [("LunarLanderFuel-v0", {}), ("LunarLander3D-v0", dict(enable_fuel=True))]
)
def test_by_default_a_hovering_lander_runs_dry_and_crashes(env_id, kwargs):
    env = gym.make(env_id, **kwargs)
    state, terminated, steps = env.reset(seed=0)[0], False, 0
    inner = env.unwrapped
    while not terminated:
        if env_id == "LunarLanderFuel-v0":  # Held upright and over the pad.
            inner.lander.angle, inner.lander.linearVelocity = 0, (0, inner.lander.linearVelocity.y)
        else:
            inner.data.qvel[[0, 2]] = 0
        state, reward, terminated, truncated, _ = env.step(MAIN if state[3] < 0 else 0)
        steps += 1
        assert not truncated
    assert state[-1] == 0 and reward == -100 and 300 < steps < 500


@pytest.mark.parametrize("env_id", ["CartPole-v1", "LunarLanderFuel-v0", "LunarLanderPixels-v0"])
def test_the_wrapper_refuses_what_it_cannot_fuel(env_id):
    with pytest.raises(InputError, match="FuelWrapper"):
        FuelWrapper(gym.make(env_id))
