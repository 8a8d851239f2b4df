"""Find the scans in a file, folder or zip, and say which bytes make up each."""

import hashlib
import os
import re

from alzoo.errors import ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import EMPTY, exists, fingerprint, is_file, open_address, refusing, walk
from alzoo.imaging.formats.dicom_headers import Header, read_header
from alzoo.imaging.formats.dicom_series import Series, choose_series, group_series, t1_addresses
from alzoo.imaging.formats.names import is_pair, is_volume, volume_files

__all__ = ["content_digest", "find_scans", "is_volume", "open_address", "resolve", "split_series", "walk"]

_FORMATS = "NIfTI, Analyze, MGZ, NRRD, MetaImage or DICOM, loose or in a zip"


def find_scans(path: PathLike) -> list[str]:
    """The sorted address of each volume and each T1 DICOM series in a file, folder or zip.

    It never raises and never comes back empty. What cannot be used, such as a broken zip or a study without a T1
    series, is listed too, so that reading it gives the reason and the rest of a batch goes on.
    """
    address = os.fspath(path)
    volumes, found, broken = _survey(address)
    scans = [*volumes, *t1_addresses(found), *broken]
    return sorted(scans) or [address]


def series_headers(path: PathLike) -> dict[str, Header]:
    """The header of each DICOM series among ``find_scans(path)``, by its address, to tell whose it is and from when."""
    found = _survey(os.fspath(path))[1]
    headers = {place: series.headers[0] for series in found for place in (series.home, series.address)}
    return {address: headers[address] for address in t1_addresses(found) if address in headers}


def scan_digest(address: PathLike) -> str:
    """The ``Scan.digest`` of the scan at an address, which is the same for a renamed or converted copy.

    Raises:
        ScanRefused: The address holds no single, whole, oriented 3D image.
    """
    from alzoo.imaging.reading import read_scan

    return read_scan(address).digest


def content_digest(address: PathLike) -> str:
    """A SHA-256 of the files that make up a scan, whatever their names and wherever they lie.

    Raises:
        ScanRefused: The address names no single scan.
    """
    address = os.fspath(address)
    with refusing(address):
        source = resolve(address)
        files = [header.address for header in source.headers] if isinstance(source, Series) else source
        return hashlib.sha256(b"".join(sorted(map(_file_digest, files)))).hexdigest()


def split_series(address: str) -> tuple[str, str]:
    """Split ``place#series``. The series is empty if there is none, or if the ``#`` is part of a file's name."""
    match = re.fullmatch(r"(.+)#([\w-]+)", address)
    return (match[1], match[2]) if match and not exists(address) else (address, "")


def resolve(address: str) -> Series | list[str]:
    """The one scan at an address: a DICOM series, or the files of a volume with its header first."""
    if is_volume(address) and is_file(address):
        return volume_files(address)
    place, label = split_series(address)
    if not place or not exists(place):
        raise FileNotFoundError(place)
    if is_file(place):
        return _resolve_file(address, place, label)
    volumes, found, broken = _survey(place)
    if found:
        return choose_series(address, place, label, found)
    scans = volumes + broken
    if len(scans) > 1:
        raise ScanRefused(address, f"it holds {len(scans)} scans where one is expected. Name one, as in {scans[0]}")
    if not scans:
        raise ScanRefused(address, f"it holds no scans. Give {_FORMATS}.")
    if volumes:
        return volume_files(volumes[0])
    return _resolve_file(address, next(walk(broken[0])), "")  # meets the fault again, and this time raises it


def _resolve_file(address: str, file: str, label: str) -> Series | list[str]:
    if header := read_header(file):
        return choose_series(address, file, label, group_series([header]))
    if is_pair(file):
        return volume_files(file)
    if not fingerprint(file)[0]:
        raise ScanRefused(address, EMPTY)
    if file.lower().endswith(".zip"):
        raise ScanRefused(address, "a zip inside a zip is not opened. Unpack the outer one and give the folder.")
    if file.upper().endswith("DICOMDIR"):
        raise ScanRefused(address, "this is only the index of a disc. Give the folder that holds it.")
    raise ScanRefused(address, f"not a scan in a known format. Give {_FORMATS}.")


def _survey(place: str) -> tuple[list[str], list[Series], list[str]]:
    """The volumes, the DICOM series, and the addresses that could not be looked into."""
    volumes, headers, broken = [], [], []
    for address in walk(place, on_error=lambda refusal: broken.append(refusal.image)):
        if is_volume(address):
            volumes.append(address)
        elif address.lower().endswith(".zip"):
            broken.append(address)
        else:
            try:
                with refusing(address):
                    header = read_header(address)
            except ScanRefused as refusal:
                broken.append(refusal.image)
            else:
                headers += [header] if header else []
    return volumes, group_series(headers), list(dict.fromkeys(broken))


def _file_digest(address: str) -> bytes:
    digest = hashlib.sha256()
    with open_address(address) as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.digest()
