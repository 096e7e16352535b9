"""What the benchmarks share: this machine's unit costs, and processes with a set number of threads."""

import itertools
import multiprocessing
import os
import statistics
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil

THREAD_SETTINGS = sorted({1, psutil.cpu_count() or 1})


def _limit_cores(threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # JAX has no other limit on its threads.
        process.cpu_affinity(process.cpu_affinity()[:threads])


def worker(threads: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _limit_cores, (threads,))


def blas_flops_per_second() -> float:
    import numpy as np
    from scipy.linalg.blas import sgemm

    matrix, batch, product = (np.ones(shape, np.float32, order="F") for shape in ((256, 256), (256, 128), (256, 128)))
    started = time.perf_counter()
    for _ in range(2000):
        sgemm(1.0, matrix, batch, 0.0, product, overwrite_c=True)
    return 2000 * 2 * 256 * 256 * 128 / (time.perf_counter() - started)


def update_flops(products: Sequence[int], batch: int) -> int:
    """
    Two forward passes, the weights' gradients, and the gradients of every layer's input but the first's.

    :param products: each layer's multiplications for one sample
    """
    return 2 * batch * (4 * sum(products) - products[0])


def mlp_products(*sizes: int) -> list[int]:
    return [inputs * outputs for inputs, outputs in itertools.pairwise(sizes)]


def seconds_a_step(env: Any, steps: int) -> float:
    """Time random play, resets included."""
    import numpy as np

    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    env.reset(seed=0)
    started = time.perf_counter()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return (time.perf_counter() - started) / steps


def spread(ratios: Sequence[float]) -> str:
    return f"{statistics.median(ratios):.1f}× ({min(ratios):.1f} to {max(ratios):.1f})"
