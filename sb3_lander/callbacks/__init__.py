"""Callbacks. They work in stock SB3's DQN too, and none of the first three changes what is learned."""

from sb3_lander.callbacks.gif import GifRecorder
from sb3_lander.callbacks.plots import PolicyPlots
from sb3_lander.callbacks.solve import SolveThreshold
from sb3_lander.callbacks.stock import EpsilonSchedule

__all__ = ["EpsilonSchedule", "GifRecorder", "PolicyPlots", "SolveThreshold"]
