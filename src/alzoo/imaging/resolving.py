"""From an address to the files of its one scan, or to the reason why it has none."""

import re

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import EMPTY, exists, fingerprint, is_file, walk
from alzoo.imaging.formats.dicom_choice import choose_series
from alzoo.imaging.formats.dicom_headers import read_header
from alzoo.imaging.formats.dicom_series import Series, group_series
from alzoo.imaging.formats.names import FORMATS, is_pair, is_volume, volume_files, why_unopened
from alzoo.imaging.formats.nifti import holds_volume
from alzoo.imaging.survey import series_at, survey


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
    if label:
        return choose_series(address, place, label, series_at(place, label))
    found = survey(place)
    if found.series:
        return choose_series(address, place, label, found.series)
    scans = found.volumes + found.unreadable
    if len(found.volumes) == 1:
        return volume_files(found.volumes[0])
    if len(scans) > 1:
        raise ScanRefused(address, f"it holds {len(scans)} scans where one is expected. Name one, as in {scans[0]}")
    if not scans:
        raise ScanRefused(address, f"it holds no scans. Give {FORMATS}.")
    return _resolve_file(address, next(walk(scans[0])), "")  # meets the fault again, and this time raises it


def _resolve_file(address: str, file: str, label: str) -> Series | list[str]:
    if header := read_header(file):
        return choose_series(address, file, label, group_series([header]))
    if not fingerprint(file)[0]:
        raise ScanRefused(address, EMPTY)
    if reason := why_unopened(file):
        raise ScanRefused(address, reason)
    if is_pair(file) or holds_volume(file):
        return volume_files(file)
    if file.upper().endswith("DICOMDIR"):
        raise ScanRefused(address, "this is only the index of a disc. Give the folder that holds it.")
    raise ScanRefused(address, f"not a scan in a known format. Give {FORMATS}.")
