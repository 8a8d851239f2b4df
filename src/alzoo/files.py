"""Write results so that nothing is half-written and nothing is overwritten unasked."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alzoo.errors import AlzooError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden sibling with the same suffixes, which replaces ``path`` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise AlzooError(f"{path}: not valid JSON ({error}). Restore the file from its source.") from error


def refuse_existing(*paths: Path, overwrite: bool) -> None:
    """Stop before any work if a result would be replaced."""
    for path in paths:
        if path.exists() and not overwrite:
            raise AlzooError(f"{path} already exists. Choose another --out, or pass --overwrite to replace it.")
