import numba
import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features

from sb3_lander.learners import products
from tests.helpers import CHILD_ENV, python


@numba.njit
def all_three(left, flipped_left, right, flipped_right, results, spare):
    products.multiply(left, right, results[0], True)
    products.multiply(flipped_left.T, right, results[1], True)
    products.multiply_by_transpose(left, flipped_right, results[2], True, spare)


def fenced(*shape):
    """Give an array, and the numbers on both sides of it."""
    memory = np.full((3, *shape), np.nan, np.float32)
    return memory[1], memory[::2]


def check_products(seed):
    """Sums of small whole numbers are exact in any order."""
    rng = np.random.default_rng(seed)
    for n_rows, depth, n_columns in [*rng.integers(1, [20, 20, 170], (200, 3)), *rng.integers(1, 420, (4, 3))]:
        left, right = (rng.integers(-9, 9, shape).astype(np.float32) for shape in ((n_rows, depth), (depth, n_columns)))
        results, fences = zip(*(fenced(n_rows, n_columns) for _ in range(3)), strict=True)
        spare, spare_fence = fenced(n_columns, depth)
        all_three(left, left.T.copy(), right, right.T.copy(), results, spare)
        assert all(np.array_equal(each, left.astype(int) @ right.astype(int)) for each in results)
        assert all(np.isnan(each).all() for each in (*fences, spare_fence))


@pytest.mark.parametrize("seed", range(3))
def test_products_of_any_shape_are_exact_and_stay_in_their_arrays(seed):
    check_products(seed)


@pytest.mark.skipif("+avx2" not in get_host_cpu_features(), reason="needs AVX2")
def test_so_are_those_with_the_tiles_of_a_processor_without_avx512(monkeypatch):
    monkeypatch.setitem(CHILD_ENV, "NUMBA_CPU_NAME", "x86-64")
    monkeypatch.setitem(CHILD_ENV, "NUMBA_CPU_FEATURES", "+avx,+avx2,+fma")
    script = "from tests.learners.test_products import *; check_products(0); print(products.WIDE)"
    assert python("-c", script).stdout == "16\n"
