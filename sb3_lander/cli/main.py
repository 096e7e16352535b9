"""The ``sb3-lander`` command."""

import argparse
from collections.abc import Sequence

from sb3_lander import __version__
from sb3_lander.cli import distill, experiments, models
from sb3_lander.errors import exit_with_message


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "sb3-lander",
        description="Compare, sweep and inspect DQN agents on Lunar Lander.",
        epilog="To train one: python -m rl_zoo3.train --algo dqn --env LunarLander-v2",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    experiments.add_commands(commands)
    models.add_commands(commands)
    distill.add_command(commands)
    with exit_with_message():
        options = parser.parse_args(arguments)
        options.run(options)
