"""Running jobs in processes on this machine."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import psutil

from sb3_lander.experiments.jobs import Job, run_job


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.

    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _new_worker() -> ProcessPoolExecutor:
    """One pool for each worker, because a pool fails all of its jobs when one process dies."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)


def run_locally(jobs: Sequence[Job], out: Path, n_workers: int) -> Iterator[tuple[Job, BaseException | None]]:
    """Yield each job as it ends, with its error if it failed."""
    waiting, idle = deque(jobs), [_new_worker() for _ in range(min(n_workers, len(jobs)))]
    running: dict[Future, tuple[Job, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                job, worker = waiting.popleft(), idle.pop()
                running[worker.submit(run_job, job, out / job.place())] = job, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, worker = running.pop(future)
                idle.append(_new_worker() if isinstance(future.exception(), BrokenProcessPool) else worker)
                yield job, future.exception()
    finally:
        for worker in (*idle, *(worker for _, worker in running.values())):
            for process in (worker._processes or {}).values():
                process.kill()
            worker.shutdown()
