"""The reference agent's settings. All intervals count env steps."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    total_steps: int = 100_000

    hidden_sizes: tuple[int, ...] = (64, 64)
    layer_norm: bool = False
    input_scale: tuple[float, ...] | None = None
    value_scale: float = 1.0

    buffer_size: int = 100_000
    batch_size: int = 64
    warm_up: int = 1_000  # Steps of random actions, with no learning.
    learn_every: int = 4
    updates: int = 1  # Gradient steps each time.
    n_steps: int = 1  # Rewards summed before the target network takes over.

    gamma: float = 0.99
    learning_rate: float = 1e-3
    anneal_learning_rate: bool = False  # Fall in a straight line to 0 at total_steps.
    loss: str = "mse"  # Or "huber".
    max_grad_norm: float = 10.0
    double: bool = False
    bootstrap_time_outs: bool = True  # A time-out ends the episode, but not the lander's future.

    tau: float = 1.0  # 1 copies the weights (a hard update); less blends them (a soft one).
    sync_every: int | None = 1_000  # None: after every gradient step.

    epsilon_start: float = 1.0
    epsilon_end: float = 0.01
    epsilon_schedule: str = "linear"  # Or "step_factor", "episode_factor" or "exponential".
    epsilon_decay: float = 10_000  # The steps, the factor or the rate, as the schedule needs.
