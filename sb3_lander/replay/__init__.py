"""Replay: n-step returns, mirroring, priorities and shared frames, drawn the same way for both learners."""

from sb3_lander.replay.batches import Batches
from sb3_lander.replay.frames import FrameReplay, PrioritizedFrameReplay
from sb3_lander.replay.prioritized import PrioritizedReplay
from sb3_lander.replay.uniform import Replay

__all__ = ["Batches", "FrameReplay", "PrioritizedFrameReplay", "PrioritizedReplay", "Replay"]
