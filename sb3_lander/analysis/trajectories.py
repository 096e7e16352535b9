"""An agent's actions along real flights, for agents whose input is not a state that a map could vary."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from sb3_lander.analysis.agent import Agent
from sb3_lander.analysis.play import play_steps
from sb3_lander.analysis.policy_maps import ACTION_COLOURS, action_legend
from sb3_lander.envs.bodies import body_of
from sb3_lander.envs.layouts import LANDER, PAD_HALF_WIDTH

EPISODES = 8


def trajectories_figure(agent: Agent, actions: Sequence[str], seed: int) -> Figure:
    marks = [
        (number, step.episode.length, *body_of(step.env).position(), step.action)  # type: ignore[union-attr]
        for number, step in play_steps(agent, EPISODES, seed)
    ]
    numbers, times, across, up, taken = np.array(marks).T
    colours = np.array(ACTION_COLOURS)[taken.astype(int)]
    figure = Figure(figsize=(10, 4.4))
    paths, strips = figure.subplots(1, 2, gridspec_kw=dict(left=0.07, right=0.98, top=0.85, bottom=0.24, wspace=0.2))
    paths.scatter(across, up, s=9, c=colours, linewidths=0)
    (pad,) = paths.plot((-PAD_HALF_WIDTH, PAD_HALF_WIDTH), (-0.03, -0.03), color="black", linewidth=4, label="pad")
    paths.set(title="In space", xlabel=LANDER.variables["x"].label, ylabel=LANDER.variables["y"].label)
    timeline = np.full((EPISODES, int(times.max())), np.nan)
    timeline[numbers.astype(int), times.astype(int) - 1] = taken
    palette, extent = ListedColormap(ACTION_COLOURS), (0, times.max(), EPISODES + 0.5, 0.5)
    strips.imshow(
        timeline, palette, vmin=-0.5, vmax=palette.N - 0.5, aspect="auto", interpolation="nearest", extent=extent
    )
    strips.hlines(np.arange(EPISODES) + 0.5, 0, times.max(), color="white", linewidth=4)
    strips.set(title="In time", xlabel="step", ylabel="episode")
    figure.legend(handles=[*action_legend(actions), pad], loc="lower center", ncols=5, frameon=False)
    figure.suptitle(f"Greedy actions along {EPISODES} episodes")
    return figure
