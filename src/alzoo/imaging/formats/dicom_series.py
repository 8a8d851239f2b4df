"""Sort DICOM files into series, name each, and choose among them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import TypeVar

from alzoo.errors import ScanRefused
from alzoo.imaging.addresses import TRUNCATED
from alzoo.imaging.formats.dicom_headers import Header

MAX_LOCALISER_SLICES = 15
_MAX_LISTED = 12

Item = TypeVar("Item")


@dataclass(frozen=True)
class Series:
    """The files of one volume. ``home`` is the deepest address that holds them all; ``label`` is unique there."""

    home: str
    label: str
    headers: list[Header]

    @property
    def address(self) -> str:
        return f"{self.home}#{self.label}"

    @property
    def slices(self) -> int:
        return sum(header.frames for header in self.headers)

    @property
    def other_kind(self) -> str:
        """What it is, if it is not a candidate for a T1 volume."""
        first = self.headers[0]
        if first.other_kind or not first.rows or self.slices > MAX_LOCALISER_SLICES:
            return first.other_kind
        return "a single slice" if self.slices == 1 else f"a localiser or a fragment of {self.slices} slices"


def group_series(headers: Iterable[Header]) -> list[Series]:
    """Keep apart studies, series, echoes, phase images, and copies of one series in different folders."""
    groups = _group(headers, lambda h: (h.study_uid, h.series_uid, h.label, h.echo_ms, h.other_kind))
    found = [Series(_home(files), files[0].label, files) for group in groups for files in _split_copies(group)]
    named = []
    for namesakes in _group(found, lambda series: (series.home, series.label)):
        namesakes.sort(key=lambda series: (series.headers[0].series_uid, series.headers[0].echo_ms))
        for count, series in enumerate(namesakes, 1):
            named.append(replace(series, label=f"{series.label}-{count}") if len(namesakes) > 1 else series)
    return sorted(named, key=lambda series: (series.home, series.label))


def t1_addresses(found: list[Series]) -> Iterator[str]:
    """An address for each T1 series, and for each study without one an address that reading will refuse."""
    if len(found) == 1:
        yield found[0].home
        return
    series_under = Counter(str(parent) for series in found for parent in _lineage(series.home))
    for study in _group(found, lambda series: series.headers[0].study_uid):
        candidates = [series.address for series in study if not series.other_kind]
        if candidates:
            yield from candidates
            continue
        home = _home([series.headers[0] for series in study] + [series.headers[-1] for series in study])
        # A folder shared with another study would be read as that study's T1.
        yield home if series_under[home] == len(study) else max(study, key=lambda series: series.slices).address


def choose_series(address: str, place: str, label: str, found: list[Series]) -> Series:
    """The series that ``place#label`` names (by its label or only its number), or the one T1 series there."""
    chosen = found
    if label:
        chosen = [series for series in found if series.label == label and PurePath(series.home) == PurePath(place)]
        chosen = chosen or [series for series in found if label in (series.label, series.label.split("_")[0])]
        if not chosen:
            raise ScanRefused(address, f"there is no series {label!r}. It holds: {_describe(found)}.")
    candidates = [series for series in chosen if not series.other_kind]
    if not candidates:
        raise ScanRefused(
            address, f"no T1-weighted volume, only: {_describe(chosen)}. Give the whole 3D T1 series (such as MPRAGE)."
        )
    for series in candidates:
        if not series.headers[0].rows:
            raise ScanRefused(address, f"{PurePath(series.home).name}: {TRUNCATED}")
    if len(candidates) > 1:
        raise ScanRefused(
            address,
            f"{len(candidates)} T1 series where one is expected: {_describe(candidates)}. "
            f"Name one, as in {candidates[0].address}",
        )
    return candidates[0]


def _describe(found: list[Series]) -> str:
    names = [f"{series.label} ({series.other_kind})" if series.other_kind else series.label for series in found]
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return "; ".join(names[:_MAX_LISTED]) + more


def _split_copies(files: list[Header]) -> Iterator[list[Header]]:
    """A series may be spread over folders, but folders that repeat its slices hold separate copies."""
    depth = len(PurePath(_home(files)).parts)
    branches = _group(files, lambda header: PurePath(header.address).parent.parts[depth : depth + 1])
    slices = [{header.instance or header.position_mm for header in branch} for branch in branches]
    if sum(map(len, slices)) > len(set().union(*slices)):
        for branch in branches:
            yield from _split_copies(branch)
    else:
        yield list({(header.instance_uid, header.instance, header.position_mm): header for header in files}.values())


def _home(files: list[Header]) -> str:
    return os.path.commonpath([header.address for header in files]) or "."


def _lineage(address: str) -> list[PurePath]:
    return [PurePath(address), *PurePath(address).parents]


def _group(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
