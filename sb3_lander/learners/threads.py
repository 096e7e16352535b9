"""
How a training run uses more than one core, which depends on its size.

Work is counted as the multiply-adds of forward passes: samples times weights.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Any

import scipy.linalg.cython_blas  # noqa: F401  Numba calls this BLAS, which must be loaded to be limited.
import torch as th
from threadpoolctl import ThreadpoolController

from sb3_lander.learners.helper import Helper
from sb3_lander.learners.rounds import GRADIENT_DRAFT, NO_DRAFT, WHOLE_DRAFT

# Below this work in a batch, halves are too short to hand over. Above, BLAS divides it as well, among any cores.
HALVED_WORK = range(6_000_000, 40_000_000)
SMALLEST_HALF = 32
WORK_PER_BLAS_THREAD = 3_000_000
BLAS_THREADS_OF_A_HELPER = 3  # Two halves share the whole update, and BLAS only its products.
SMALLEST_DRAFTED_WORK = 250_000  # A smaller round takes less time than handing it over.
# What a helper can check, copy or train in about the time of one env step.
CHECKED_WEIGHTS_PER_ENV_STEP = 40_000
COPIED_WEIGHTS_PER_ENV_STEP = 10_000
WORK_PER_ENV_STEP = 800_000


def lanes_for(n_weights: int, batch_size: int) -> int:
    """The sizes alone decide, because halving changes the rounding and a helper must not."""
    half, odd = divmod(batch_size, 2)
    return 2 if batch_size * n_weights in HALVED_WORK and half >= SMALLEST_HALF and not odd else 1


def draft_for(n_weights: int, batch_size: int, n_batches: int, env_steps: int) -> int:
    """Give the kind of draft that pays during a rollout. A copy does only if there is time to begin a second batch."""
    work = batch_size * n_weights
    if n_batches * work < SMALLEST_DRAFTED_WORK or n_weights > CHECKED_WEIGHTS_PER_ENV_STEP * env_steps:
        return NO_DRAFT
    has_time = work <= WORK_PER_ENV_STEP * env_steps and n_weights <= COPIED_WEIGHTS_PER_ENV_STEP * env_steps
    return WHOLE_DRAFT if n_batches > 1 and has_time else GRADIENT_DRAFT


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def threads_for(learner: Any, batch_size: int, drafting: bool) -> Iterator[Helper | None]:
    """
    Give the compiled learner a helper, or else the BLAS threads that it can use, within torch's limit.

    :param drafting: updates will be made ahead, while the envs step
    """
    if learner.name != "fast":
        yield None
        return
    limit = th.get_num_threads()  # The zoo's --num-threads.
    blas_threads = min(max(batch_size * learner.n_weights // WORK_PER_BLAS_THREAD, 1), limit)
    halved = lanes_for(learner.n_weights, batch_size) == 2
    helped = limit > 1 and (blas_threads <= BLAS_THREADS_OF_A_HELPER if halved else drafting and blas_threads == 1)
    if helped:
        blas_threads = 1
    with ExitStack() as stack:
        # Torch only plays evaluation episodes meanwhile, and its idle threads would spin on the cores.
        th.set_num_threads(1)
        stack.callback(th.set_num_threads, limit)
        stack.enter_context(_thread_pools().limit(limits=blas_threads, user_api="blas"))
        learner.architecture = learner.architecture._replace(one_thread=blas_threads == 1)
        if helped:
            learner.helper = stack.enter_context(closing(Helper()))
            stack.callback(setattr, learner, "helper", None)
        yield learner.helper
