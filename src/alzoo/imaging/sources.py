"""Find the scans in a file, folder or zip, and say which bytes make up each."""

import hashlib
import os

from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.imaging.addresses import open_address, refusing, walk
from alzoo.imaging.volume_names import is_volume, volume_files

__all__ = ["content_digest", "find_scans", "is_volume", "open_address", "walk"]


def find_scans(path: PathLike) -> list[str]:
    """The address of each scan under ``path``."""
    scans = [address for address in walk(path) if is_volume(address)]
    if not scans:
        raise AlzooError(f"{path}: no scans found.")
    return scans


def content_digest(address: PathLike) -> str:
    """A SHA-256 of the files that make up a scan, whatever their names and wherever they lie."""
    address = os.fspath(address)
    with refusing(address):
        files = volume_files(address) if is_volume(address) else walk(address)
        return hashlib.sha256(b"".join(sorted(_file_digest(file) for file in files))).hexdigest()


def _file_digest(address: str) -> bytes:
    digest = hashlib.sha256()
    with open_address(address) as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.digest()
