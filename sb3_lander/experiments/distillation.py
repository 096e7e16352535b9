"""
Teaching a CNN to act from pixels as a trained agent acts from the state. This is imitation, not DQN.

The student flies and the teacher labels what it meets (Ross et al., 2011), with softened Q-values (Rusu et al., 2016).
"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch as th
from stable_baselines3.common.env_util import make_vec_env
from torch import nn
from torch.nn import functional

from sb3_lander.analysis.agent import Agent, Stack
from sb3_lander.analysis.env_choice import choose_env
from sb3_lander.analysis.model_files import SavedAgent
from sb3_lander.callbacks import GifRecorder, PolicyPlots
from sb3_lander.callbacks.progress import ShowProgress
from sb3_lander.callbacks.records import MonitorFile, PeriodicModels
from sb3_lander.dqn.dqn import DQN
from sb3_lander.dqn.run_folder import open_logger
from sb3_lander.envs.ids import PIXELS_ID
from sb3_lander.envs.layouts import LANDER, layout_of
from sb3_lander.envs.setup import EnvSetup
from sb3_lander.errors import InputError
from sb3_lander.policies.optimizer import Adam

N_ENVS = 16
SETTINGS: dict[str, Any] = dict(
    policy_kwargs=dict(layer_norm=True, motion_gain=4.0, value_scale=4.0),
    learning_rate="lin_1e-3",
    buffer_size=100_000,  # About 0.7 GB.
    batch_size=32,
    train_freq=1,
    learning_starts=0,
    mirror=True,
    exploration_fraction=0.1,  # Over this share of the run, the teacher hands over the controls.
    exploration_final_eps=0.0,
)
TEMPERATURE = 0.5  # In units of reward.
# A second head guesses the state, scaled to a similar size, which teaches the filters to measure motion.
STATE_SCALE = (3.0, 2.0, 4.0, 4.0, 5.0, 5.0, 1.0, 1.0)
STATE_WEIGHT = 3.0
SAVE_EVERY = 50_000


class Student(DQN):
    """Borrows DQN's loop, replay and file format. The reward plays no part, and the teacher replaces exploration."""

    def __init__(self, teacher: Agent, setup: EnvSetup, seed: int):
        env = make_vec_env(setup.make_unwrapped, N_ENVS, wrapper_class=setup.wrap)
        super().__init__("SmallCnnPolicy", env, seed=seed * N_ENVS, device="cpu", checkpoints=False, **SETTINGS)
        self._teacher = teacher
        self._states = np.zeros((self.buffer_size, len(STATE_SCALE)), np.float32)  # By the replay buffer's slots.
        self._state_head = nn.Linear(self.policy.net_arch[-1], len(STATE_SCALE))
        self._optimizer = Adam([*self.q_net.parameters(), *self._state_head.parameters()], fused=True)
        for weight, target in zip(self.q_net.parameters(), self.q_net_target.parameters(), strict=True):
            target.data = weight.data  # There is no target network, so a file holds the weights once.

    def _sample_action(self, learning_starts: int, action_noise: Any = None, n_envs: int = 1) -> tuple[Any, Any]:
        assert self.env is not None and self.replay_buffer is not None
        states, first_slot = np.array(self.env.get_attr("state")), self.replay_buffer.pos * n_envs
        self._states[first_slot : first_slot + n_envs] = states
        actions = self._learner.greedy_actions(self._last_obs)
        if (helped := self._action_rng.random(n_envs) < self.exploration_rate).any():
            actions[helped] = self._teacher.values_at(states[helped]).argmax(axis=1)
        return actions, actions

    def _on_step(self) -> None:
        self._update_exploration_rate()

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        buffer: Any = self.replay_buffer
        slots = self._replay_rng.integers(buffer.size() * self.n_envs, size=(1, batch_size))
        stacks, states = buffer.observations_at(buffer.observations, slots), self._states[slots]
        assert self._reflections is not None
        self._reflections.of_observations(stacks)
        self._reflections.of_observations(states)
        network: Any = self.q_net
        *hidden_layers, last_layer = network.q_net
        hidden = network.features_extractor(th.from_numpy(stacks[0]))
        for layer in hidden_layers:
            hidden = layer(hidden)
        wanted = (th.from_numpy(self._teacher.values_at(states[0])) / TEMPERATURE).softmax(dim=1)
        action_loss = functional.cross_entropy(network.head(last_layer(hidden)), wanted)
        scaled_states = th.from_numpy(states[0]) * th.tensor(STATE_SCALE)
        state_loss = functional.smooth_l1_loss(self._state_head(hidden), scaled_states, beta=0.1)
        self._update_learning_rate(self._optimizer)
        self._optimizer.zero_grad()
        (action_loss + STATE_WEIGHT * state_loss).backward()
        self._optimizer.step()
        self.logger.record("distill/action_loss", action_loss.item())
        self.logger.record("distill/state_loss", state_loss.item())

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_teacher", "_states", "_state_head", "_optimizer"]


def student_of(saved: SavedAgent, seed: int) -> Student:
    """Give an untrained student, in the pixel env with the teacher's wind."""
    setup = choose_env(saved, None, {})
    teacher = saved.on(setup)
    with setup.make() as env:
        if layout_of(env) is not LANDER or any(isinstance(stage, Stack) for stage in teacher.stages):
            raise InputError(f"{saved.path} cannot teach: a teacher acts on the 2D lander's 8 state variables alone.")
        kwargs = {**env.spec.kwargs, **setup.kwargs}  # type: ignore[union-attr]
    return Student(teacher, replace(setup, id=PIXELS_ID, kwargs=kwargs), seed)


def distill(student: Student, total_steps: int, folder: Path, teacher_name: str, command: str) -> Path:
    """Train, with the pictures and logs of any other run, and give the saved student's path."""
    vars(student).update(distilled_from=teacher_name, trained_by=command, follows_recipe=True)
    with closing(open_logger(folder)) as logger, closing(ShowProgress()) as progress:
        student.set_logger(logger)
        records = [MonitorFile(PIXELS_ID), PeriodicModels(every_steps=SAVE_EVERY)]
        student.learn(total_steps, [progress, *records, GifRecorder(), PolicyPlots()])
    student.save(folder / "model.zip")
    for earlier in folder.glob("rl_model_*_steps.zip"):
        earlier.unlink()
    return folder / "model.zip"
