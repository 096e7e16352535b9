"""
The bare zoo command as a whole process: time, memory, steps to solve, and the saved model's score.

With --stock, the zoo's own LunarLander-v3 command is timed in the same run.
"""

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


def run_zoo(arguments: list[str], folder: str, **variables: str) -> tuple[float, float]:
    """Give the seconds and the peak megabytes of one training command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "rl_zoo3.train", "--algo", "dqn", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, env={**os.environ, **variables})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(seed: int, options: argparse.Namespace, more: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = run_zoo(["--env", options.env, "--seed", str(seed), *more], folder)
        run = Path(folder, "logs", "dqn", f"{options.env}_1")
        env = "LunarLander-v3" if options.env == "LunarLander-v2" else options.env
        evaluate = [sys.executable, "-m", "sb3_lander", "evaluate", str(run), "--env", env, "--json"]
        score = json.loads(subprocess.check_output(evaluate))["mean_return"]
        solved = json.loads((run / "solved.json").read_text())
    to_solve = {unit: solved[unit] or float("inf") for unit in ("step", "episode")}
    return {"seconds": seconds, "megabytes": megabytes, **to_solve, "score": score}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the zoo.", allow_abbrev=False)
    parser.add_argument("--env", default="LunarLander-v2")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--stock", action="store_true")
    options, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        short = ["--env", options.env, "--seed", "0", "-n", "2000"]
        run_zoo(short, folder)
        warm, cold = run_zoo(short, folder)[0], run_zoo(short, folder, NUMBA_CACHE_DIR=f"{folder}/empty")[0]
    print(f"The first run's compiling adds {cold - warm:.1f} s")
    rows = []
    for seed in range(options.seeds):
        rows.append(measure(seed, options, more))
        print(f"seed {seed}:", ", ".join(f"{key} {value:,.1f}" for key, value in rows[-1].items()), flush=True)
    for key in rows[0]:
        values = [row[key] for row in rows]
        print(f"{key}: median {statistics.median(values):,.1f}, from {min(values):,.1f} to {max(values):,.1f}")
    if options.stock:
        with tempfile.TemporaryDirectory() as folder:
            stock = run_zoo(["--env", "LunarLander-v3", "--seed", "0"], folder)[0]
        ratio = stock / statistics.median(row["seconds"] for row in rows)
        print(f"Stock zoo command: {stock:.0f} s, or {ratio:.1f}× ours")


if __name__ == "__main__":
    main()
