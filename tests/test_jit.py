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


def test_training_works_with_the_compiler_switched_off(monkeypatch):
    monkeypatch.setitem(CHILD_ENV, "NUMBA_DISABLE_JIT", "1")
    script = "from tests.helpers import small_model; print(small_model().learn(60).learner_note)"
    assert python("-c", script).stdout == "the torch learner, as NUMBA_DISABLE_JIT is set\n"
