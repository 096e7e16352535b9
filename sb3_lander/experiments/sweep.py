"""Turning lists of values into contenders and panels."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from sb3_lander.analysis.results import Panel
from sb3_lander.errors import InputError
from sb3_lander.experiments.contenders import Contender
from sb3_lander.experiments.experiment import check_size
from sb3_lander.settings.recipe import Recipe


def plan_sweep(
    agent: str, base: Recipe, values: Mapping[str, Sequence[Any]], grid: bool, n_seeds: int
) -> tuple[list[Contender], list[Panel]]:
    """
    Vary one setting at a time around ``base``, or all together on a ``grid``.

    Changes that come to the same recipe, such as each setting at its base value, share their runs.
    """
    sizes = [len(options) for options in values.values()]
    check_size((math.prod(sizes) if grid else sum(sizes)) * n_seeds)
    for key, options in values.items():
        if any(options.count(option) > 1 for option in options):
            raise InputError(f"{key} has a value twice in {list(options)}.")
    if grid:
        cells = [dict(zip(values, chosen, strict=True)) for chosen in itertools.product(*values.values())]
    else:
        cells = [{key: option} for key, options in values.items() for option in options]
    contenders: dict[str, Contender] = {}
    lines: dict[str, dict[str, list[str]]] = {key: {} for key in values}
    unchanged = Contender.named(agent, base, "base")
    for cell in cells:
        contender = Contender.named(agent, base, ", ".join(f"{key}={value}" for key, value in cell.items()), cell)
        if not grid and len(values) > 1 and contender.fingerprint() == unchanged.fingerprint():
            contender = unchanged
        contender = contenders.setdefault(contender.fingerprint(), contender)
        for key, value in cell.items():
            lines[key].setdefault(str(value), []).append(contender.label)
    return list(contenders.values()), [Panel(key, by_value) for key, by_value in lines.items()]
