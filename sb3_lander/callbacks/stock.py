"""Giving stock SB3's DQN what ours has built in."""

from typing import Any

from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule

from sb3_lander.dqn import finite
from sb3_lander.dqn.checkpoints import Checkpoints
from sb3_lander.dqn.exploration import Exploration
from sb3_lander.errors import InputError


class EpsilonSchedule(BaseCallback):
    """Decay epsilon by steps or episodes. Takes the arguments of :class:`Exploration`."""

    model: DQN

    def __init__(self, **schedule: Any):
        super().__init__()
        self.exploration = Exploration(**schedule)

    def _on_training_start(self) -> None:
        if Exploration.from_settings(vars(self.model)):
            raise InputError("EpsilonSchedule would be overruled by this model's own exploration_* setting: use one.")
        self._on_step()
        self.model.exploration_rate = self.model.exploration_schedule(1.0)

    def _on_step(self) -> bool:
        # The model reads its schedule right after the callbacks.
        rate = self.exploration.rate(self.model.num_timesteps, self.model._episode_num)
        self.model.exploration_schedule = ConstantSchedule(rate)
        return True


class Safeguards(BaseCallback):
    """Check for NaN, and give ``checkpoints`` their turn."""

    model: DQN

    def __init__(self, checkpoints: Checkpoints | None):
        super().__init__()
        self.checkpoints = checkpoints

    def _on_rollout_start(self) -> None:
        finite.check_loss(self.model, self.logger.name_to_value.get("train/loss", 0.0))
        if self.checkpoints:
            self.checkpoints.poll()

    def _on_step(self) -> bool:
        finite.check_step(self.model, self.locals["new_obs"], self.locals["rewards"], self.locals["infos"])
        return True

    def _on_training_end(self) -> None:
        finite.check_weights(self.model)
