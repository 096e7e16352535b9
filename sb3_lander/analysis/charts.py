"""Figures that set several agents side by side."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from sb3_lander.analysis.history import rolling_mean
from sb3_lander.analysis.results import Panel, Results

POINTS = 150
MOST_IN_LEGEND = 20
AXIS_LABELS = {"steps": "env steps", "episodes": "episodes", "seconds": "seconds"}


def mean_curve(runs: Sequence[dict[str, Any]], axis: str, window: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give x, the mean over runs, and the half-width of its 95% interval. A run that has ended keeps its last value."""
    histories = [run["history"] for run in runs]
    xs = [np.arange(1, len(each["scores"]) + 1) if axis == "episodes" else each[axis] for each in histories]
    grid = np.linspace(min(x[0] for x in xs), np.median([x[-1] for x in xs]), POINTS)
    curves = np.array(
        [np.interp(grid, x, rolling_mean(each["scores"], window)) for x, each in zip(xs, histories, strict=True)]
    )
    margin = stats.t.ppf(0.975, len(runs) - 1) * stats.sem(curves) if len(runs) > 1 else np.zeros(POINTS)
    return grid, curves.mean(axis=0), margin


def _draw_panel(axes: Axes, results: Results, panel: Panel, axis: str, with_legend: bool) -> None:
    colours = matplotlib.color_sequences["tab10" if len(panel.lines) <= 10 else "tab20"]
    threshold, handles = results.solve_rule["threshold"], {}
    heights = [threshold]
    for index, (name, labels) in enumerate(panel.lines.items()):
        runs = [run for group in results.finished(labels) for run in group.runs if run["history"]["scores"]]
        if runs:
            x, mean, margin = mean_curve(runs, axis, results.solve_rule["window"])
            (handles[name],) = axes.plot(x, mean, color=colours[index % len(colours)])
            axes.fill_between(x, mean - margin, mean + margin, color=handles[name].get_color(), alpha=0.15, linewidth=0)
            heights += [mean[POINTS // 10 :].min(), mean.max()]
    axes.axhline(threshold, color="black", linestyle="--", linewidth=1)
    # With few seeds, and in the first episodes, the bands are wide enough to flatten the curves.
    room = 0.2 * (max(heights) - min(heights)) + 1
    axes.set(title=panel.title, xlabel=AXIS_LABELS[axis], ylim=(min(heights) - room, max(heights) + room))
    if axis == "steps":
        axes.xaxis.set_major_formatter(matplotlib.ticker.EngFormatter(sep=""))
    if with_legend and 0 < len(handles) <= MOST_IN_LEGEND:
        axes.legend(handles.values(), handles.keys(), loc="lower right", fontsize="small")


def curves_figure(results: Results) -> Figure:
    """One panel is drawn against steps, episodes and seconds; several are each drawn against steps."""
    single = len(results.panels) == 1
    views = [(panel, axis) for panel in results.panels for axis in (AXIS_LABELS if single else ["steps"])]
    columns = 2 if len(views) in (2, 4) else 3
    rows = math.ceil(len(views) / columns)
    with matplotlib.rc_context({"text.parse_math": False}):  # Labels are users' text.
        figure = Figure(figsize=(13, 4 * rows), layout="constrained")
        for index, (panel, axis) in enumerate(views):
            axes = figure.add_subplot(rows, columns, index + 1)
            _draw_panel(axes, results, panel, axis, with_legend=index == 0 or not single)
            if index % columns == 0:
                axes.set_ylabel(f"mean score of the last {results.solve_rule['window']} training episodes")
    return figure
