"""
Matrix products for small networks.

BLAS first copies both matrices into the order that its inner loop wants, which at these sizes is a third of its time.
Here a tile of the product stays in registers while the matrices are read where they lie. BLAS takes all other shapes.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from sb3_lander.jit import inlined, inner

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
# Other processors have not been measured, and Apple's BLAS has a matrix unit.
_HAS_TILES = "+avx2" in _FEATURES and "+fma" in _FEATURES
# A wide tile's sums take three quarters of the vector registers.
TILE_ROWS, WIDE = 6, 64 if "+avx512f" in _FEATURES else 16
NARROW = WIDE // 2
LARGEST_RIGHT = 131_072  # It is read once for each row of tiles, so it must stay in the core's own cache.
_BLOCK = 8
_PREFETCH_DISTANCE = 8


def _pointers(context: Any, builder: Any, kind: Any, matrix: Any, width: int) -> Any:
    """Give a function from a row and a column to the address of the ``width`` numbers that start there."""
    array, vector = context.make_array(kind)(context, builder, matrix), ir.VectorType(ir.FloatType(), width)
    return lambda *index: builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, index), vector.as_pointer()
    )


def _picked(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _prefetch(builder: Any, address: Any) -> None:
    """Ask for a read of data into the nearest cache. An address past the array's end does no harm."""
    flag = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    prefetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    builder.call(prefetch, [builder.bitcast(address, cgutils.voidptr_t), flag(0), flag(3), flag(1)])


def _tile_multiplier(width: int) -> Any:
    """Numba's own loops would keep the sums in memory."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        widths, (top, column, depth) = (1, width, width), arguments[3:]
        in_left, in_right, in_product = (
            _pointers(context, builder, *each) for each in zip(signature.args, arguments, widths, strict=False)
        )
        rows = [builder.add(top, top.type(i)) for i in range(TILE_ROWS)]
        sums = [cgutils.alloca_once(builder, ir.VectorType(ir.FloatType(), width), zfill=True) for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            line = builder.load(in_right(loop.index, column), align=4)
            if signature.args[0].layout == "F":  # The processor does not foresee strides this long.
                _prefetch(builder, in_left(rows[-1], builder.add(loop.index, top.type(_PREFETCH_DISTANCE))))
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(in_left(row, loop.index), align=4)
                term = builder.fmul(_picked(builder, factor, factor, [0] * width), line, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), in_product(row, column), align=4)

    @intrinsic
    def multiply_tile(_: Any, left: Any, right: Any, product: Any, row: Any, column: Any, depth: Any) -> Any:
        return types.none(left, right, product, types.int64, types.int64, types.int64), emit

    return multiply_tile


_multiply_wide_tile, _multiply_narrow_tile = _tile_multiplier(WIDE), _tile_multiplier(NARROW)


@intrinsic
def _transpose_block(_: Any, matrix: Any, transposed: Any, row: Any, column: Any) -> Any:
    """Three perfect shuffles of eight rows transpose them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, target = (_pointers(context, builder, signature.args[i], arguments[i], _BLOCK) for i in range(2))
        (top, start), half = arguments[2:], _BLOCK // 2
        lines = [builder.load(source(builder.add(top, top.type(i)), start), align=4) for i in range(_BLOCK)]
        order = [lane for i in range(_BLOCK) for lane in (i, i + _BLOCK)]
        for _ in range(3):
            lines = [
                _picked(builder, lines[i], lines[i + half], lanes)
                for i in range(half)
                for lanes in (order[:_BLOCK], order[_BLOCK:])
            ]
        for i, line in enumerate(lines):
            builder.store(line, target(builder.add(start, start.type(i)), top), align=4)

    return types.none(matrix, transposed, types.int64, types.int64), emit


@inner
def _multiply_tiles(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    """The last tile of a row or a column overlaps the one before it, and writes the same numbers there."""
    n_rows, n_columns = product.shape
    for row in range(0, n_rows, TILE_ROWS):
        top, column = min(row, n_rows - TILE_ROWS), 0
        while column < n_columns:
            if n_columns >= WIDE and n_columns - column > NARROW:
                _multiply_wide_tile(left, right, product, top, min(column, n_columns - WIDE), len(right))
                column += WIDE
            else:
                _multiply_narrow_tile(left, right, product, top, min(column, n_columns - NARROW), len(right))
                column += NARROW


@inner
def _transpose(matrix: np.ndarray, transposed: np.ndarray) -> None:
    n_rows, n_columns = matrix.shape
    for column in range(0, n_columns, _BLOCK):
        for row in range(0, n_rows, _BLOCK):
            _transpose_block(matrix, transposed, min(row, n_rows - _BLOCK), min(column, n_columns - _BLOCK))


@inner
def _suits_tiles(n_rows: int, depth: int, n_columns: int) -> bool:
    return _HAS_TILES and n_rows >= TILE_ROWS and n_columns >= NARROW and depth * n_columns <= LARGEST_RIGHT


@inlined
def multiply(left: np.ndarray, right: np.ndarray, product: np.ndarray, one_thread: bool) -> None:
    """:param one_thread: BLAS has no further threads, with which it would be the faster"""
    if one_thread and _suits_tiles(len(left), len(right), right.shape[1]):
        _multiply_tiles(left, right, product)
    else:
        np.dot(left, right, product)


@inlined
def multiply_by_transpose(
    left: np.ndarray, right: np.ndarray, product: np.ndarray, one_thread: bool, spare: np.ndarray
) -> None:
    """:param spare: overwritten, and of ``right``'s shape"""
    n_columns, depth = right.shape
    if one_thread and depth >= _BLOCK and _suits_tiles(len(left), depth, n_columns):
        transposed = spare.reshape(depth, n_columns)
        _transpose(right, transposed)
        _multiply_tiles(left, transposed, product)
    else:
        np.dot(left, right.T, product)
