"""The zoo's notation for learning rates."""

from typing import Any

from stable_baselines3.common.utils import LinearSchedule


def as_schedule(learning_rate: Any) -> Any:
    """Turn ``"lin_X"`` into a fall from X to 0 over the budget, and leave anything else as it is."""
    if isinstance(learning_rate, str):
        return LinearSchedule(float(learning_rate.removeprefix("lin_")), 0.0, 1.0)
    return learning_rate
