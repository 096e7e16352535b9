"""Experience replay: remember recent steps, and learn from them in random order."""

import numpy as np
import torch


class ReplayBuffer:
    def __init__(self, capacity: int, n_inputs: int, rng: np.random.Generator):
        self.states = np.zeros((capacity, n_inputs), np.float32)
        self.next_states = np.zeros((capacity, n_inputs), np.float32)
        self.actions = np.zeros(capacity, np.int64)
        self.rewards = np.zeros(capacity, np.float32)
        self.terminal = np.zeros(capacity, bool)  # Nothing more can be earned.
        self.last = np.zeros(capacity, bool)  # The episode ended here, perhaps only by running out of time.
        self.capacity, self.added, self.rng = capacity, 0, rng

    def add(
        self, state: np.ndarray, action: int, reward: float, next_state: np.ndarray, terminal: bool, last: bool
    ) -> None:
        slot = self.added % self.capacity  # The oldest step makes room.
        self.states[slot], self.actions[slot], self.rewards[slot] = state, action, reward
        self.next_states[slot], self.terminal[slot], self.last[slot] = next_state, terminal, last
        self.added += 1

    def choose(self, batch_size: int) -> np.ndarray:
        return self.rng.integers(min(self.added, self.capacity), size=batch_size)

    def sample(self, batch_size: int, gamma: float, n_steps: int) -> list[torch.Tensor]:
        """Give states, actions, the rewards of up to n steps, the states reached, and the discount on their value."""
        start = end = self.choose(batch_size)
        rewards, discounts = self.rewards[start], np.full(batch_size, gamma, np.float32)
        for _ in range(n_steps - 1):
            goes_on = ~self.last[end] & (end != (self.added - 1) % self.capacity)
            end = (end + goes_on) % self.capacity
            rewards += goes_on * discounts * self.rewards[end]
            discounts[goes_on] *= gamma
        discounts[self.terminal[end]] = 0
        batch = self.states[start], self.actions[start], rewards, self.next_states[end], discounts
        return [torch.from_numpy(array) for array in batch]
