"""Treat a zip as a folder: ``download.zip/ADNI/scan.nii`` is an address like any path."""

import errno
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from isal import isal_zlib

from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.archives import as_text, locate
from alzoo.jobs.scratch import scratch_folder

TRUNCATED = "the file is truncated or damaged. Download or copy it again."
EMPTY = "the file is empty. Download or copy it again."

OnError = Callable[[ScanRefused], object]


def walk(path: PathLike, *, on_error: OnError | None = None) -> Iterator[str]:
    """Yield the address of every visible file under a folder or zip, in a fixed order, reading only directories.

    A file yields itself. Zips on disk are entered; a zip inside a zip is yielded as a file.

    Args:
        path: A file, a folder, a zip or a folder inside a zip.
        on_error: Called with the refusal of a broken or unsafe zip or a closed folder. By default it is raised.
    """
    yield from _walk(as_text(Path(path)), on_error, frozenset())


def _walk(address: str, on_error: OnError | None, parents: frozenset[Path]) -> Iterator[str]:
    try:
        with refusing(address):
            archive, name = locate(address)
            if archive is not None:
                names = [name] if name in archive.members else archive.under(name)
                if name and not names:
                    raise FileNotFoundError(address)
                yield from (f"{as_text(archive.path)}/{name}" for name in names)
                return
            if Path(name).is_file():
                yield address
                return
            with os.scandir(name) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
    except ScanRefused as refusal:
        if on_error is None:
            raise
        on_error(refusal)
        return
    real = Path(name).resolve()
    if real in parents:  # a link back up the tree
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.is_dir() or entry.name.lower().endswith(".zip"):
            yield from _walk(as_text(entry.path), on_error, parents | {real})
        elif entry.is_file() or entry.is_symlink():
            yield as_text(entry.path)


def open_address(address: PathLike) -> IO[bytes]:
    """Open one file, on disk or in a zip, for reading bytes."""
    archive, name = locate(os.fspath(address))
    return Path(name).open("rb") if archive is None else archive.open(name)


def is_file(address: str) -> bool:
    archive, name = locate(address)
    return Path(name).is_file() if archive is None else name in archive.members


def exists(address: str) -> bool:
    archive, name = locate(address)
    return Path(name).exists() if archive is None else name in archive.members or bool(archive.under(name))


def fingerprint(address: str) -> tuple[int, int]:
    """A file's size in bytes, and a number that changes when its content does."""
    archive, name = locate(address)
    if archive is not None:
        return archive.members[name].file_size, archive.members[name].CRC
    stat = Path(name).stat()
    return stat.st_size, hash((stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns))


@contextmanager
def local_copies(files: Mapping[str, str]) -> Iterator[Path]:
    """Yield a private temporary folder with a copy of each address under the plain name that is its key."""
    try:
        with scratch_folder() as folder:
            for name, address in files.items():
                with open_address(address) as source, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            yield folder
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        # Not a refusal, which would be recorded as the scan's own fault.
        raise AlzooError(
            f"{tempfile.gettempdir()}: the disk is full, so there is no space to convert a scan ({error.strerror}). "
            "Free some space, or set TMPDIR to a larger disk."
        ) from error


@contextmanager
def refusing(address: str) -> Iterator[None]:
    """Turn the errors of reading missing, closed or damaged bytes into a refusal of ``address``."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ScanRefused(address, "no such file or folder. Check the path.") from error
    except PermissionError as error:
        raise ScanRefused(address, "you have no permission to read it. Ask its owner for access.") from error
    except (EOFError, zipfile.BadZipFile, zlib.error, isal_zlib.error, lzma.LZMAError, OSError) as error:  # type: ignore[misc]
        if getattr(error, "errno", None):
            raise ScanRefused(address, f"could not be read ({error}).") from error
        raise ScanRefused(address, TRUNCATED) from error
