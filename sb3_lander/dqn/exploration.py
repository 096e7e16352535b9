"""How epsilon decays."""

import math
from dataclasses import dataclass

from sb3_lander.errors import InputError
from sb3_lander.settings.rules import DECAY_RULES, SB3_RULES


@dataclass
class Exploration:
    """
    Epsilon by steps or episodes, so that the budget does not change it. Give exactly one of the last four.

    :param steps: fall in a straight line over this many env steps
    :param step_factor: multiply by this at each env step
    :param episode_factor: multiply by this after each episode
    :param exp_rate: ``final_eps + (initial_eps - final_eps) * exp(-exp_rate * steps)``
    """

    initial_eps: float = 1.0
    final_eps: float = 0.05
    steps: int | None = None
    step_factor: float | None = None
    episode_factor: float | None = None
    exp_rate: float | None = None

    def __post_init__(self) -> None:
        rules = {**SB3_RULES, **DECAY_RULES}
        for name, value in vars(self).items():
            setattr(self, name, rules[f"exploration_{name}"](f"exploration_{name}", value))
        given = [key for key in DECAY_RULES if getattr(self, key.removeprefix("exploration_")) is not None]
        if len(given) != 1:
            raise InputError(f"Set exactly one of {', '.join(DECAY_RULES)}; got {', '.join(given) or 'none'}.")

    @classmethod
    def from_settings(cls, settings: dict) -> "Exploration | None":
        """Read the ``exploration_*`` settings. None means SB3's own schedule, over a fraction of the budget."""
        if all(settings.get(key) is None for key in DECAY_RULES):
            return None
        keys = ("exploration_initial_eps", "exploration_final_eps", *DECAY_RULES)
        return cls(**{key.removeprefix("exploration_"): settings[key] for key in keys if key in settings})

    def rate(self, steps: int, episodes: int) -> float:
        span = self.initial_eps - self.final_eps
        if self.steps is not None:
            return self.final_eps + span * max(1 - steps / self.steps, 0.0)
        if self.step_factor is not None:
            return max(self.initial_eps * self.step_factor**steps, self.final_eps)
        if self.episode_factor is not None:
            return max(self.initial_eps * self.episode_factor**episodes, self.final_eps)
        assert self.exp_rate is not None
        return self.final_eps + span * math.exp(-self.exp_rate * steps)
