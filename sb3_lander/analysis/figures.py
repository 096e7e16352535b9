"""Pictures of one agent: its policy, and its learning curve."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.history import WINDOW, History, rolling_mean
from sb3_lander.analysis.policy_maps import policy_map
from sb3_lander.analysis.trajectories import trajectories_figure
from sb3_lander.envs.layouts import action_names, layout_of

USUAL_PLANE = ("x", "y")


def png_of(figure: Figure, dpi: int = 100) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dpi)
    return png.getvalue()


def policy_figures(
    agent: Agent, seed: int, planes: Sequence[Sequence[str]] = (USUAL_PLANE,), fixed: Mapping[str, float] | None = None
) -> dict[str, Figure]:
    """
    Give figures by name: maps for an agent that observes a lander's state, or else its actions along real flights.

    There are none for an env that is no lander.
    """
    with agent.make_env(None) as env:
        layout, actions = layout_of(env), action_names(env)
    if layout and not layout.pixels:
        return {f"policy_{axes[0]}_{axes[1]}": policy_map(agent, layout, axes, fixed or {}) for axes in planes}
    return {"policy_trajectories": trajectories_figure(agent, actions, seed)} if actions else {}


def learning_curve_figure(history: History, threshold: float, window: int = WINDOW) -> Figure:
    figure = Figure(figsize=(7.5, 4.2))
    panel = figure.subplots(gridspec_kw=dict(left=0.11, right=0.97, top=0.91, bottom=0.13))
    episodes = np.arange(1, len(history.scores) + 1)
    panel.plot(episodes, history.scores, ".", color="#56b4e9", markersize=4, label="episode")
    panel.plot(episodes, rolling_mean(history.scores, window), color="#0072b2", label=f"mean of the last {window}")
    panel.axhline(threshold, color="black", linestyle="--", linewidth=1, label=f"threshold ({threshold:g})")
    if history.solved:
        panel.axvline(history.solved["episode"], color="#009e73", label=f"solved, step {history.solved['step']:,}")
    panel.set(title="Training episodes, exploration included", xlabel="episode", ylabel="score")
    panel.legend(loc="lower right")
    return figure
