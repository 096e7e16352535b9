"""What compare and sweep share: contenders times seeds, the missing jobs, and the results."""

import json
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from sb3_lander.analysis.results import Group, Panel, Results
from sb3_lander.errors import InputError
from sb3_lander.experiments.cluster import run_on_cluster
from sb3_lander.experiments.contenders import Contender
from sb3_lander.experiments.jobs import Job, versions
from sb3_lander.experiments.local import run_locally, usable_cores
from sb3_lander.settings.yaml_files import plain

MOST_JOBS = 5000
PLAIN_LINES = 20


def check_size(n_jobs: int) -> None:
    if n_jobs > MOST_JOBS:
        raise InputError(f"That makes {n_jobs:,} jobs, and the limit is {MOST_JOBS:,}. Use fewer values or seeds.")


@dataclass
class Experiment:
    """
    :param changes: what was changed from the config, for the report to say
    :param panels: the sets of curves to draw together; by default one with every contender
    :param in_depth: add the wind grid, and pictures of each contender's first seed
    """

    title: str
    contenders: Sequence[Contender]
    seeds: range
    test_episodes: int = 100
    changes: dict[str, Any] = field(default_factory=dict)
    panels: Sequence[Panel] = ()
    in_depth: bool = False

    def jobs(self) -> list[Job]:
        """Seed by seed, so that a run cut short has something for every contender."""
        return [
            Job(contender, seed, self.test_episodes, self.in_depth, self.in_depth and seed == self.seeds[0])
            for seed in self.seeds
            for contender in self.contenders
        ]

    def run(self, out: Path, n_workers: int | None = None, scheduler: str | None = None) -> Results:
        """Run the jobs that ``out`` does not yet hold, and gather all."""
        check_size(len(self.contenders) * len(self.seeds))
        labels = [contender.label for contender in self.contenders]
        if repeated := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"{repeated[0]!r} is named twice.")
        for contender in self.contenders:
            contender.check()
        out.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(out / ".lock", timeout=0):
                jobs = self.jobs()
                missing = [job for job in jobs if not job.is_done(out)]
                print(
                    f"{len(jobs):,} jobs, of which {len(jobs) - len(missing):,} are already done in {out}", flush=True
                )
                errors = _run_missing(missing, out, n_workers or usable_cores(), scheduler) if missing else {}
        except Timeout as error:
            raise InputError(
                f"Another comparison or sweep is writing to {out}. Wait, or choose another --out."
            ) from error
        return self._gather(jobs, errors, out)

    def _gather(self, jobs: Sequence[Job], errors: dict[Path, str], out: Path) -> Results:
        groups = {
            each.label: Group(each.label, each.kind, str(each.recipe.env_setup()), plain(each.recipe.values))
            for each in self.contenders
        }
        for job in jobs:
            group, place = groups[job.contender.label], job.place()
            if place in errors:
                group.failures.append({"seed": job.seed, "error": errors[place]})
            else:
                group.runs.append(
                    {**json.loads((out / place / "result.json").read_bytes()), "folder": place.as_posix()}
                )
        panels = self.panels or [Panel("", {label: [label] for label in groups})]
        rule = vars(self.contenders[0].rule())
        return Results(self.title, list(groups.values()), list(panels), plain(self.changes), rule, versions())


def _run_missing(jobs: Sequence[Job], out: Path, n_workers: int, scheduler: str | None) -> dict[Path, str]:
    ended = run_on_cluster(jobs, out, scheduler) if scheduler else run_locally(jobs, out, n_workers)
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    errors, started, on_terminal = {}, time.monotonic(), Console().is_terminal
    previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with closing(ended), Progress(*columns, disable=not on_terminal) as bar:  # type: ignore[type-var]
            for done, (job, error) in enumerate(bar.track(ended, len(jobs), description="Jobs"), 1):
                if error is not None:
                    errors[job.place()] = f"{type(error).__name__}: {error}"
                    print(f"{job.contender.label}, seed {job.seed} failed: {errors[job.place()]}", file=sys.stderr)
                if not on_terminal and (done % -(-len(jobs) // PLAIN_LINES) == 0 or done == len(jobs)):
                    print(f"{done:,} of {len(jobs):,} jobs ended after {time.monotonic() - started:.0f} s", flush=True)
    except (KeyboardInterrupt, SystemExit):
        print(f"Interrupted. Finished jobs are kept in {out}: the same command does the rest.", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
    return errors
