"""Sort DICOM files into series, and name each."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from pathlib import PurePath
from typing import TypeVar

from alzoo.imaging.formats.dicom_headers import Header

MAX_LOCALISER_SLICES = 15
_PARTING = ("series_number", "other_kind", "echo_ms", "label")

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

    @cached_property
    def typical(self) -> Header:
        """A file with the commonest description. Descriptive tags may vary within a series."""
        alike = grouped(self.headers, lambda header: (header.label, header.other_kind))
        return max(alike, key=lambda files: (len(files), -min(header.instance for header in files)))[0]

    @property
    def slices(self) -> int:
        return sum(header.frames for header in self.headers)

    @property
    def damaged(self) -> bool:
        return not self.headers[0].rows

    @property
    def other_kind(self) -> str:
        """What it is, if nobody would take it for a T1 volume."""
        if self.typical.other_kind or self.damaged or self.slices > MAX_LOCALISER_SLICES:
            return self.typical.other_kind
        return "a single slice" if self.slices == 1 else f"a localiser or a fragment of {self.slices} slices"

    @property
    def unfit(self) -> str:
        """What it is, if it must not be scored."""
        return self.other_kind or max(header.unfit_t1 for header in self.headers)


def group_series(headers: Iterable[Header]) -> list[Series]:
    """One series for each UID, but echoes, phase images and copies in different folders are kept apart."""
    groups = grouped(headers, lambda header: (header.patient_id, header.study_uid, header.series_uid))
    stacks = [stack for group in groups for copy in _split_copies(group) for stack in _split_stacks(copy, _PARTING)]
    found = [Series(common_home(files), "", files) for files in stacks]
    named = []
    for namesakes in grouped(found, lambda series: (series.home, series.typical.label)):
        namesakes.sort(key=lambda series: (series.typical.series_uid, series.typical.echo_ms))
        for count, series in enumerate(namesakes, 1):
            named.append(replace(series, label=series.typical.label + (f"-{count}" if len(namesakes) > 1 else "")))
    return sorted(named, key=lambda series: (series.home, series.label))


def _split_copies(files: list[Header]) -> Iterator[list[Header]]:
    """A series may be spread over folders, but folders that repeat its slices hold separate copies."""
    depth = len(PurePath(common_home(files)).parts)
    branches = grouped(files, lambda header: PurePath(header.address).parent.parts[depth : depth + 1])
    slices = [{header.instance or header.position_mm for header in branch} for branch in branches]
    if sum(map(len, slices)) > len(set().union(*slices)):
        for branch in branches:
            yield from _split_copies(branch)
    else:
        yield list({(h.instance_uid, h.instance, h.position_mm, h.echo_ms, h.other_kind): h for h in files}.values())


def _split_stacks(files: list[Header], tags: tuple[str, ...]) -> list[list[Header]]:
    """Part the files by one tag after another, for as long as they cannot be the slices of one volume."""
    repeats = min(len({h.position_mm for h in files}), len({h.instance for h in files})) < len(files)
    middle = files[len(files) // 2].orientation
    askew = sum(any(abs(a - b) > 0.01 for a, b in zip(h.orientation, middle, strict=False)) for h in files)
    if not tags or not (repeats or askew > 1):
        return [files]
    return [stack for part in grouped(files, attrgetter(tags[0])) for stack in _split_stacks(part, tags[1:])]


def common_home(files: list[Header]) -> str:
    return os.path.commonpath([header.address for header in files]) or "."


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
