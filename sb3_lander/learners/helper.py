"""The second thread of the compiled learner."""

import threading
import time
from collections.abc import Callable

STINT_SECONDS = 0.05
# Both threads spin, so a process that gets less than this is sharing its cores.
FEWEST_CORES = 1.7
SHORTEST_REST, LONGEST_REST = 0.1, 4.0


class Helper:
    """
    Spins while work keeps coming, sleeps when it stops, and stands back while other processes need the cores.

    It changes only the speed: whatever it leaves undone, the calling thread does.
    """

    def __init__(self) -> None:
        self.resting = False
        self._serve: Callable[[int], int] | None = None
        self._called, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="sb3_lander helper", daemon=True)
        self._thread.start()

    def call(self, serve: Callable[[int], int]) -> None:
        """:param serve: runs a given number of tasks, or fewer if they stop coming, and says how many"""
        self._serve = serve
        if not self._called.is_set():
            self._called.set()

    def close(self) -> None:
        self._closed.set()
        self._called.set()
        self._thread.join()

    def _run(self) -> None:
        stint, rest, wall, busy = 16, SHORTEST_REST, 0.0, 0.0
        while not self._closed.is_set() and self._called.wait() and self._serve:
            wall_start, busy_start = time.perf_counter(), time.process_time()
            done = self._serve(stint)
            lasted = time.perf_counter() - wall_start
            wall, busy = wall + lasted, busy + time.process_time() - busy_start
            if done < stint:
                self._called.clear()
            else:  # Taking the GIL holds up the other thread, so stints are no shorter than the check needs.
                stint = min(int(done * STINT_SECONDS / lasted) + 1, 8 * stint)
            if wall >= STINT_SECONDS:
                if busy < FEWEST_CORES * wall:
                    self.resting = True
                    self._closed.wait(rest)
                    self.resting, rest = False, min(2 * rest, LONGEST_REST)
                else:
                    rest = SHORTEST_REST
                wall = busy = 0.0
