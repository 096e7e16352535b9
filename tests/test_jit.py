from pathlib import Path

from tests.helpers import CHILD_ENV, python

CALLER = """
import callee
from sb3_lander.jit import compiled_with

@compiled_with(callee)
def doubled():
    return 2 * callee.number()

print(doubled(), sum(doubled.stats.cache_hits.values()))
"""


def test_the_cache_follows_a_change_in_a_called_module():
    Path("caller.py").write_text(CALLER)
    printed = []
    for number in (1, 1, 21):
        Path("callee.py").write_text(f"from numba import njit\nnumber = njit(lambda: {number})")
        printed.append(python("caller.py").stdout.split())
    assert printed == [["2", "0"], ["2", "1"], ["42", "0"]]


SEPARATE = """
import callee
from sb3_lander.jit import separate

@separate("f4[::1], i8", callee)
def add(values, times):
    if len(values) < 2:
        raise IndexError("too short")
    values[1] += times * callee.number()
"""
OUTER = """
import numpy as np
import separated
from sb3_lander.jit import bound, compiled

@compiled
def outer(values):
    separated.add(values, 2)
    separated.add(values[1:], 3)

values = np.zeros(3, np.float32)
bound(outer, values)()
print(*values, sum(outer.stats.cache_hits.values()))
try:
    bound(outer, values[:2])()
except IndexError as error:
    print(error)
"""


def test_a_cached_caller_finds_a_separate_function_that_was_compiled_again_and_passes_on_its_errors():
    Path("separated.py").write_text(SEPARATE)
    Path("outer.py").write_text(OUTER)
    printed = []
    for number in (1, 10):
        Path("callee.py").write_text(f"from numba import njit\nnumber = njit(lambda: {number})")
        printed.append(python("outer.py").stdout)
    assert printed == ["0.0 2.0 3.0 0\ntoo short\n", "0.0 20.0 30.0 1\ntoo short\n"]


def test_training_works_with_the_compiler_switched_off(monkeypatch):
    monkeypatch.setitem(CHILD_ENV, "NUMBA_DISABLE_JIT", "1")
    script = "from tests.helpers import small_model; print(small_model().learn(60).learner_note)"
    assert python("-c", script).stdout == "the torch learner, as NUMBA_DISABLE_JIT is set\n"
