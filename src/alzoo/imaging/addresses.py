"""Treat a zip as a folder: ``download.zip/ADNI/scan.nii`` is an address like any path."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from isal import isal_zlib

from alzoo.errors import ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.archives import locate

OnError = Callable[[ScanRefused], object]


def walk(path: PathLike, *, on_error: OnError | None = None) -> Iterator[str]:
    """Yield the address of every visible file under a folder or zip, in a fixed order, reading only directories.

    A file yields itself. Zips on disk are entered; a zip inside a zip is yielded as a file.

    Args:
        path: A file, a folder, a zip or a folder inside a zip.
        on_error: Called with the refusal of a broken or unsafe zip or a closed folder. By default it is raised.
    """
    yield from _walk(str(Path(path)), on_error, frozenset())


def _walk(address: str, on_error: OnError | None, parents: frozenset[Path]) -> Iterator[str]:
    try:
        with refusing(address):
            archive, name = locate(address)
            if archive is not None:
                names = [name] if name in archive.members else archive.under(name)
                if name and not names:
                    raise FileNotFoundError(address)
                yield from (f"{archive.path}/{name}" for name in names)
                return
            if Path(address).is_file():
                yield address
                return
            with os.scandir(address) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
    except ScanRefused as refusal:
        if on_error is None:
            raise
        on_error(refusal)
        return
    real = Path(address).resolve()
    if real in parents:  # a link back up the tree
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.is_dir() or entry.name.lower().endswith(".zip"):
            yield from _walk(entry.path, on_error, parents | {real})
        elif entry.is_file() or entry.is_symlink():
            yield entry.path


def open_address(address: PathLike) -> IO[bytes]:
    """Open one file, on disk or in a zip, for reading bytes."""
    archive, name = locate(os.fspath(address))
    return Path(name).open("rb") if archive is None else archive.open(name)


def is_file(address: str) -> bool:
    archive, name = locate(address)
    return Path(name).is_file() if archive is None else name in archive.members


def size_bytes(address: str) -> int:
    archive, name = locate(address)
    return Path(name).stat().st_size if archive is None else archive.members[name].file_size


@contextmanager
def refusing(address: str) -> Iterator[None]:
    """Turn the errors of reading missing, closed or damaged bytes into a refusal of ``address``."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ScanRefused(address, "no such file or folder. Check the path.") from error
    except PermissionError as error:
        raise ScanRefused(address, "you have no permission to read it. Ask its owner for access.") from error
    except (EOFError, zipfile.BadZipFile, zlib.error, isal_zlib.error, OSError) as error:
        if getattr(error, "errno", None):
            raise ScanRefused(address, f"could not be read ({error}).") from error
        raise ScanRefused(address, "the file is truncated or damaged. Download or copy it again.") from error
