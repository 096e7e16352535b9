"""How many cores a training run uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg.cython_blas  # noqa: F401  Numba calls this BLAS, which must be loaded to be limited.
import torch as th
from stable_baselines3.dqn.policies import DQNPolicy
from threadpoolctl import ThreadpoolController

# Multiply-adds in one forward pass over a batch that make one more thread worth its hand-overs.
WORK_PER_THREAD = 3_000_000


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def threads_for(policy: DQNPolicy, batch_size: int, compiled: bool) -> Iterator[None]:
    """Give BLAS the threads that this size of update can use, up to torch's limit (the zoo's ``--num-threads``)."""
    if not compiled:
        yield
        return
    limit = th.get_num_threads()
    work = batch_size * sum(weight.numel() for weight in policy.q_net.parameters())
    # Torch only plays evaluation episodes meanwhile, and its idle threads would spin on the cores that BLAS needs.
    th.set_num_threads(1)
    try:
        with _thread_pools().limit(limits=min(max(work // WORK_PER_THREAD, 1), limit), user_api="blas"):
            yield
    finally:
        th.set_num_threads(limit)
