"""The scans that the page offers, and the fence around their files."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alzoo.cohorts import load_cohort, without_results
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import refusing, walk
from alzoo.imaging.formats.dicom_choice import t1_series
from alzoo.imaging.formats.dicom_headers import Header
from alzoo.imaging.sources import is_volume, resolve, split_series
from alzoo.imaging.survey import survey
from alzoo.service.patients import Row, header_columns, list_patients, scan_number

OUTSIDE = "It lies outside the archive, or links to a file that does, so it is not read. Copy it into the archive."
REPLACED = "Its files are another patient's than when the service started. Restart the service."


class PatientArchive:
    """Scans are asked for by a number that lasts, so no request names a path or a person.

    Args:
        source: Anything that ``alzoo cohort`` reads. The archive of a cohort table is the table's folder.

    Attributes:
        patients: What ``GET /archive`` answers.
        rows: Each scan's row, by its number, with ``image`` relative to the archive.
    """

    def __init__(self, source: PathLike) -> None:
        path = Path(source).expanduser().absolute()
        is_table = path.is_file() and path.suffix.lower() != ".zip"
        self.root = (path.parent if is_table else path).resolve()
        self._n_not_t1 = 0
        self._base = self.root.parent if self.root.is_file() else self.root
        self._header_ids: dict[str, str] = {}

        table = without_results(load_cohort(path if is_table else self.root, require_participants=False))
        rows = [row for row in table.to_dict("records") if self._holds(row["image"])]
        self._n_outside = len(table) - len(rows)
        if not rows:
            raise AlzooError(
                f"{path}: none of its scans is inside {self.root}, and nothing outside the archive is read."
                " Give the folder that holds the scans, with their table in it as cohort.tsv."
            )
        if not is_table and not (self.root / "cohort.tsv").is_file() and any(map(_needs_headers, rows)):
            rows = list(self._described_by_headers(rows))
        named = [row | {"image": self.shown(row["image"]).replace(os.sep, "/")} for row in rows]
        self._addresses = {scan_number(row): found["image"] for row, found in zip(named, rows, strict=True)}
        self.rows = {scan_number(row): row for row in named}
        self.patients: list[dict[str, Any]] = list_patients(list(self.rows.values()))
        for scan in (scan for patient in self.patients for scan in patient["scans"] if scan["series"]):
            self.rows[scan["number"]]["series"] = scan["series"]

    def summary(self) -> list[str]:
        """What is served and what is left out, in numbers, since a log must name nobody."""
        lines = [f"Patients in the archive: {len(self.patients):,}. Scans: {len(self.rows):,}."]
        if self._n_outside:
            lines.append(f"{self._n_outside:,} more lie outside {self.root}, and are not served.")
        if self._n_not_t1:
            lines.append(f"DICOM folders that hold no T1 series to score: {self._n_not_t1:,}.")
        return lines

    def shown(self, text: str) -> str:
        """An address, or a message with one, without the archive's place on the server."""
        return text.replace(f"{self._base}{os.sep}", "").replace(f"{self._base.as_posix()}/", "")

    def locate(self, number: int) -> tuple[str, Row]:
        """Where to read a scan, and its row with any gaps filled from its DICOM header.

        Raises:
            ScanRefused: By now its files lead outside, or are someone else's.
        """
        address, row = self._addresses[number], self.rows[number]
        with refusing(address):
            place = split_series(address)[0]
            # Finding a series opens the files in its folder, so they are checked first.
            if not self._holds(place) or not all(map(self._holds, walk(place))):
                raise ScanRefused(address, OUTSIDE)
            source = resolve(address)
        if isinstance(source, list):
            if not all(map(self._holds, source)):  # the voxels beside a header
                raise ScanRefused(address, OUTSIDE)
            return address, row
        if address in self._header_ids and source.typical.patient_id != self._header_ids[address]:
            raise ScanRefused(address, REPLACED)
        return address, _completed(row, source.typical)

    def _holds(self, address: str) -> bool:
        return bool(address) and Path(split_series(address)[0]).resolve().is_relative_to(self.root)

    def _described_by_headers(self, rows: list[Row]) -> Iterator[Row]:
        """In place of each DICOM folder whose name says too little, its T1 series."""
        by_folder = defaultdict(list)
        for series in t1_series(survey(str(self.root)).series):
            if self._holds(series.typical.address):
                by_folder[Path(series.typical.address).parent].append((series.address, series.typical))
        for row in rows:
            if not _needs_headers(row):
                yield row
                continue
            found = by_folder[Path(row["image"])]
            self._n_not_t1 += not found
            for address, header in found:
                self._header_ids[address] = header.patient_id
                yield _completed(row, header) | {"image": address}


def _completed(row: Row, header: Header) -> Row:
    return row | {name: cell for name, cell in header_columns(header).items() if not row.get(name)}


def _needs_headers(row: Row) -> bool:
    return not is_volume(row["image"]) and not (row.get("participant_id") and row.get("date"))
