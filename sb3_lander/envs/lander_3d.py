"""The landing task in three dimensions, on MuJoCo."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from sb3_lander.envs import craft_3d as craft
from sb3_lander.envs.arguments import check_number
from sb3_lander.envs.bodies import HALF_HEIGHT, HALF_WIDTH, STEPS_PER_SECOND, Body
from sb3_lander.envs.layouts import LANDER_3D, PAD_HALF_WIDTH
from sb3_lander.envs.scene_3d import draw_scene

START_HEIGHT = 9.4
LARGEST_PUSH = 4.0  # m/s along each axis.
HARDEST_TOUCHDOWN = 3.0  # m/s.
# Box2D's rule for rest: slower than this, in m/s and rad/s, for half a second.
REST_SPEED, REST_SPIN, REST_STEPS = 0.01, math.radians(2), STEPS_PER_SECOND // 2
# Gymnasium's factors from SI units to the observation.
_ACROSS, _UP, _TURNING = HALF_WIDTH / STEPS_PER_SECOND, HALF_HEIGHT / STEPS_PER_SECOND, 20 / STEPS_PER_SECOND
_BOUNDS = (2.5, 2.5, 10, 10, math.pi, 10, 1, 1, 2.5, 10, math.pi, 10, 1, 1, 10)
_NO_LEGS = (0.0, 0.0, 0.0, 0.0)


class Lander3D(gym.Env, Body, gym.utils.EzPickle):
    """
    A four-legged lander with six degrees of freedom, over flat ground with a round pad.

    Horizontal observations are taken along the lander's own heading, which the task leaves free.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": STEPS_PER_SECOND}  # noqa: RUF012  Gymnasium's way.
    layout = LANDER_3D
    n_forces, n_torques = 2, 3
    enable_wind = False  # All of its wind comes from WindWrapper.

    def __init__(self, render_mode: str | None = None, gravity: float = -10.0):
        gym.utils.EzPickle.__init__(self, render_mode, gravity)
        check_number("gravity", gravity, "above -12 and at most 0", lambda pull: -12 < pull <= 0)
        self.render_mode = render_mode
        high = np.array(_BOUNDS, np.float32)
        self.observation_space = gym.spaces.Box(np.where(high == 1, np.float32(0), -high), high)
        self.action_space = gym.spaces.Discrete(len(self.layout.actions))
        self.model = mujoco.MjModel.from_xml_string(craft.model_xml(gravity))
        self.data, self._scratch = mujoco.MjData(self.model), mujoco.MjData(self.model)
        # Each access to one of MuJoCo's arrays builds a new view.
        self._pose, self._velocity, self._controls = self.data.qpos, self.data.qvel, self.data.ctrl
        self._gust = self.data.xfrc_applied[1]
        self._firings = dict(enumerate(np.eye(len(self.layout.actions))[:, 1:]))
        self._legs: Sequence[float] = _NO_LEGS
        self._action = 0
        self._is_loaded = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        if self._is_loaded:
            self.carry(0.0, 0.0)
        mujoco.mj_resetData(self.model, self.data)
        self._pose[1] = craft.STANDING_HEIGHT + START_HEIGHT
        self._velocity[:3] = self.np_random.uniform(-LARGEST_PUSH, LARGEST_PUSH, 3)
        self._legs, self._action, self._still_steps, self._is_pushed = _NO_LEGS, 0, 0, False
        observation, self._shaping = self._observe(self._velocity.tolist())
        return observation, {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if (action := int(action)) != self._action:
            if action not in self._firings:
                raise ValueError(f"The action is {action}, but must be in {self.action_space}.")
            self._action, self._controls[:] = action, self._firings[action]
        sinking = -self._velocity[1]
        mujoco.mj_step(self.model, self.data)
        if self._is_pushed:
            self._gust[:], self._is_pushed = 0, False
        touching = self.data.contact.geom2.tolist() if self.data.ncon else ()
        self._legs = [float(craft.FIRST_FOOT_GEOM + leg in touching) for leg in range(4)] if touching else _NO_LEGS
        crashed = bool(touching) and (craft.HULL_GEOM in touching or sinking > HARDEST_TOUCHDOWN)
        velocity = self._velocity.tolist()
        still = touching and math.hypot(*velocity[:3]) < REST_SPEED and math.hypot(*velocity[3:]) < REST_SPIN
        self._still_steps = self._still_steps + 1 if still else 0
        rests = self._still_steps >= REST_STEPS and not crashed
        observation, shaping = self._observe([0.0] * 6 if rests else velocity)
        main, small = self.throttles(action)
        reward, self._shaping = shaping - self._shaping - 0.3 * main - 0.03 * small, shaping
        distance = math.hypot(observation[0], observation[8])
        if crashed or distance >= 1:
            return observation, -100.0, True, False, {}
        # In 2D the hills make a landing beside the pad risky. Here it is safe, so it earns no bonus.
        return observation, 100.0 if rests and distance <= PAD_HALF_WIDTH else reward, rests, False, {}

    def _observe(self, velocity: list[float]) -> tuple[np.ndarray, float]:
        """Give the observation, and the potential whose change is the reward."""
        world_x, height, world_z, qw, qx, qy, qz = self._pose.tolist()
        world_vx, rise, world_vz, turn_x, spin, turn_z = velocity
        # The attitude is a turn about the vertical, by the heading, and then a tilt about a horizontal axis.
        heading, tilt = 2 * math.atan2(qy, qw), 2 * math.atan2(math.hypot(qx, qz), math.hypot(qw, qy))
        axis = math.atan2(qw * qz + qy * qx, qw * qx - qy * qz)
        cos, sin = math.cos(heading), math.sin(heading)
        x, z = (cos * world_x - sin * world_z) / HALF_WIDTH, (sin * world_x + cos * world_z) / HALF_WIDTH
        vx, vz = (cos * world_vx - sin * world_vz) * _ACROSS, (sin * world_vx + cos * world_vz) * _ACROSS
        y, vy = (height - craft.STANDING_HEIGHT) / HALF_HEIGHT, rise * _UP
        left, right, back, front = self._legs
        flat = (x, y, vx, vy, tilt * math.sin(axis), turn_z * _TURNING, left, right)
        deep = (z, vz, -tilt * math.cos(axis), -turn_x * _TURNING, back, front, spin * _TURNING)
        potential = 5 * (left + right + back + front) - 100 * (math.hypot(x, y, z) + math.hypot(vx, vy, vz) + tilt)
        return np.array(flat + deep, np.float32), potential

    def render(self) -> Any:
        return draw_scene(self._pose, self._action) if self.render_mode else None

    def is_airborne(self) -> bool:
        return not any(self._legs)

    def push(self, forces: Sequence[float], torques: Sequence[float]) -> None:
        self._gust[:], self._is_pushed = (forces[0], 0.0, forces[1], *torques), True

    def carry(self, mass: float, inertia: float) -> None:
        self.model.body_mass[1], self.model.body_inertia[1] = craft.DRY_MASS + mass, craft.DRY_INERTIA + inertia
        # MuJoCo derives constants from both, and overwrites the pose in the data that it is given for that.
        mujoco.mj_setConst(self.model, self._scratch)
        self._is_loaded = bool(mass or inertia)

    def position(self) -> tuple[float, float]:
        return self._pose[0] / HALF_WIDTH, (self._pose[1] - craft.STANDING_HEIGHT) / HALF_HEIGHT
