"""The tables of a comparison, as text for the terminal and the page, and as rows for a spreadsheet."""

import csv
import io
from typing import Any

from sb3_lander.analysis.results import Results
from sb3_lander.envs.outcomes import OUTCOMES

Table = list[list[str]]  # The first row is the header.


def _number(value: float | None, digits: int = 0, missing: str = "–") -> str:
    return missing if value is None else f"{value:,.{digits}f}"


def score_table(ranking: list[dict[str, Any]]) -> Table:
    rows = [
        ["Agent", "Score (IQM)", "95% interval", "Median", "Solved", "Episodes", "Steps", "Seconds", "Whole run (s)"]
    ]
    for each in ranking:
        interval = "{:.0f} to {:.0f}".format(*each["iqm_interval"]) if each["iqm_interval"] else "–"
        solving = [_number(value, int(unit == "seconds"), "unsolved") for unit, value in each["to_solve"].items()]
        scores = [_number(each["iqm"]), interval, _number(each["median"]), f"{each['solved']}/{each['seeds']}"]
        rows.append([each["label"], *scores, *solving, _number(each["seconds"], 1)])
    return [[str(cell) for cell in row] for row in rows]


def difference_table(differences: list[dict[str, Any]]) -> Table:
    rows = [["A", "B", "P(A scores above B)", "Verdict"]]
    return rows + [
        [d["first"], d["second"], f"{d['probability_of_improvement']:.2f}", d["verdict"]] for d in differences
    ]


def outcome_table(ranking: list[dict[str, Any]]) -> Table:
    rows = [
        [each["label"], *(f"{each['outcomes'][name]:.0%}" for name in OUTCOMES)] for each in ranking if each["outcomes"]
    ]
    return [["Agent", *(words.capitalize() for words in OUTCOMES.values())], *rows]


def value_table(ranking: list[dict[str, Any]]) -> Table:
    rows = [["Agent", "Predicted Q", "Discounted return earned", "Overestimate"]]
    for each in ranking:
        if (predicted := each["predicted_return"]) is not None:
            earned = each["discounted_return"]
            rows.append([each["label"], f"{predicted:.1f}", f"{earned:.1f}", f"{predicted - earned:+.1f}"])
    return rows


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def runs_csv(results: Results) -> bytes:
    """One row for each run, failed ones included."""
    finals = ("mean_return", "std_return", "success_rate", "predicted_return", "discounted_return")
    units = ("episode", "step", "seconds")
    columns = ["agent", "seed", *finals, "solved", *(f"solved_{unit}" for unit in units), "seconds", *OUTCOMES, "error"]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    for group in results.groups:
        agent = {"agent": _as_text(group.label)}
        for run in group.runs:
            solving = {f"solved_{unit}": value for unit, value in (run["solved"] or {}).items()}
            facts = {"seed": run["seed"], "solved": run["solved"] is not None, "seconds": round(run["seconds"], 3)}
            writer.writerow(
                {**agent, **facts, **{key: run["final"][key] for key in finals}, **solving, **run["final"]["outcomes"]}
            )
        writer.writerows({**agent, "seed": each["seed"], "error": _as_text(each["error"])} for each in group.failures)
    return text.getvalue().encode("utf-8-sig")
