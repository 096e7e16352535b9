"""How sweeps scale: with a second local job, beside what the machine itself allows, and with many tiny jobs."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SWEEP = [sys.executable, "-m", "sb3_lander", "sweep", "--param", "gamma=0.98,0.99"]


def timed(*commands: list[str]) -> tuple[float, float, float]:
    """Run sweeps side by side. Give the seconds, the first's seconds in training, and its report's kilobytes."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        processes = [
            subprocess.Popen([*SWEEP, *command, "--out", f"{folder}/{index}"], stdout=subprocess.DEVNULL)
            for index, command in enumerate(commands)
        ]
        if any([process.wait() for process in processes]):  # noqa: C419  Wait for all.
            raise SystemExit("A sweep failed.")
        seconds = time.perf_counter() - started
        groups = json.loads(Path(folder, "0/results.json").read_text())["groups"]
        training = sum(run["seconds"] for group in groups for run in group["runs"])
        return seconds, training, Path(folder, "0/report.html").stat().st_size / 1e3


def main() -> None:
    work = ["--set", "callback=[]", "--timesteps", "60000"]
    one, two = (timed([*work, "--seeds", "4", "--jobs", str(jobs)])[0] for jobs in (1, 2))
    apart = timed(*([*work, "--seeds", "2", "--first-seed", str(first), "--jobs", "1"] for first in (0, 2)))[0]
    print(f"8 jobs: {one:.1f} s one at a time, {two:.1f} s two at a time: {one / two:.2f}×")
    print(f"The same jobs as two separate commands: {apart:.1f} s: {one / apart:.2f}×")
    for n_jobs in (100, 1000):
        seconds, training, size = timed(["--timesteps", "100", "--episodes", "1", "--seeds", str(n_jobs // 2)])
        print(f"{n_jobs} tiny jobs: {seconds:.1f} s, of which {training:.1f} core-s training; report {size:.0f} kB")


if __name__ == "__main__":
    main()
