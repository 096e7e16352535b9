"""The dueling Q-network."""

from sb3_lander.policies.mlp import MlpPolicy


class DuelingPolicy(MlpPolicy):
    """An :class:`MlpPolicy` whose last layer gives a state value and an advantage for each action."""

    dueling = True
