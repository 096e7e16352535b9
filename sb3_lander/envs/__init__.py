"""Env ids, wind and outcome labels. Depends on Gymnasium only."""

from sb3_lander.envs.outcomes import OUTCOMES
from sb3_lander.envs.wind import WindWrapper

__all__ = ["OUTCOMES", "WindWrapper"]
