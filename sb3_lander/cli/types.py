"""What the commands share: their headings, and reading the values of flags."""

import argparse
from collections.abc import Callable, Iterable
from typing import Any

from sb3_lander.errors import InputError
from sb3_lander.settings.values import Rule
from sb3_lander.settings.yaml_files import parse_yaml


def add_subcommand(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")


def checked(rule: Rule) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            return rule("the value", text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return convert


def settings_of(pairs: Iterable[str], as_lists: bool = False) -> dict[str, Any]:
    """Read ``KEY=VALUE`` pairs, or ``KEY=A,B,C``, with values as in YAML."""
    settings = {}
    for pair in pairs:
        key, _, text = (part.strip() for part in pair.partition("="))
        if not key or not text:
            raise InputError(f"{pair!r} must look like {'gamma=0.9,0.99' if as_lists else 'gamma=0.99'}.")
        if key in settings:
            raise InputError(f"{key} is given twice.")
        settings[key] = parse_yaml(f"[{text}]" if as_lists else text, repr(pair))
    return settings
