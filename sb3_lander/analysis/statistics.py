"""Statistics over seeds. The seed, never the episode, is the unit."""

import itertools
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from sb3_lander.analysis.results import Group, Results

SIGNIFICANCE = 0.05
RESAMPLES = 2000
# Past this, each is compared with the best only, as the pairs would grow with the square.
MOST_FOR_ALL_PAIRS = 6


def iqm(scores: Any, axis: int = 0) -> Any:
    """The interquartile mean (Agarwal et al., 2021)."""
    return stats.trim_mean(scores, 0.25, axis=axis)


def iqm_interval(scores: Sequence[float]) -> list[float] | None:
    if len(scores) < 2:
        return None
    result = stats.bootstrap((scores,), iqm, n_resamples=RESAMPLES, method="percentile", rng=0)
    return [float(end) for end in result.confidence_interval]


def probability_of_improvement(first: Sequence[float], second: Sequence[float]) -> float:
    """The chance that a run of the first scores above a run of the second, with a tie as half."""
    return float((np.sign(np.subtract.outer(first, second)).mean() + 1) / 2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Raise each p-value for the number of tests made (Holm, 1979)."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _p_value(test: Any, first: Sequence[float], second: Sequence[float], **options: Any) -> float:
    if min(len(first), len(second)) < 2:
        return 1.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Identical scores.
        p_value = float(test(first, second, **options).pvalue)
    return 1.0 if math.isnan(p_value) else p_value


def median_or_none(values: Sequence[float]) -> float | None:
    """None where half or more are infinite, that is, unsolved."""
    median = float(np.median(values))
    return median if math.isfinite(median) else None


def summarize_group(group: Group) -> dict[str, Any]:
    scores, shares = group.finals(), group.finals("outcomes")

    def mean_of(key: str) -> float | None:
        return None if None in group.finals(key) else float(np.mean(group.finals(key)))

    return {
        "label": group.label,
        "seeds": len(scores),
        "iqm": float(iqm(scores)),
        "iqm_interval": iqm_interval(scores),
        "median": float(np.median(scores)),
        "lowest": min(scores),
        "solved": sum(run["solved"] is not None for run in group.runs),
        "to_solve": {unit: median_or_none(group.to_solve(unit)) for unit in ("episode", "step", "seconds")},
        "seconds": float(np.median([run["seconds"] for run in group.runs])),
        "outcomes": {name: float(np.mean([each[name] for each in shares])) for name in shares[0]},
        **{key: mean_of(key) for key in ("success_rate", "predicted_return", "discounted_return")},
    }


def compare_family(groups: Sequence[Group], against_first: bool = False) -> list[dict[str, Any]]:
    """
    Test final scores by Welch's t, and steps to solve by Mann and Whitney's U, with unsolved runs ranked last.

    :param against_first: with too many for all pairs, compare each with the first instead of with the best
    """
    ranked = sorted(groups, key=lambda group: -iqm(group.finals()))
    pairs = list(itertools.combinations(ranked, 2))
    if len(groups) > MOST_FOR_ALL_PAIRS:
        anchor = groups[0] if against_first else ranked[0]
        pairs = [(anchor, other) for other in ranked if other is not anchor]
    scores = holm([_p_value(stats.ttest_ind, a.finals(), b.finals(), equal_var=False) for a, b in pairs])
    speeds = holm([_p_value(stats.mannwhitneyu, a.to_solve("step"), b.to_solve("step")) for a, b in pairs])
    return [
        {
            "first": a.label,
            "second": b.label,
            "probability_of_improvement": probability_of_improvement(a.finals(), b.finals()),
            "score_p": score_p,
            "speed_p": speed_p,
            "verdict": _verdict(a, b, score_p, speed_p),
        }
        for (a, b), score_p, speed_p in zip(pairs, scores, speeds, strict=True)
    ]


def _verdict(a: Group, b: Group, score_p: float, speed_p: float) -> str:
    findings = []
    if score_p < SIGNIFICANCE:
        findings.append(f"{max(a, b, key=lambda group: np.mean(group.finals())).label} scores higher")
    if speed_p < SIGNIFICANCE:
        ranks = stats.rankdata([*a.to_solve("step"), *b.to_solve("step")])
        sooner = a if ranks[: len(a.runs)].mean() < ranks[len(a.runs) :].mean() else b
        findings.append(f"{sooner.label} solves in fewer steps")
    seeds = min(len(a.runs), len(b.runs))
    too_few = f"{seeds} seeds are too few to tell them apart" if seeds > 1 else "1 seed is too few to tell them apart"
    return "; ".join(findings) or too_few


def analyse(results: Results) -> dict[str, Any]:
    """Rank the groups, and test the differences within each panel, or among all if lines pool several groups."""
    pooled = any(len(labels) > 1 for panel in results.panels for labels in panel.lines.values())
    families = {panel.title: [labels[0] for labels in panel.lines.values()] for panel in results.panels}
    return {
        "ranking": sorted(map(summarize_group, results.finished()), key=lambda summary: -summary["iqm"]),
        "differences": {
            title: compare_family(results.finished(labels), against_first=not pooled and not title)
            for title, labels in ({"": []} if pooled else families).items()
        },
    }
