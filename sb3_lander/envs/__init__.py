"""Env ids, wind, fuel, pixels, 3D and outcome labels. Depends on neither torch nor SB3."""

from sb3_lander.envs.crop import CropObservation
from sb3_lander.envs.fuel import FuelWrapper
from sb3_lander.envs.outcomes import OUTCOMES
from sb3_lander.envs.pixels import PixelWrapper
from sb3_lander.envs.wind import WindWrapper

__all__ = ["OUTCOMES", "CropObservation", "FuelWrapper", "PixelWrapper", "WindWrapper"]
