"""Sort every file under a folder or zip into scans, things that cannot be read, and bystanders."""

import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import refusing, walk
from alzoo.imaging.archives import as_text, locate
from alzoo.imaging.formats.dicom_choice import named_series, t1_addresses
from alzoo.imaging.formats.dicom_headers import Header, read_header
from alzoo.imaging.formats.dicom_series import Series, group_series
from alzoo.imaging.formats.names import is_pair, is_volume, volume_files, why_unopened
from alzoo.imaging.formats.nifti import holds_volume

_MAX_REMEMBERED = 64


@dataclass
class Survey:
    """What a place holds. Each visible file belongs to an entry of one of the lists.

    Attributes:
        volumes: The scans that are not DICOM.
        series: Every DICOM series, of any kind. A folder's damaged DICOM files make up one.
        unreadable: What may be or hold a scan, but cannot be opened.
        others: Files that are no scans, such as sidecars, tables and notes.
    """

    volumes: list[str] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)

    @property
    def scans(self) -> list[str]:
        """The sorted addresses that each get a score or a reason."""
        return sorted([*self.volumes, *t1_addresses(self.series), *self.unreadable])


def survey(place: str) -> Survey:
    """Look at each file under ``place`` once. What cannot be opened is listed, never raised."""
    found, headers = Survey(), list[Header]()
    for address in walk(place, on_error=lambda refusal: found.unreadable.append(as_text(refusal.image))):
        try:
            with refusing(address):
                if is_volume(address):
                    found.volumes.append(address)
                elif header := read_header(address):
                    headers.append(header)
                elif is_pair(address):
                    volume_files(address)  # refuses voxels without their header
                elif why_unopened(address):
                    found.unreadable.append(address)
                else:
                    (found.volumes if holds_volume(address) else found.others).append(address)
        except ScanRefused as refusal:
            found.unreadable.append(as_text(refusal.image))
    found.series, found.unreadable = group_series(headers), list(dict.fromkeys(found.unreadable))
    return found


def series_at(place: str, label: str) -> list[Series]:
    """The DICOM series under ``place``, for one who wants that of ``label``.

    One folder may hold thousands of series. It is surveyed again only if that series may have changed.
    """
    with _remembering:
        known = _remembered.get(place)
    if known is not None and known.still_holds(label):
        return known.series
    started_ns = time.time_ns()
    series = survey(place).series
    folders = {place, *(_folder(header) for one in series for header in one.headers)}
    versions = {folder: _version(folder, started_ns) for folder in folders}
    with _remembering:
        _remembered[place] = _Listing(place, series, versions)
        if len(_remembered) > _MAX_REMEMBERED:
            del _remembered[next(iter(_remembered))]
    return series


@dataclass(frozen=True)
class _Listing:
    place: str
    series: list[Series]
    folder_versions: dict[str, object]

    def still_holds(self, label: str) -> bool:
        named = named_series(self.place, label, self.series)
        # A damaged file may since have been replaced by a slice of this series.
        headers = [header for one in (*named, *(one for one in self.series if one.damaged)) for header in one.headers]
        try:
            folders = {self.place, *map(_folder, headers)}
            unchanged = all(_version(folder, time.time_ns()) == self.folder_versions[folder] for folder in folders)
            return bool(named) and unchanged and all(read_header(header.address) == header for header in headers)
        except OSError:
            return False


_remembered: dict[str, _Listing] = {}
_remembering = threading.Lock()


def _folder(header: Header) -> str:
    return os.fspath(PurePath(header.address).parent)


def _version(folder: str, since_ns: int) -> object:
    """A value that changes when a file is added to a folder or leaves it."""
    archive, path = locate(folder)
    if archive is not None:
        return archive
    changed_ns = Path(path).stat().st_mtime_ns
    # A change during the survey, or a second one within a tick of the file system's clock, may have been missed.
    tick_ns = 5 * 10**7 if changed_ns % 10**9 else 2 * 10**9
    return object() if since_ns - tick_ns < changed_ns < time.time_ns() + tick_ns else changed_ns
