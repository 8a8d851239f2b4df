"""Keep the cache within its limit, without taking an entry from a running job.

An entry's modification time is its last use. A job holds a lease, which is a locked file named after the time that it
began, and whatever has been used since then in that folder stays. The lock of a job that was killed is free.
"""

import math
import os
import re
import uuid
import weakref
from contextlib import suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from alzoo.errors import AlzooError
from alzoo.files import PathLike

DEFAULT_LIMIT_GB = 20
_FOLDER = "[0-9a-f]" * 32
_ENTRY = re.compile(r"(\.alzoo-partial-\w+\.)?[0-9a-f]{32,64}\.safetensors")
_LEASE = re.compile(r"\.lease-(\d+)-[0-9a-f]{32}")


def cache_root(folder: PathLike | None = None) -> Path:
    return Path(folder or os.environ.get("ALZOO_CACHE_DIR") or platformdirs.user_cache_path("alzoo"))


def limit_bytes() -> float:
    given = os.environ.get("ALZOO_CACHE_GB") or DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise AlzooError(f"ALZOO_CACHE_GB is {given!r}. Set it to a number of gigabytes, such as 50, or to inf.")


def entries(root: Path) -> dict[Path, os.stat_result]:
    """The files that the cache wrote, least recently used first. The folder may hold others."""
    found = {}
    for path in root.glob(f"{_FOLDER}/*.safetensors"):
        if _ENTRY.fullmatch(path.name):
            with suppress(FileNotFoundError):  # another job's partial file has just been renamed
                found[path] = path.stat()
    return dict(sorted(found.items(), key=lambda item: item[1].st_mtime_ns))


def evict(root: Path, *, down_to_bytes: float) -> None:
    """Remove the least recently used entries that no running job has used."""
    with _exclusive(root):
        found, folders = entries(root), list(root.glob(_FOLDER))
        in_use_since = {folder: _oldest_lease(folder) for folder in folders}
        size = sum(facts.st_size for facts in found.values())
        for path, facts in found.items():
            if size > down_to_bytes and facts.st_mtime_ns < in_use_since[path.parent]:
                path.unlink(missing_ok=True)
                size -= facts.st_size
        for folder in {path.parent for path in found}:
            with suppress(OSError):  # it is not empty
                folder.rmdir()


class Lease:
    """Protects the entries of one pipeline's folder from the time that they are used until this object is gone."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._is_held = folder, False
        self._limit, self._room = limit_bytes(), 0.0

    def use(self, path: Path) -> None:
        """Call this before reading or writing an entry."""
        with suppress(OSError), _exclusive(self._folder.parent):  # the entry may be absent, or the cache read-only
            if not self._is_held:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                os.utime(self._folder)  # by the file system's clock, which on a cluster is not this machine's
                lock = _lease_lock(self._folder / f".lease-{self._folder.stat().st_mtime_ns}-{uuid.uuid4().hex}")
                lock.acquire()
                weakref.finalize(self, _release, lock)
                self._is_held = True
            os.utime(path)

    def added(self, path: Path) -> None:
        """Make room after the first new entry, and again whenever a twentieth of the limit has been written."""
        self._room -= path.stat().st_size
        if self._room < 0:
            self._room = self._limit / 20
            evict(self._folder.parent, down_to_bytes=self._limit * 19 / 20)


def _exclusive(root: Path) -> FileLock:
    root.mkdir(parents=True, exist_ok=True)
    return FileLock(root / ".alzoo-cache.lock", mode=0o666)


def _lease_lock(path: Path) -> FileLock:
    return FileLock(path, timeout=0, thread_local=False)


def _release(lock: FileLock) -> None:
    with suppress(OSError):
        lock.release()
        Path(lock.lock_file).unlink()


def _oldest_lease(folder: Path) -> float:
    """When the longest-running job in the folder began. The leases of dead jobs are removed."""
    oldest = math.inf
    for path in folder.glob(".lease-*"):
        if match := _LEASE.fullmatch(path.name):
            try:
                (lock := _lease_lock(path)).acquire()
            except Timeout:
                oldest = min(oldest, int(match[1]))
            else:
                _release(lock)
    return oldest
