"""Writing files so that each appears whole or not at all."""

import glob
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of ``path`` only once it is complete and on disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"Could not write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: PathLike, content: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(content, indent=indent) + "\n")


def claim_run_folder(parent: PathLike, name: str, suffix: str = "") -> Path:
    """Create the next free ``parent/name_N``. ``mkdir`` decides, so runs that start together never share one."""
    endings = (path.name.removeprefix(f"{name}_") for path in Path(parent).glob(f"{glob.escape(name)}_*"))
    number = max((int(ending) for ending in endings if ending.isdecimal()), default=0)
    Path(parent).mkdir(parents=True, exist_ok=True)
    while True:
        number += 1
        folder = Path(parent, f"{name}_{number}{suffix}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
