"""``distill``."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from sb3_lander.cli.types import add_subcommand, checked
from sb3_lander.envs.ids import PIXELS_ID
from sb3_lander.files import claim_run_folder
from sb3_lander.settings.values import count, number

_SEED = number("a whole number from 0 to 100,000,000", lambda value: 0 <= value <= 1e8 and value.is_integer())


def add_command(commands: Any) -> None:
    summary = "teach a CNN to imitate a trained agent from pixels (this is not DQN)"
    parser = add_subcommand(commands, "distill", summary)
    add = parser.add_argument
    add("teacher", help="an agent that observes the 2D lander's state, such as calm; its wind is kept")
    add("--timesteps", type=checked(count(1)), default=150_000, metavar="N", help="env steps (default: %(default)s)")
    add("--seed", type=checked(_SEED), default=0, help="(default: %(default)s)")
    add(
        "--out", type=Path, default=Path("logs/distill"), metavar="DIR", help="gets a new folder (default: %(default)s)"
    )
    parser.set_defaults(run=_distill)


def _distill(options: argparse.Namespace) -> None:
    from sb3_lander.analysis.model_files import open_model
    from sb3_lander.experiments.distillation import distill, student_of

    student = student_of(open_model(options.teacher), int(options.seed))
    words = [
        "sb3-lander",
        "distill",
        options.teacher,
        "--timesteps",
        str(options.timesteps),
        "--seed",
        f"{options.seed:.0f}",
    ]
    folder = claim_run_folder(options.out, PIXELS_ID)
    print(f"Distilling {options.teacher} into a CNN, in {folder}", flush=True)
    path = distill(student, options.timesteps, folder, options.teacher, shlex.join(words))
    print(f"Wrote {path}. Score it with: {shlex.join(['sb3-lander', 'evaluate', str(folder)])}")
