"""
How two threads share out tasks without the GIL, at a fraction of a microsecond for each.

Work comes in numbered phases, each with one task in every lane. A phase begins when the one before it is finished in
all lanes. Either thread may claim any task, so one thread alone gets through them all, with the same result.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from sb3_lander.jit import compiled, inner

# A lane counts 2 * phase while that task is free, and one more once it is claimed. Each has cache lines of its own.
_LANE_STRIDE = 16
_POSTED = 2 * _LANE_STRIDE


def empty_board() -> np.ndarray:
    return np.zeros(3 * _LANE_STRIDE, np.int64)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def _load(_: Any, board: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(board, types.int64), emit


@intrinsic
def _add_one(_: Any, board: Any, index: Any, expected: Any) -> Any:
    """Add one if the count is still as expected, and tell whether it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, old = _address(context, builder, signature, arguments), arguments[2]
        return builder.extract_value(builder.cmpxchg(address, old, builder.add(old, old.type(1)), "seq_cst"), 1)

    return types.boolean(board, types.int64, types.int64), emit


@intrinsic
def _store(_: Any, board: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store_atomic(arguments[2], _address(context, builder, signature, arguments), "release", 8)

    return types.none(board, types.int64, types.int64), emit


@intrinsic
def _pause(_: Any) -> Any:
    """Wait for some tens of nanoseconds. On x86, the core's other hardware thread gets its units meanwhile."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if binding.get_process_triple().startswith("x86"):
            nullary = ir.FunctionType(ir.VoidType(), [])
            builder.call(builder.module.declare_intrinsic("llvm.x86.sse2.pause", fnty=nullary), [])
        else:
            builder.fence("seq_cst")

    return types.none(), emit


@inner
def posted_phases(board: np.ndarray) -> int:
    return _load(board, _POSTED)


@compiled
def post_phases(board: np.ndarray, count: int) -> None:
    """Only one thread posts. What it wrote before is visible to whoever claims these tasks."""
    _store(board, _POSTED, posted_phases(board) + count)


@inner
def claim_next(board: np.ndarray, n_lanes: int, own_lane: int, patience: int, idle_limit: int) -> tuple[int, int]:
    """
    Wait for a task and give its phase and lane. The phase is -1 if all that were posted are finished.

    :param patience: pauses for which the other lane's task is left alone
    :param idle_limit: pauses for which to wait for more to be posted
    """
    waited, last_phase = 0, -1
    while True:
        phase = min(_load(board, 0), _load(board, (n_lanes - 1) * _LANE_STRIDE)) // 2
        waited, last_phase = waited + 1 if phase == last_phase else 0, phase
        if phase < posted_phases(board):
            for lane in (own_lane, 1 - own_lane):
                place, wanted = lane * _LANE_STRIDE, lane < n_lanes and (lane == own_lane or waited >= patience)
                # Looking first spares the other thread the loss of its cache line.
                if wanted and _load(board, place) == 2 * phase and _add_one(board, place, 2 * phase):
                    return phase, lane
        elif waited >= idle_limit:
            return -1, 0
        _pause()


@inner
def finish(board: np.ndarray, lane: int, phase: int) -> None:
    _store(board, lane * _LANE_STRIDE, 2 * phase + 2)
