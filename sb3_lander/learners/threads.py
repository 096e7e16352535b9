"""How a training run uses more than one core."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache

import scipy.linalg.cython_blas  # noqa: F401  Numba calls this BLAS, which must be loaded to be limited.
import torch as th
from threadpoolctl import ThreadpoolController

from sb3_lander.learners.fast_learner import FastLearner
from sb3_lander.learners.helper import Helper
from sb3_lander.learners.learner import Learner

# Multiply-adds in one forward pass over a batch that make one more BLAS thread worth its hand-overs.
WORK_PER_THREAD = 3_000_000
BLAS_THREADS_OF_A_HELPER = 3  # Two halves share the whole update, and BLAS only its products.


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def threads_for(learner: Learner, batch_size: int, drafting: bool) -> Iterator[Helper | None]:
    """
    Give the compiled learner a helper, or else the BLAS threads that it can use, within torch's limit.

    :param drafting: updates will be made ahead, while the envs step
    """
    if not isinstance(learner, FastLearner):
        yield None
        return
    limit = th.get_num_threads()  # The zoo's --num-threads.
    blas_threads = min(max(batch_size * learner.n_weights // WORK_PER_THREAD, 1), limit)
    halved = learner.lanes_for(batch_size) == 2
    helped = limit > 1 and (blas_threads <= BLAS_THREADS_OF_A_HELPER if halved else drafting and blas_threads == 1)
    with ExitStack() as stack:
        # Torch only plays evaluation episodes meanwhile, and its idle threads would spin on the cores.
        th.set_num_threads(1)
        stack.callback(th.set_num_threads, limit)
        stack.enter_context(_thread_pools().limit(limits=1 if helped else blas_threads, user_api="blas"))
        if helped:
            learner.helper = stack.enter_context(closing(Helper()))
            stack.callback(setattr, learner, "helper", None)
        yield learner.helper
