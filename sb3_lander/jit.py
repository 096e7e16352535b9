"""The Numba options that every compiled function shares."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. "nnan" and "ninf" are left out, so that divergence stays visible.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy", "nogil": True}


def compiled(function: Function) -> Function:
    """
    Compile on first use and cache on disk.

    The cache notices changes to one file only, so a compiled function calls only those in its own file.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither the install nor the user's cache folder is writable.
        return numba.njit(**_OPTIONS)(function)
