"""Policy maps and the learning curve."""

from collections.abc import Mapping, Sequence
from typing import Any

from sb3_lander.analysis.figures import USUAL_PLANE, learning_curve_figure, png_of, policy_figures
from sb3_lander.analysis.play import held_out_seed
from sb3_lander.analysis.policy_maps import check_plane
from sb3_lander.callbacks.base import RunCallback
from sb3_lander.dqn.live_agent import agent_of, unseen_by_training
from sb3_lander.envs.ids import SOLVED_SCORE
from sb3_lander.envs.layouts import layout_of
from sb3_lander.files import PathLike
from sb3_lander.settings.values import FINITE


class PolicyPlots(RunCallback):
    """
    Draw ``policy_A_B.png`` and ``learning_curve.png`` at the end.

    A pixel agent gets ``policy_trajectories.png`` in place of the maps. On another env only the curve is drawn.

    :param planes: pairs of state variables, such as ``[["x", "y"], ["angle", "angular_velocity"]]``
    :param fixed: values for the variables that are not on the axes
    :param threshold: the score to mark on the curve
    :param every_steps: also draw at this interval of env steps. TensorBoard keeps each, and the folder the newest.
    """

    def __init__(
        self,
        planes: Sequence[Sequence[str]] = (USUAL_PLANE,),
        fixed: Mapping[str, float] | None = None,
        threshold: float = SOLVED_SCORE,
        every_steps: int = 0,
        folder: PathLike | None = None,
        verbose: int = 0,
    ):
        super().__init__(folder, every_steps, verbose)
        self.planes: Any = [planes] if all(isinstance(name, str) for name in planes) and planes else planes
        self.fixed = fixed or {}
        self.threshold = FINITE("threshold", threshold)
        for axes in self.planes:
            check_plane(axes, self.fixed)

    def _on_training_start(self) -> None:
        with unseen_by_training(), agent_of(self.model).make_env(None) as env:
            layout = layout_of(env)
        for axes in self.planes if layout else ():  # This lander may lack a variable that another has.
            check_plane(axes, self.fixed, layout.variables)  # type: ignore[union-attr]

    def _on_interval(self) -> bool:
        with unseen_by_training():
            seed = held_out_seed(self.model.seed, "picture")
            figures = policy_figures(agent_of(self.model), seed, self.planes, self.fixed)
        for name, figure in figures.items():
            self._publish(f"plots/{name}", f"{name}.png", png_of(figure))
        curve = learning_curve_figure(self.history, self.threshold)
        self._publish("plots/learning_curve", "learning_curve.png", png_of(curve))
        return True

    def _on_training_end(self) -> None:
        self._on_interval()
