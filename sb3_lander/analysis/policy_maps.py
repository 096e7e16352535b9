"""The greedy action and its value over two state variables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sb3_lander.analysis.agent import Agent
from sb3_lander.envs.layouts import ALL_VARIABLES, PAD_HALF_WIDTH, Layout, Variable
from sb3_lander.errors import InputError, unknown_name
from sb3_lander.settings.values import FINITE

GRID = 100
# Mostly Okabe and Ito's colours, which stay apart under colour blindness. Black is the pad.
ACTION_COLOURS = ("#d0d0d0", "#56b4e9", "#d55e00", "#009e73", "#0072b2", "#f0e442", "#cc79a7", "#5e3c99")
# At rest a good agent does nothing almost everywhere, so the map is drawn for a gentle descent.
USUAL_STATE = {"vy": -0.3, "fuel": 0.7}


def action_legend(names: Sequence[str]) -> list:
    return [Patch(color=colour, label=name) for colour, name in zip(ACTION_COLOURS, names, strict=False)]


def check_plane(
    axes: Sequence[str], fixed: Mapping[str, float], variables: Mapping[str, Variable] = ALL_VARIABLES
) -> dict[str, float]:
    """Check the names of a plane through state space, and give the variables that are held away from zero."""
    if isinstance(axes, str) or len(axes) != 2 or axes[0] == axes[1]:
        raise InputError(f"axes is {axes!r}, but must be two different state variables, such as [x, y].")
    for name in (*axes, *fixed):
        if name not in variables:
            raise unknown_name("state variable", name, variables)
    held = {name: FINITE(name, value) for name, value in {**USUAL_STATE, **fixed}.items() if name in variables}
    return {name: value for name, value in held.items() if value and name not in axes}


def policy_grid(agent: Agent, layout: Layout, axes: Sequence[str], held: Mapping[str, float]) -> np.ndarray:
    """Give the action values on a grid: (row, column, action), with the first axis along the columns."""
    across, up = (np.linspace(*layout.variables[name].usual_range, GRID) for name in axes)
    states = np.zeros((GRID, GRID, len(layout.variables)), np.float32)
    placed: dict[str, Any] = {**held, axes[0]: across, axes[1]: up[:, None]}
    for index, name in enumerate(layout.variables):
        states[..., index] = placed.get(name, 0)
    return agent.values_at(states.reshape(GRID * GRID, -1)).reshape(GRID, GRID, -1)


def policy_map(agent: Agent, layout: Layout, axes: Sequence[str], fixed: Mapping[str, float]) -> Figure:
    held = check_plane(axes, fixed, layout.variables)
    values = policy_grid(agent, layout, axes, held)
    across, up = (layout.variables[name] for name in axes)
    figure = Figure(figsize=(10, 4.4))
    # Fixed margins, because an automatic layout draws the figure twice.
    actions, worth = figure.subplots(1, 2, gridspec_kw=dict(left=0.07, right=0.98, top=0.85, bottom=0.24, wspace=0.2))
    placing: dict = dict(origin="lower", aspect="auto", extent=(*across.usual_range, *up.usual_range))
    colours = ListedColormap(ACTION_COLOURS)
    actions.imshow(
        values.argmax(axis=2), cmap=colours, vmin=-0.5, vmax=colours.N - 0.5, interpolation="nearest", **placing
    )
    if agent.learned_values:
        figure.colorbar(worth.imshow(values.max(axis=2), **placing), ax=worth, label="highest Q-value")
    worth.set_visible(agent.learned_values)
    legend = action_legend(layout.actions)
    shows_pad = "x" in axes and "z" not in axes
    for panel, title in ((actions, "Greedy action"), (worth, "Value")):
        panel.set(title=title, xlabel=across.label, ylabel=up.label)
        panel.locator_params(nbins=5)
        if shows_pad:
            pad = [(-PAD_HALF_WIDTH, PAD_HALF_WIDTH), [(up if axes[0] == "x" else across).usual_range[0]] * 2]
            pad = pad if axes[0] == "x" else pad[::-1]
            (marker,) = panel.plot(*pad, color="black", linewidth=6, solid_capstyle="butt", clip_on=False, label="pad")
    figure.legend(handles=[*legend, marker] if shows_pad else legend, loc="lower center", ncols=5, frameon=False)
    others = "".join(f"{name} = {value:g}, " for name, value in held.items())
    figure.suptitle(f"Policy over {axes[0]} and {axes[1]}, with {others}all else 0")
    return figure
