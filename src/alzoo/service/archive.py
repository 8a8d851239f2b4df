"""The patients that the page offers, and the fence around their files."""

from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.cohorts import load_cohort
from alzoo.data.study import without_results
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.addresses import refusing, walk
from alzoo.imaging.sources import resolve, split_series

OUTSIDE = "It lies outside the archive, or links to a file that does, so it is not read. Copy it into the archive."
_LISTED = ("session_id", "date", "age", "diagnosis")


class PatientArchive:
    """Scans are asked for by number, so no request names a path or a person.

    Args:
        source: Anything that ``alzoo cohort`` reads. The archive of a cohort table is the table's folder.

    Attributes:
        n_outside: Scans that the source lists but that lie elsewhere. They are left out.
    """

    def __init__(self, source: PathLike) -> None:
        path = Path(source).expanduser().absolute()
        is_table = path.is_file() and path.suffix.lower() != ".zip"
        self.root = (path.parent if is_table else path).resolve()
        table = without_results(load_cohort(path if is_table else self.root, require_participants=False))
        inside = table[[self._holds(image) for image in table["image"]]]
        if inside.empty:
            raise AlzooError(
                f"{path}: none of its scans is inside {self.root}, and nothing outside the archive is read."
                " Give the folder that holds the scans, with their table in it as cohort.tsv."
            )
        self.n_outside = len(table) - len(inside)
        self.rows: list[dict[str, str]] = _in_time_order(inside).to_dict("records")

    def patients(self) -> list[dict[str, Any]]:
        """Each patient's id and scans, oldest first. A scan with no participant is listed under its own name."""
        patients: dict[str, list[dict[str, Any]]] = {}
        for number, row in enumerate(self.rows):
            name = self.shown(row["image"])
            scan = {"number": number, "image": name, **{key: row.get(key, "") for key in _LISTED}}
            patients.setdefault(row.get("participant_id") or name, []).append(scan)
        return [{"participant_id": name, "scans": patients[name]} for name in sorted(patients)]

    def shown(self, text: str) -> str:
        """An address, or a message with one, without the archive's place on the server."""
        return text.replace(f"{self.root.parent if self.root.is_file() else self.root}/", "")

    def check(self, address: str) -> None:
        """Refuse a scan any of whose files is, by now, a link that leads out."""
        with refusing(address):
            place = split_series(address)[0]
            # Finding a series opens the files in its folder, so they are checked first.
            if not self._holds(place) or not all(map(self._holds, walk(place))):
                raise ScanRefused(address, OUTSIDE)
            source = resolve(address)
        if isinstance(source, list) and not all(map(self._holds, source)):  # the voxels beside a header
            raise ScanRefused(address, OUTSIDE)

    def _holds(self, address: str) -> bool:
        return bool(address) and Path(split_series(address)[0]).resolve().is_relative_to(self.root)


def _in_time_order(table: pd.DataFrame) -> pd.DataFrame:
    def comparable(column: pd.Series) -> pd.Series:
        return pd.to_numeric(column, errors="coerce") if column.name == "age" else column

    return table.sort_values([name for name in ("date", "age", "session_id", "image") if name in table], key=comparable)
