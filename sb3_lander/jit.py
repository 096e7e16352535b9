"""Ways to compile a function with Numba. Most of them are there to shorten the first run's compile."""

import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import cgutils, sigutils
from numba.extending import intrinsic, register_jitable

from sb3_lander.collector import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. "nnan" and "ninf" are left out, so that divergence stays visible.
_OPTIONS = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}
_linkers: list[Callable[[], None]] = []


def compiled_with(*callees: Any) -> Callable[[Function], Function]:
    """
    Compile on first use and cache on disk.

    :param callees: the other modules that the function reaches into. Numba would not notice a change in them.
    """
    modules: tuple[Any, ...] = (sys.modules[__name__], *callees)
    checksum = zlib.crc32(b"".join(module.__loader__.get_data(module.__file__) for module in modules))

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{checksum:x}"  # Numba names the cache's files after it.
        try:
            return numba.njit(cache=True, **_OPTIONS)(function)
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            return numba.njit(**_OPTIONS)(function)

    return decorate


compiled = compiled_with()


def inner(function: Function) -> Function:
    """For a function that is compiled only as a part of its callers."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """For a thin function over large ones, which each further level of calls would compile once more."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def separate(signature: str, *callees: Any) -> Callable[[Function], Function]:
    """
    For a large function that compiled code calls. Numba would compile it again inside each caller, and theirs.

    Callers know only its name, so they must be reached through :func:`bound`, which tells LLVM where it lies.

    :param signature: its arguments' types. It returns nothing.
    :param callees: as for :func:`compiled_with`
    """

    def decorate(function: Function) -> Function:
        name, wanted = f"{function.__module__}.{function.__qualname__}", sigutils.normalize_signature(signature)[0]
        kernel: Any = compiled_with(*callees)(function)

        def link() -> None:
            result = kernel.get_compile_result(numba.void(*wanted))
            binding.add_symbol(name, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))

        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
            calls, values = context.call_conv, cgutils.unpack_tuple(builder, arguments[0])
            callee = cgutils.get_or_insert_function(builder.module, calls.get_function_type(numba.void, wanted), name)
            status, _ = calls.call_function(builder, callee, numba.void, wanted, values)
            with cgutils.if_unlikely(builder, status.is_error):
                calls.return_status_propagate(builder, status)

        _linkers.append(cache(link))
        return intrinsic(lambda _, *given: (numba.void(numba.types.StarArgTuple(wanted)), emit))

    return decorate


def bound(function: Any, *arguments: Any, then: tuple = ()) -> Callable[..., Any]:
    """
    Like ``partial``, but Numba works out the types now, and not again at each call.

    :param then: examples of the remaining arguments, whose types must never vary
    """
    with collector_paused():
        for link in _linkers:
            link()
        return partial(function.compile(tuple(map(numba.typeof, (*arguments, *then)))), *arguments)
