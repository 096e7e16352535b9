"""Set up .venv with the locked versions, then train the lander or run the tests. Needs only Python."""

import argparse
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "install": [],
    "train": ["-m", "rl_zoo3.train", "--algo", "dqn", "--env", "LunarLander-v2"],
    "test": ["-m", "pytest", "-q", "-n", "2", "--dist", "loadgroup"],
}


def install(extras: str) -> None:
    inputs = b"".join((ROOT / name).read_bytes() for name in ("requirements.lock", "setup.cfg"))
    stamp = VENV / f"installed-{hashlib.sha256(inputs + bytes(ROOT)).hexdigest()[:12]}"
    if Path(f"{stamp}{extras}").exists() or Path(f"{stamp}[dev]").exists():
        return
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    print(f"Installing into {VENV}", flush=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--constraint", "requirements.lock", "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The install failed; pip's message is above.")
    Path(f"{stamp}{extras}").touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the zoo or to pytest.")
    parser.add_argument("task", choices=TASKS)
    options, more = parser.parse_known_args()
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        sys.exit("sb3_lander needs Python 3.10 to 3.13, as Box2D has no wheel for later versions.")
    install("" if options.task == "train" else "[dev]")
    if TASKS[options.task]:
        command = [str(PYTHON), *TASKS[options.task], *more]
        os.chdir(ROOT)
        if os.name == "nt":
            sys.exit(subprocess.call(command))
        os.execv(PYTHON, command)  # Signals then reach the run itself.


if __name__ == "__main__":
    main()
