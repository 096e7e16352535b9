"""Q-networks. They work in stock SB3's DQN too."""

from sb3_lander.policies.dueling import DuelingPolicy
from sb3_lander.policies.mlp import MlpPolicy

__all__ = ["DuelingPolicy", "MlpPolicy"]
