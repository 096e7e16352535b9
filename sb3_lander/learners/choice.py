"""Which learner trains a policy."""

from stable_baselines3.dqn.policies import DQNPolicy

from sb3_lander.errors import InputError
from sb3_lander.learners.architecture import why_not_compiled
from sb3_lander.learners.fast_learner import FastLearner
from sb3_lander.learners.learner import Learner
from sb3_lander.learners.torch_learner import TorchLearner


def choose_learner(policy: DQNPolicy, wanted: str) -> tuple[Learner, str]:
    """Give the learner, and words that say which it is and why."""
    if wanted == "torch":
        return TorchLearner(policy), "the torch learner, as asked"
    obstacle = why_not_compiled(policy) if policy.device.type == "cpu" else f"the device is {policy.device}"
    if obstacle is None:
        return FastLearner(
            policy
        ), f"the fast (compiled) learner, as {'asked' if wanted == 'fast' else 'this is an MLP on the CPU'}"
    if wanted == "fast":
        raise InputError(f"learner is 'fast', but must be 'auto' or 'torch' here, as {obstacle}.")
    return TorchLearner(policy), f"the torch learner, as {obstacle}"
