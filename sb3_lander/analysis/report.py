"""Writing a comparison's results: the page, JSON, CSV and the terminal's tables."""

import base64
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sb3_lander.analysis import tables
from sb3_lander.analysis.charts import curves_figure
from sb3_lander.analysis.figures import png_of
from sb3_lander.analysis.results import FORMAT_VERSION, TURBULENCE_POWERS, WIND_POWERS, Results
from sb3_lander.analysis.statistics import analyse
from sb3_lander.files import write_bytes, write_json, write_text

FEW_SEEDS = 5
MOST_ROWS_ON_TERMINAL = 30


def write_report(results: Results, out: Path) -> None:
    analysis = analyse(results)
    content = asdict(results)
    for run in (run for group in content["groups"] for run in group["runs"]):
        del run["history"]  # It stays in the run's own folder.
    write_json(out / "results.json", {"format_version": FORMAT_VERSION, **analysis, **content})
    write_bytes(out / "results.csv", tables.runs_csv(results))
    curves = png_of(curves_figure(results))
    write_bytes(out / "curves.png", curves)
    write_text(out / "report.html", _page(results, analysis, curves, out))
    _print(results, analysis)
    print(f"Report: {out / 'report.html'}")


def _embedded(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _page(results: Results, analysis: dict[str, Any], curves: bytes, out: Path) -> str:
    pictures, grids = {}, {}
    for group in results.finished():
        files = [
            out / group.runs[0]["folder"] / name for name in ("after.gif", "policy_x_y.png", "policy_trajectories.png")
        ]
        if found := {
            file.suffix[1:]: _embedded(file.read_bytes(), file.suffix[1:]) for file in files if file.is_file()
        }:
            pictures[group.label] = {"seed": group.runs[0]["seed"], **found}
        if group.runs[0]["wind_grid"]:
            grids[group.label] = np.mean([run["wind_grid"] for run in group.runs], axis=0).tolist()
    first = results.groups[0].settings
    shared = {
        key: value for key, value in first.items() if all(each.settings.get(key) == value for each in results.groups)
    }
    environment = jinja2.Environment(loader=jinja2.PackageLoader("sb3_lander.analysis", ""), autoescape=True)
    return environment.get_template("report.html.jinja").render(
        results=results,
        tables=tables,
        **analysis,
        few_seeds=any(each["seeds"] < FEW_SEEDS for each in analysis["ranking"]),
        curves=_embedded(curves, "png"),
        pictures=pictures,
        grids=grids,
        winds=WIND_POWERS,
        turbulences=TURBULENCE_POWERS,
        shared=shared,
    )


def _print(results: Results, analysis: dict[str, Any]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(Text(f"\n{results.title}", "bold"))
    if results.changes:
        console.print(Text(f"Changed from the recipe: {', '.join(f'{k}={v}' for k, v in results.changes.items())}"))
    differences = [each for family in analysis["differences"].values() for each in family]
    for header, *rows in (tables.score_table(analysis["ranking"]), tables.difference_table(differences)):
        table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for column in table.columns:
            column.overflow = "fold"
        for row in rows[:MOST_ROWS_ON_TERMINAL]:
            table.add_row(*map(Text, row))
        table.caption = f"and {len(rows) - MOST_ROWS_ON_TERMINAL} more" if len(rows) > MOST_ROWS_ON_TERMINAL else None
        if rows:
            console.print(table)
    print("Episodes, steps and seconds are medians, to solve.")
    for group in results.groups:
        if group.failures:
            print(f"FAILED: {group.label}, seeds {', '.join(str(each['seed']) for each in group.failures)}")
