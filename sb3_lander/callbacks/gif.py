"""GIFs of the agent as it learns."""

from sb3_lander.analysis.gif import record_gif
from sb3_lander.analysis.play import held_out_seed
from sb3_lander.callbacks.base import RunCallback
from sb3_lander.dqn.live_agent import agent_of, unseen_by_training
from sb3_lander.files import PathLike


class GifRecorder(RunCallback):
    """
    Record one greedy episode, always from the same start: ``before.gif``, ``step_N.gif`` and ``after.gif``.

    :param every_steps: also record at this interval of env steps; 0 for never
    """

    def __init__(self, every_steps: int = 0, folder: PathLike | None = None, verbose: int = 0):
        super().__init__(folder, every_steps, verbose)

    def _record(self, name: str) -> None:
        with unseen_by_training():
            gif, _ = record_gif(agent_of(self.model), held_out_seed(self.model.seed, "picture"))
        self._publish("agent/episode", f"{name}.gif", gif)

    def _on_training_start(self) -> None:
        self._record(f"step_{self.num_timesteps}" if self.num_timesteps else "before")

    def _on_interval(self) -> bool:
        self._record(f"step_{self.num_timesteps}")
        return True

    def _on_training_end(self) -> None:
        self._record("after")
