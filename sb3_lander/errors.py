"""Failures that the commands report as a message rather than a traceback."""

import difflib
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class InputError(ValueError):
    """A setting, flag or file that cannot be used."""


class NotFiniteError(FloatingPointError):
    """A NaN or an infinity turned up in training."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among ``known``, with the nearest one as a suggestion."""
    known = sorted(known)
    nearest = difflib.get_close_matches(str(name).lower().replace("-", "_"), known, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {', '.join(known)}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def require_extra(module: str, extra: str, needed_by: str) -> None:
    if not find_spec(module):
        raise InputError(f'{needed_by} needs {module}. In sb3_lander\'s folder, run: pip install ".[{extra}]"')


@contextmanager
def exit_with_message() -> Iterator[None]:
    """End the process with status 2 on bad input, 1 on a failed run and 130 on Ctrl-C."""
    try:
        yield
    except (InputError, NotFiniteError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2 if isinstance(error, InputError) else 1) from None
    except KeyboardInterrupt:
        raise SystemExit(128 + signal.SIGINT) from None
