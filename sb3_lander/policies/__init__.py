"""Q-networks. They work in stock SB3's DQN too."""

from sb3_lander.policies.cnn import NatureCnnPolicy, SmallCnnPolicy
from sb3_lander.policies.dueling import DuelingPolicy
from sb3_lander.policies.mlp import MlpPolicy

__all__ = ["POLICIES", "DuelingPolicy", "MlpPolicy", "NatureCnnPolicy", "SmallCnnPolicy"]

POLICIES = {each.__name__: each for each in (MlpPolicy, DuelingPolicy, SmallCnnPolicy, NatureCnnPolicy)}
