"""The results of a comparison or a sweep, as data."""

from dataclasses import dataclass, field
from typing import Any

FORMAT_VERSION = 1
WIND_POWERS = (0.0, 10.0, 20.0)
TURBULENCE_POWERS = (0.0, 1.0, 2.0)


@dataclass
class Group:
    """One contender's runs. Each is the content of a job's ``result.json``, with its ``folder``."""

    label: str
    kind: str
    env: str
    settings: dict[str, Any]
    runs: list[dict[str, Any]] = field(default_factory=list)
    failures: list[dict[str, Any]] = field(default_factory=list)

    def finals(self, key: str = "mean_return") -> list[Any]:
        return [run["final"][key] for run in self.runs]

    def to_solve(self, unit: str) -> list[float]:
        """Give each run's ``episode``, ``step`` or ``seconds`` at solving; infinity for a run that did not."""
        return [run["solved"][unit] if run["solved"] else float("inf") for run in self.runs]


@dataclass
class Panel:
    """Curves that are drawn together: each line's name, and the labels of the groups that it pools."""

    title: str
    lines: dict[str, list[str]]


@dataclass
class Results:
    title: str
    groups: list[Group]
    panels: list[Panel]
    changes: dict[str, Any]
    solve_rule: dict[str, Any]
    versions: dict[str, str]

    def finished(self, labels: list[str] | None = None) -> list[Group]:
        by_label = {group.label: group for group in self.groups if group.runs}
        return [by_label[label] for label in dict.fromkeys(labels or by_label) if label in by_label]
