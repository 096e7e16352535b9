"""Loading SciPy's BLAS, which the compiled learner calls, with the widest kernels that this CPU can run."""

import importlib
import os

from numpy._core._multiarray_umath import __cpu_features__

_VARIABLE = "OPENBLAS_CORETYPE"


def load_blas() -> None:
    """
    OpenBLAS picks kernels by CPU model, and gives a model newer than itself AVX2 ones at half the speed.

    It reads the variable once, as it loads, so this has no effect if SciPy has loaded it already.
    """
    choose = _VARIABLE not in os.environ and __cpu_features__.get("AVX512_SKX")
    if choose:
        os.environ[_VARIABLE] = "SkylakeX"
    try:
        importlib.import_module("scipy.linalg.cython_blas")
    finally:
        if choose:
            del os.environ[_VARIABLE]
