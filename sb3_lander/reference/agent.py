"""The agent: deep Q-learning as in Mnih et al. (2015)."""

import copy
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from sb3_lander.errors import NotFiniteError
from sb3_lander.files import PathLike, atomic_write
from sb3_lander.reference.network import QNetwork
from sb3_lander.reference.replay import ReplayBuffer
from sb3_lander.reference.settings import Settings

FORMAT_VERSION = 1


class Agent:
    def __init__(self, n_inputs: int, n_actions: int, settings: Settings, seed: int):
        torch.manual_seed(seed)
        self.settings, self.n_actions = settings, n_actions
        self.rng = np.random.default_rng([seed, 1])
        self.online = QNetwork(n_inputs, n_actions, settings)
        self.target = copy.deepcopy(self.online)
        self.optimizer = torch.optim.Adam(self.online.parameters(), settings.learning_rate)
        self.buffer = ReplayBuffer(settings.buffer_size, n_inputs, self.rng)
        self.steps = self.episodes = 0
        self.loss: float | None = None

    def epsilon(self) -> float:
        """Give the chance of a random action."""
        start, end, decay = self.settings.epsilon_start, self.settings.epsilon_end, self.settings.epsilon_decay
        match self.settings.epsilon_schedule:
            case "linear":
                return max(end, start - (start - end) * self.steps / decay)
            case "step_factor":
                return max(end, start * decay**self.steps)
            case "episode_factor":
                return max(end, start * decay**self.episodes)
            case "exponential":
                return end + (start - end) * math.exp(-decay * self.steps)
        raise ValueError(f"Unknown epsilon_schedule {self.settings.epsilon_schedule!r}.")

    def act(self, state: np.ndarray) -> int:
        if self.steps < self.settings.warm_up or self.rng.random() < self.epsilon():
            return int(self.rng.integers(self.n_actions))
        with torch.no_grad():
            return int(self.online(torch.as_tensor(state, dtype=torch.float32)).argmax())

    def step(
        self, state: np.ndarray, action: int, reward: float, next_state: np.ndarray, terminated: bool, truncated: bool
    ) -> None:
        """Take in one env step, and learn from replay when it is time."""
        settings = self.settings
        terminal = terminated or (truncated and not settings.bootstrap_time_outs)
        self.buffer.add(state, action, reward, next_state, terminal, terminated or truncated)
        self.steps += 1
        self.episodes += terminated or truncated
        if not (math.isfinite(reward) and np.isfinite(next_state).all()):
            raise NotFiniteError(f"The env gave a NaN or infinite reward or observation at step {self.steps}.")
        if settings.sync_every and self.steps % settings.sync_every == 0:
            self.update_target()
        if self.steps > settings.warm_up and self.steps % settings.learn_every == 0:
            for _ in range(settings.updates):
                self.learn()
                if settings.sync_every is None:
                    self.update_target()

    def learn(self) -> None:
        """Move Q(state, action) towards reward + discount * the value of the best next action."""
        settings = self.settings
        batch = self.buffer.sample(settings.batch_size, settings.gamma, settings.n_steps)
        states, actions, rewards, next_states, discounts = batch
        rows = torch.arange(len(actions))
        with torch.no_grad():
            next_values = self.target(next_states)
            # Double DQN: one network picks the action and the other values it, so that noise is not rewarded.
            best_actions = (self.online(next_states) if settings.double else next_values).argmax(dim=1)
            targets = rewards + discounts * next_values[rows, best_actions]
        loss_function: Any = {"mse": functional.mse_loss, "huber": functional.huber_loss}[settings.loss]
        loss = loss_function(self.online(states)[rows, actions], targets)

        self.optimizer.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.online.parameters(), settings.max_grad_norm)
        self.loss = loss.item()
        if not math.isfinite(self.loss + norm.item()):
            raise NotFiniteError(f"The loss is NaN or infinite at step {self.steps}: lower the learning_rate.")
        if settings.anneal_learning_rate:
            self.optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - self.steps / settings.total_steps)
        self.optimizer.step()

    @torch.no_grad()
    def update_target(self) -> None:
        for target, online in zip(self.target.parameters(), self.online.parameters(), strict=True):
            target.lerp_(online, self.settings.tau)

    def save(self, path: PathLike, env: dict[str, Any] | None = None) -> None:
        """:param env: a plain description of the env, for ``sb3-lander evaluate``"""
        parts = {name: getattr(self, name).state_dict() for name in ("online", "target", "optimizer")}
        facts = {"settings": asdict(self.settings), "env": env, "steps": self.steps, "episodes": self.episodes}
        with atomic_write(path) as file:
            torch.save({"format_version": FORMAT_VERSION, **facts, **parts}, file)

    def load(self, path: PathLike) -> None:
        """Take back the networks, the optimizer and the counters. The replay buffer is not saved."""
        checkpoint = torch.load(path, weights_only=True)
        for name in ("online", "target", "optimizer"):
            getattr(self, name).load_state_dict(checkpoint[name])
        self.steps, self.episodes = checkpoint["steps"], checkpoint["episodes"]
