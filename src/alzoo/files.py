"""Write results so that nothing is half-written and nothing is overwritten unasked."""

import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alzoo.errors import AlzooError

PathLike = str | os.PathLike[str]
_PARTIAL = ".alzoo-partial-"
_guards: dict[Path, Callable[[Path], None]] = {}


@contextmanager
def atomic(path: Path, *, result: bool = True) -> Iterator[Path]:
    """Yield a hidden sibling with the same suffixes, which replaces ``path`` if the block succeeds.

    Every ``result`` is written through here, so this is where the job that owns the folder is asked.
    """
    if result:
        claim(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_PARTIAL}{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def claim(path: Path) -> None:
    """Ask the job that owns the folder, if any does, to record a file as its own."""
    place = path.parent.resolve() / path.name
    if guard := next(filter(None, map(_guards.get, place.parents)), None):
        guard(place)


@contextmanager
def guarded(folder: Path, guard: Callable[[Path], None]) -> Iterator[None]:
    """Call ``guard`` with each path below ``folder`` before it is written. The nearest folder's guard decides."""
    _guards[folder] = guard
    try:
        yield
    finally:
        _guards.pop(folder, None)


def remove_partial_files(folder: Path) -> None:
    for path in folder.glob(f"{_PARTIAL}*"):
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    """In ASCII, since MONAI reads JSON in the locale's encoding."""
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise AlzooError(f"{path}: not valid JSON ({error}). Restore the file from its source.") from error
