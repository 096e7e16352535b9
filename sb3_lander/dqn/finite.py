"""Stopping a run at its first NaN or infinity."""

import math
from typing import Any

import numpy as np
from stable_baselines3 import DQN

from sb3_lander.errors import NotFiniteError

_ENV_CAUSE = "The env or one of its wrappers produced it."


def _is_finite(values: Any) -> bool:
    if isinstance(values, dict):
        return all(map(_is_finite, values.values()))
    # On one step's few numbers, `all` takes four times as long.
    return 0 not in np.isfinite(np.asarray(values)).tobytes()


def check_observation(model: DQN, observations: Any) -> None:
    if not _is_finite(observations):
        raise NotFiniteError(f"An observation is NaN or infinite at step {model.num_timesteps}. {_ENV_CAUSE}")


def check_step(model: DQN, observations: Any, rewards: np.ndarray, infos: list[dict[str, Any]]) -> None:
    check_observation(model, observations)
    for info in infos:
        if "terminal_observation" in info:
            check_observation(model, info["terminal_observation"])
    if not _is_finite(rewards):
        raise NotFiniteError(f"A reward is NaN or infinite at step {model.num_timesteps}. {_ENV_CAUSE}")


def _diverged(model: DQN, what: str) -> NotFiniteError:
    rate = model.policy.optimizer.param_groups[0]["lr"]
    return NotFiniteError(
        f"{what} NaN or infinite at step {model.num_timesteps}: training diverged. "
        f"The likely cause is too high a learning_rate ({rate:g}), or else very large rewards or observations."
    )


def check_loss(model: DQN, loss: float) -> None:
    if not math.isfinite(loss):
        raise _diverged(model, "The loss or its gradient is")


def check_weights(model: DQN) -> None:
    if not all(weight.isfinite().all() for weight in model.policy.parameters()):
        raise _diverged(model, "Some weights are")
