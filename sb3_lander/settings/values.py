"""Checks on single values. Each returns the value in its proper type, or raises an error that names the key."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from sb3_lander.errors import InputError


@dataclass(frozen=True)
class Rule:
    """
    :param allowed: completes "must be ..."
    :param convert: raises ``ValueError`` or ``TypeError`` on what is not allowed
    """

    allowed: str
    convert: Callable[[Any], Any]

    def __call__(self, key: str, value: Any) -> Any:
        try:
            return self.convert(value)
        except InputError:
            raise
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"{key} is {value!r}, but must be {self.allowed}.") from None


def require(condition: Any) -> None:
    if not condition:
        raise ValueError


def number(allowed: str, test: Callable[[float], bool] = math.isfinite) -> Rule:
    def convert(value: Any) -> float:
        require(isinstance(value, Real | str) and not isinstance(value, bool) and test(float(value)))
        return float(value)

    return Rule(allowed, convert)


def count(least: int) -> Rule:
    whole = number(f"a whole number of {least} or more", lambda value: value >= least and value.is_integer())
    return Rule(whole.allowed, lambda value: int(whole.convert(value)))


def choice(*options: Any) -> Rule:
    return Rule(f"one of {', '.join(map(repr, options))}", lambda value: options[options.index(value)])


def optional(rule: Rule) -> Rule:
    return Rule(rule.allowed, lambda value: None if value is None else rule.convert(value))


def list_of(rule: Rule) -> Rule:
    def convert(values: Any) -> list[Any]:
        require(isinstance(values, list | tuple))
        return [rule.convert(value) for value in values]

    return Rule(f"a list in which each item is {rule.allowed}", convert)


FLAG = Rule("true or false", choice(False, True).convert)
FINITE = number("a number")
POSITIVE = number("a number above 0", lambda value: 0 < value < math.inf)
SHARE = number("a number from 0 to 1", lambda value: 0 <= value <= 1)
POSITIVE_SHARE = number("a number above 0 and at most 1", lambda value: 0 < value <= 1)
