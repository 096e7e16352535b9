"""Policy maps and the learning curve."""

from collections.abc import Mapping, Sequence

from sb3_lander.analysis.figures import check_plane, has_policy_map, learning_curve_figure, png_of, policy_figure
from sb3_lander.callbacks.base import RunCallback
from sb3_lander.dqn.live_agent import agent_of, unseen_by_training
from sb3_lander.envs.ids import SOLVED_SCORE
from sb3_lander.files import PathLike
from sb3_lander.settings.values import FINITE


class PolicyPlots(RunCallback):
    """
    Draw ``policy_A_B.png`` and ``learning_curve.png`` at the end. On another env only the curve is drawn.

    :param planes: pairs of state variables, such as ``[["x", "y"], ["angle", "angular_velocity"]]``
    :param fixed: values for the variables that are not on the axes
    :param threshold: the score to mark on the curve
    :param every_steps: also draw at this interval of env steps. TensorBoard keeps each, and the folder the newest.
    """

    def __init__(
        self,
        planes: Sequence[Sequence[str]] = (("x", "y"),),
        fixed: Mapping[str, float] | None = None,
        threshold: float = SOLVED_SCORE,
        every_steps: int = 0,
        folder: PathLike | None = None,
        verbose: int = 0,
    ):
        super().__init__(folder, every_steps, verbose)
        self.planes = [planes] if all(isinstance(name, str) for name in planes) and planes else planes
        self.fixed = fixed or {}
        self.threshold = FINITE("threshold", threshold)
        for axes in self.planes:
            check_plane(axes, self.fixed)  # type: ignore[arg-type]

    def _on_training_start(self) -> None:
        with unseen_by_training():
            self._draws_maps = has_policy_map(agent_of(self.model))

    def _on_interval(self) -> bool:
        for axes in self.planes if self._draws_maps else ():
            with unseen_by_training():
                figure = policy_figure(agent_of(self.model), axes, self.fixed)  # type: ignore[arg-type]
            name = f"policy_{axes[0]}_{axes[1]}"
            self._publish(f"plots/{name}", f"{name}.png", png_of(figure))
        curve = learning_curve_figure(self.history, self.threshold)
        self._publish("plots/learning_curve", "learning_curve.png", png_of(curve))
        return True

    def _on_training_end(self) -> None:
        self._on_interval()
