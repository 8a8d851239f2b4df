"""Find the scans in a file, folder or zip, and say which bytes make up each."""

import hashlib
import os

from alzoo.files import PathLike
from alzoo.imaging.addresses import open_address, refusing, walk
from alzoo.imaging.archives import as_text
from alzoo.imaging.formats.dicom_series import Series
from alzoo.imaging.formats.names import is_volume
from alzoo.imaging.reading import read_scan
from alzoo.imaging.resolving import resolve, split_series
from alzoo.imaging.survey import survey

__all__ = [
    "content_digest",
    "find_scans",
    "is_volume",
    "open_address",
    "resolve",
    "scan_digest",
    "scan_files",
    "split_series",
    "walk",
]


def find_scans(path: PathLike) -> list[str]:
    """The sorted address of each volume and each T1 DICOM series in a file, folder or zip.

    It never raises and never comes back empty. What cannot be used, such as a broken zip or a study without a T1
    series, is listed too, so that reading it gives the reason and the rest of a batch goes on.
    """
    return survey(os.fspath(path)).scans or [as_text(path)]


def scan_files(address: PathLike) -> list[str]:
    """The address of each file that makes up a scan.

    Raises:
        ScanRefused: The address names no single scan.
    """
    address = os.fspath(address)
    with refusing(address):
        source = resolve(address)
    return [header.address for header in source.headers] if isinstance(source, Series) else source


def scan_digest(address: PathLike) -> str:
    """The ``Scan.digest`` of the scan at an address, which is the same for a renamed or converted copy.

    Raises:
        ScanRefused: The address holds no single, whole, oriented 3D image.
    """
    return read_scan(address).digest


def content_digest(address: PathLike) -> str:
    """A SHA-256 of the files that make up a scan, whatever their names and wherever they lie.

    Raises:
        ScanRefused: The address names no single scan.
    """
    with refusing(os.fspath(address)):
        return hashlib.sha256(b"".join(sorted(map(_file_digest, scan_files(address))))).hexdigest()


def _file_digest(address: str) -> bytes:
    digest = hashlib.sha256()
    with open_address(address) as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.digest()
