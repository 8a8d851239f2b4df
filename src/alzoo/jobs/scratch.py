"""Private temporary folders, so that no copy of a patient's files outlives its job."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_PREFIX = "alzoo-scratch-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield an empty folder that only this user can open, and remove it when the block ends.

    The first use in a process also removes the folders of processes that were killed.
    """
    _remove_abandoned_once()
    folder = Path(tempfile.gettempdir(), _PREFIX + uuid.uuid4().hex)
    # The lock comes first, so a folder whose lock is free has no living owner.
    with _owning(folder):
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned() -> None:
    """Remove the scratch folders of processes that have died. Those in use, and other users', are left alone."""
    for folder in Path(tempfile.gettempdir()).glob(_PREFIX + "?" * 32):
        with suppress(OSError), _owning(folder):  # filelock's Timeout is an OSError
            pass


_remove_abandoned_once = cache(remove_abandoned)


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Hold the lock of a folder, and remove both afterwards."""
    lock_file = folder.with_suffix(".lock")
    # A server may open and close the block on different threads.
    lock = FileLock(lock_file, timeout=0, mode=0o600, thread_local=False)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            lock_file.unlink()
