"""Whether interrupted runs solve like unbroken ones, and whether a long run stays flat in memory and time."""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

TRAIN = [sys.executable, "-m", "rl_zoo3.train", "--algo", "dqn", "--env", "LunarLander-v2"]


def solved_at(folder: str, run: int) -> int | None:
    return json.loads(Path(folder, f"logs/dqn/LunarLander-v2_{run}/solved.json").read_text())["step"]


def steps_logged(monitor: Path) -> int:
    rows = monitor.read_text().split("\n")[2:-1] if monitor.exists() else []
    return sum(int(row.split(",")[1]) for row in rows)


def interruptions() -> None:
    for seed in range(10):
        command = [*TRAIN, "--seed", str(seed)]
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            unbroken = solved_at(folder, 1)
            process = subprocess.Popen(
                command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
            monitor = Path(folder, "logs/dqn/LunarLander-v2_2/0.monitor.csv")
            while process.poll() is None and steps_logged(monitor) < (unbroken or 150_000) / 2:
                time.sleep(0.01)
            process.terminate()
            *_, interrupted, resume = process.communicate()[1].splitlines()
            again = [sys.executable, *shlex.split(resume)[1:], "--seed", str(seed)]
            subprocess.run(again, cwd=folder, capture_output=True, check=True)
            print(
                f"seed {seed}: unbroken {unbroken}, resumed {solved_at(folder, 3)}. {interrupted.split('.')[0]}",
                flush=True,
            )


def long_run() -> None:
    callbacks = "callback:[{'sb3_lander.callbacks.SolveThreshold':{'stop':False}}]"
    command = [*TRAIN, "--seed", "0", "-n", "1500000", "-params", callbacks]
    with tempfile.TemporaryDirectory() as folder:
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        before = None
        for line in process.stdout:
            if line.startswith("step "):
                now = time.perf_counter()
                pace = f"{(now - before) / 150_000 * 1e6:.0f} µs a step, " if before else ""
                print(f"{pace}{process.memory_info().rss / 1e6:.0f} MB at {line.strip()}", flush=True)
                before = now
        process.wait()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["interruptions", "long-run"])
    interruptions() if parser.parse_args().check == "interruptions" else long_run()
