"""Replay: n-step returns, mirroring and priorities, drawn the same way for both learners."""

from sb3_lander.replay.batches import Batches
from sb3_lander.replay.prioritized import PrioritizedReplay
from sb3_lander.replay.uniform import Replay

__all__ = ["Batches", "PrioritizedReplay", "Replay"]
