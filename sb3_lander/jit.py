"""The Numba options that every compiled function shares."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. "nnan" and "ninf" are left out, so that divergence stays visible.
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def compiled(function: Function) -> Function:
    """
    Compile on first use and cache on disk.

    The cache notices changes to one file only. A function that reaches into others takes :func:`compiled_with`.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return numba.njit(**_OPTIONS)(function)


def inner(function: Function) -> Function:
    """For a function that Python must never call. Leaving out the code for that shortens the first run's compile."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """For a thin function over large ones, which each further level of calls would compile once more."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def bound(function: Any, *arguments: Any, then: tuple = ()) -> Callable[..., Any]:
    """
    Like ``partial``, but Numba works out the types now, and not again at each call.

    :param then: examples of the remaining arguments, whose types must never vary
    """
    return partial(function.compile(tuple(map(numba.typeof, (*arguments, *then)))), *arguments)


def compiled_with(*callees: Any) -> Callable[[Function], Function]:
    """Like :func:`compiled`, and compile again when one of these modules changes."""
    checksum = zlib.crc32(b"".join(module.__loader__.get_data(module.__file__) for module in callees))

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{checksum:x}"  # Numba names the cache's files after it.
        return compiled(function)

    return decorate
