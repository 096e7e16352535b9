"""A zoo command as a whole process, over seeds: time, memory, steps to solve, and the saved model's score."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def run_zoo(arguments: list[str], folder: Path | str, **variables: str) -> tuple[float, float]:
    """Give the seconds and the peak megabytes of one training command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "rl_zoo3.train", "--algo", "dqn", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, env={**os.environ, **variables})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(seed: int, folder: Path, options: argparse.Namespace, more: list[str]) -> dict[str, Any]:
    folder.mkdir(parents=True)
    seconds, megabytes = run_zoo(["--env", options.env, "--seed", str(seed), *more], folder)
    run = folder / "logs" / "dqn" / f"{options.env}_1"
    env = "LunarLander-v3" if options.env == "LunarLander-v2" else options.env
    evaluate = ["evaluate", str(run), "--env", env, "--episodes", str(options.episodes), "--json"]
    result = json.loads(subprocess.check_output([sys.executable, "-m", "sb3_lander", *evaluate]))
    solved = json.loads((run / "solved.json").read_text())
    return {
        "seconds": seconds,
        "megabytes": megabytes,
        **{f"{unit} of solving": solved[unit] or float("inf") for unit in ("seconds", "step", "episode")},
        "score": result["mean_return"],
        "% at 200 or more": 100 * result["success_rate"],
        "% on the pad": 100 * result["outcomes"]["landed_on_pad"],
    }


def against_stock(our_seconds: float, folder: str) -> None:
    short = ["--env", "LunarLander-v2", "--seed", "0", "-n", "2000"]
    warm, cold = run_zoo(short, folder)[0], run_zoo(short, folder, NUMBA_CACHE_DIR=f"{folder}/empty")[0]
    print(f"The first run's compiling adds {cold - warm:.1f} s")
    stock = run_zoo(["--env", "LunarLander-v3", "--seed", "0"], folder)[0]
    print(f"Stock zoo command: {stock:.0f} s, or {stock / our_seconds:.1f}× ours")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the zoo.", allow_abbrev=False)
    parser.add_argument("--env", default="LunarLander-v2")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=100, help="unseen episodes behind each score")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    parser.add_argument("--stock", action="store_true", help="also time compiling, and the zoo's own v3 command")
    options, more = parser.parse_known_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            rows.append(measure(seed, Path(options.keep or scratch, f"seed_{seed}"), options, more))
            print(f"seed {seed}:", ", ".join(f"{key} {value:,.1f}" for key, value in rows[-1].items()), flush=True)
        for key in rows[0]:
            values = [row[key] for row in rows]
            print(f"{key}: median {statistics.median(values):,.1f}, from {min(values):,.1f} to {max(values):,.1f}")
        if options.stock:
            against_stock(statistics.median(row["seconds"] for row in rows), scratch)


if __name__ == "__main__":
    main()
