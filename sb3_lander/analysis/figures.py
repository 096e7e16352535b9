"""Pictures of one agent: its policy, and its learning curve."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.history import WINDOW, History, rolling_mean
from sb3_lander.envs.lander import ACTION_NAMES, PAD_HALF_WIDTH, STATE_VARIABLES, observes_lander_state
from sb3_lander.errors import InputError, unknown_name
from sb3_lander.settings.values import FINITE

GRID = 100
# Okabe and Ito's colours, which stay apart under colour blindness.
ACTION_COLOURS = ("#e8e8e8", "#56b4e9", "#d55e00", "#009e73")
# At rest a good agent does nothing almost everywhere, so the map is drawn for a gentle descent.
USUAL_STATE = {"vy": -0.3}


def png_of(figure: Figure, dpi: int = 100) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dpi)
    return png.getvalue()


def check_plane(axes: Sequence[str], fixed: Mapping[str, float]) -> dict[str, float]:
    """Check the names of a plane through state space, and give the variables that are held away from zero."""
    if isinstance(axes, str) or len(axes) != 2 or axes[0] == axes[1]:
        raise InputError(f"axes is {axes!r}, but must be two different state variables, such as [x, y].")
    for name in (*axes, *fixed):
        if name not in STATE_VARIABLES:
            raise unknown_name("state variable", name, STATE_VARIABLES)
    held = {name: FINITE(name, value) for name, value in {**USUAL_STATE, **fixed}.items()}
    return {name: value for name, value in held.items() if value and name not in axes}


def has_policy_map(agent: Agent) -> bool:
    with agent.make_env(None) as env:
        found = observes_lander_state(env)
    return found


def policy_grid(agent: Agent, axes: Sequence[str], held: Mapping[str, float]) -> np.ndarray:
    """Give the action values on a grid: (row, column, action), with the first axis along the columns."""
    across, up = (STATE_VARIABLES[name] for name in axes)
    states = np.zeros((GRID, GRID, len(STATE_VARIABLES)), np.float32)
    for name, value in held.items():
        states[..., STATE_VARIABLES[name].index] = value
    states[..., across.index] = np.linspace(*across.usual_range, GRID)
    states[..., up.index] = np.linspace(*up.usual_range, GRID)[:, None]
    return agent.values_at(states.reshape(GRID * GRID, -1)).reshape(GRID, GRID, -1)


def policy_figure(agent: Agent, axes: Sequence[str] = ("x", "y"), fixed: Mapping[str, float] | None = None) -> Figure:
    """Draw the greedy action and its value over two state variables, with the others held still."""
    held = check_plane(axes, fixed or {})
    if not has_policy_map(agent):
        raise InputError("A policy map needs an agent that observes the lander's 8 state variables.")
    values = policy_grid(agent, axes, held)
    across, up = (STATE_VARIABLES[name] for name in axes)
    figure = Figure(figsize=(10, 4.4))
    # Fixed margins, because an automatic layout draws the figure twice.
    actions, worth = figure.subplots(1, 2, gridspec_kw=dict(left=0.07, right=0.98, top=0.85, bottom=0.2, wspace=0.2))
    placing: dict = dict(origin="lower", aspect="auto", extent=(*across.usual_range, *up.usual_range))
    colours = ListedColormap(ACTION_COLOURS)
    actions.imshow(values.argmax(axis=2), cmap=colours, vmin=-0.5, vmax=3.5, interpolation="nearest", **placing)
    if agent.learned_values:
        figure.colorbar(worth.imshow(values.max(axis=2), **placing), ax=worth, label="highest Q-value")
    worth.set_visible(agent.learned_values)
    legend: list = [Patch(color=colour, label=name) for colour, name in zip(ACTION_COLOURS, ACTION_NAMES, strict=True)]
    for panel, title in ((actions, "Greedy action"), (worth, "Value")):
        panel.set(title=title, xlabel=across.label, ylabel=up.label)
        panel.locator_params(nbins=5)
        if "x" in axes:
            pad = [(-PAD_HALF_WIDTH, PAD_HALF_WIDTH), [(up if axes[0] == "x" else across).usual_range[0]] * 2]
            pad = pad if axes[0] == "x" else pad[::-1]
            (marker,) = panel.plot(*pad, color="black", linewidth=6, solid_capstyle="butt", clip_on=False, label="pad")
    figure.legend(handles=[*legend, marker] if "x" in axes else legend, loc="lower center", ncols=5, frameon=False)
    others = "".join(f"{name} = {value:g}, " for name, value in held.items())
    figure.suptitle(f"Policy over {axes[0]} and {axes[1]}, with {others}all else 0")
    return figure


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
