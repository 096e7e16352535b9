"""Checks on the arguments of envs and wrappers, which use them as they are given."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from sb3_lander.errors import InputError


def check_number(
    name: str, value: Any, allowed: str = "of 0 or more", test: Callable[[float], bool] = lambda x: 0 <= x < math.inf
) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not test(float(value)):
        raise InputError(f"{name} is {value!r}, but must be a number {allowed}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, int):
        raise InputError(f"{name} is {value!r}, but must be true or false.")
