"""Look inside zips without unpacking them. A directory is read and checked once, then shared between threads."""

import functools
import io
import os
import re
import struct
import threading
import zipfile
from bisect import bisect_left
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from alzoo.errors import ScanRefused
from alzoo.files import PathLike

# Scans shrink 2 to 10 times in a zip. Small files, such as masks, may shrink far more and do no harm.
MAX_RATIO = 100
HARMLESS_BYTES = 2**28

_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/)")
_ENCRYPTED = 0x1
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # signature, name length, extra length
_loading = threading.Lock()


class Archive:
    """The visible files of one zip, by their ``/``-separated names."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with zipfile.ZipFile(path) as archive:
                directory = archive.infolist()
        except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise ScanRefused(path, "not a whole zip archive. Download or copy it again.") from error
        self.members: dict[str, zipfile.ZipInfo] = {}
        unpacked_bytes = 0
        for info in directory:
            name = info.filename.replace("\\", "/").removeprefix("./")
            self._check_member(name, info)
            unpacked_bytes += info.file_size
            if name and not name.endswith("/") and not _HIDDEN.search(name):
                self.members[name] = info
        self._check_size("its content", unpacked_bytes, Path(path).stat().st_size)
        self._names = sorted(self.members)

    def _check_member(self, name: str, info: zipfile.ZipInfo) -> None:
        if _ESCAPES.search(name):
            raise ScanRefused(
                self.path, f"the member {name!r} would land outside the archive's folder. Zip the scans again."
            )
        if info.file_size > HARMLESS_BYTES:
            self._check_size(f"the member {name!r}", info.file_size, info.compress_size)

    def _check_size(self, what: str, unpacked_bytes: int, packed_bytes: int) -> None:
        if unpacked_bytes > max(HARMLESS_BYTES, MAX_RATIO * packed_bytes):
            raise ScanRefused(
                self.path,
                f"{what} would unpack to {unpacked_bytes / 1e9:.1f} GB, over {MAX_RATIO} times its packed size, "
                "which no scan does. Zip the scans alone.",
            )

    def under(self, folder: str) -> list[str]:
        """The sorted names of all files below ``folder``, or in the whole archive if it is empty."""
        if not folder:
            return self._names
        # "0" is the character after "/".
        return self._names[bisect_left(self._names, folder + "/") : bisect_left(self._names, folder + "0")]

    def open(self, name: str) -> IO[bytes]:
        """Open a member through a file handle of its own.

        A cached ``ZipFile`` would share one position between forked workers, and keep a deleted upload on the disk.
        """
        info = self.members.get(name)
        if info is None:
            raise FileNotFoundError(f"{self.path}/{name}")
        if info.flag_bits & _ENCRYPTED:
            raise ScanRefused(self.path, "the archive needs a password. Unpack it and give the folder.")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            raise ScanRefused(self.path, "packed by an unsupported method. Unpack it and give the folder.")
        with ExitStack() as on_failure:
            file = on_failure.enter_context(Path(self.path).open("rb"))
            file.seek(info.header_offset)
            signature, *lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size))
            if signature != b"PK\x03\x04":
                raise zipfile.BadZipFile(name)
            file.seek(sum(lengths), io.SEEK_CUR)
            member = zipfile.ZipExtFile(file, "r", info, None, True)
            on_failure.pop_all()
        return cast(IO[bytes], member)


@functools.lru_cache(maxsize=64)
def _load(path: str, version: tuple[int, ...]) -> Archive:
    return Archive(path)


def locate(address: str) -> tuple[Archive | None, str]:
    """Split an address into its zip and the name inside it, or ``None`` and the path on disk."""
    for match in re.finditer(r"\.zip(?=[/\\]|$)", address, re.IGNORECASE):
        name = _on_disk(address[: match.end()])
        if Path(name).is_file():
            stat = Path(name).stat()
            with _loading:
                archive = _load(name, (stat.st_ino, stat.st_size, stat.st_mtime_ns))
            return archive, address[match.end() :].replace("\\", "/").strip("/")
    return None, _on_disk(address)


def as_text(path: PathLike) -> str:
    """A path as an address that any table can hold. A byte that is not UTF-8, as old systems leave, reads ``%E9``."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", os.fspath(path))


def _on_disk(address: str) -> str:
    if "%" not in address or os.path.lexists(address):
        return address
    return re.sub("%([89A-F][0-9A-F])", lambda byte: chr(0xDC00 + int(byte[1], 16)), address)
