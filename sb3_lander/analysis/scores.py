"""What a set of greedy episodes adds up to."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sb3_lander.analysis.play import Episode
from sb3_lander.envs.ids import SOLVED_SCORE
from sb3_lander.envs.outcomes import describe_shares, outcome_shares

FORMAT_VERSION = 1  # Of what `evaluate --json` prints.


def summarize(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Give plain numbers, ready for JSON. ``interval`` is Student's 95% interval for the mean return."""
    from scipy.special import stdtrit

    scores = np.array([episode.score for episode in episodes])
    mean, n = float(scores.mean()), len(scores)
    margin = float(stdtrit(n - 1, 0.975) * scores.std(ddof=1)) / math.sqrt(n) if n > 1 else None
    predictions = [episode.predicted_return for episode in episodes if episode.predicted_return is not None]
    earned = [episode.discounted_return for episode in episodes]
    return {
        "episodes": n,
        "mean_return": mean,
        "std_return": float(scores.std()),
        "interval": None if margin is None else [mean - margin, mean + margin],
        "success_rate": float((scores >= SOLVED_SCORE).mean()),
        "mean_length": float(np.mean([episode.length for episode in episodes])),
        "outcomes": outcome_shares(episode.outcome for episode in episodes),
        "predicted_return": float(np.mean(predictions)) if predictions else None,
        "discounted_return": float(np.mean(earned)) if predictions else None,
    }


def describe_summary(summary: dict[str, Any]) -> str:
    interval = " (95% interval {:.1f} to {:.1f})".format(*summary["interval"]) if summary["interval"] else ""
    lines = [
        f"Score: {summary['mean_return']:.1f}{interval} over {summary['episodes']} greedy episodes, "
        f"deviation {summary['std_return']:.1f}; {summary['success_rate']:.1%} at {SOLVED_SCORE:g} or more"
    ]
    if summary["outcomes"]:
        lines.append(f"Outcomes: {describe_shares(summary['outcomes'])}")
    return "\n".join(lines)
