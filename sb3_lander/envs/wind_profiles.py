"""How wind varies in time. A profile yields one value in (-1, 1) for each step."""

import math
from collections.abc import Callable, Iterator

import numpy as np

GUST_STEPS = 50  # Correlation time: one second.


def sine_wave(phase: int) -> float:
    """The shape of Gymnasium's built-in wind."""
    return math.tanh(math.sin(0.02 * phase) + math.sin(math.pi * 0.01 * phase))


class Sines(Iterator[float]):
    """Gymnasium's profile, from a random phase."""

    def __init__(self, rng: np.random.Generator):
        self.phase = int(rng.integers(-9999, 9999))

    def __next__(self) -> float:
        self.phase += 1
        return sine_wave(self.phase - 1)


class Gusts(Iterator[float]):
    """An Ornstein-Uhlenbeck process of unit variance, squashed by tanh."""

    _MEMORY = math.exp(-1 / GUST_STEPS)

    def __init__(self, rng: np.random.Generator):
        self._rng = rng
        self._level = rng.standard_normal()

    def __next__(self) -> float:
        self._level = self._MEMORY * self._level + math.sqrt(1 - self._MEMORY**2) * self._rng.standard_normal()
        return math.tanh(self._level)


PROFILES: dict[str, Callable[[np.random.Generator], Iterator[float]]] = {"gymnasium": Sines, "gusts": Gusts}
