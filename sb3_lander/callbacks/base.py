"""What our callbacks share: the run's history, its folder, and pictures in TensorBoard."""

from pathlib import Path

from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import TensorBoardOutputFormat
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecMonitor, is_vecenv_wrapped

from sb3_lander.analysis.history import History
from sb3_lander.analysis.tensorboard import add_picture
from sb3_lander.dqn.envs import outcome_reader
from sb3_lander.dqn.live_agent import history_of
from sb3_lander.dqn.run_folder import run_folder_of
from sb3_lander.errors import InputError
from sb3_lander.files import PathLike, write_bytes
from sb3_lander.settings.values import count


class RunCallback(BaseCallback):
    """
    :param folder: where files go; by default the logger's folder, or else a new one under ``logs/dqn``
    :param every_steps: call :meth:`_on_interval` each time the run passes a multiple of this; 0 for never
    """

    model: DQN

    def __init__(self, folder: PathLike | None = None, every_steps: int = 0, verbose: int = 0):
        super().__init__(verbose)
        self._folder = folder
        self.every_steps = count(0)("every_steps", every_steps)

    @property
    def folder(self) -> Path:
        return Path(self._folder) if self._folder else run_folder_of(self.model)

    def _init_callback(self) -> None:
        if not isinstance(self.model, DQN):
            raise InputError(f"{type(self).__name__} needs a DQN, not {type(self.model).__name__}.")
        env = self.training_env
        if not (is_vecenv_wrapped(env, VecMonitor) or all(env.env_is_wrapped(Monitor))):
            raise InputError(
                f"{type(self).__name__} reads scores from a Monitor: wrap the env in one or in VecMonitor."
            )
        if self.model.num_timesteps == 0:
            vars(history_of(self.model)).update(vars(History()))
        self.history = history_of(self.model)
        self.history.start_clock()
        self._read_outcome = outcome_reader(env)
        self._next_interval = self._following_interval()

    def _following_interval(self) -> float:
        every = self.every_steps
        return (self.model.num_timesteps // every + 1) * every if every else float("inf")

    def _on_step(self) -> bool:
        carry_on = True
        if ended := [info for info in self.locals["infos"] if "episode" in info]:
            # Whichever callback comes first notes the episodes for all.
            if self.history.steps[-1:] != [self.num_timesteps]:
                for info in ended:
                    episode = info["episode"]
                    self.history.add(episode["r"], episode["l"], self.num_timesteps, self._read_outcome(info))
            carry_on = self._on_episodes([info["episode"] for info in ended])
        if self.num_timesteps >= self._next_interval:
            self._next_interval = self._following_interval()
            carry_on = self._on_interval() and carry_on
        return carry_on

    def _on_episodes(self, episodes: list[dict]) -> bool:
        return True

    def _on_interval(self) -> bool:
        return True

    def _publish(self, tag: str, file_name: str, picture: bytes) -> None:
        write_bytes(self.folder / file_name, picture)
        for output in self.logger.output_formats:
            if isinstance(output, TensorBoardOutputFormat):
                add_picture(output.writer, tag, picture, self.model.num_timesteps)
