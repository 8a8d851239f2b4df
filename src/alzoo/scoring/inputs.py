"""What a user names for scoring, as one table of scans."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from alzoo.cohorts import load_cohort, read_cohort, without_results
from alzoo.cohorts.table import require_filled, tidy
from alzoo.errors import ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.archives import as_text
from alzoo.imaging.formats.dicom_choice import describe_series, t1_series
from alzoo.imaging.sources import scan_files
from alzoo.imaging.survey import Survey, survey
from alzoo.tables import TABLE_SUFFIXES

Input: TypeAlias = PathLike | pd.DataFrame

_log = logging.getLogger(__name__)


def collect_inputs(inputs: Input | Sequence[Input] | None) -> pd.DataFrame:
    """A row for each scan in the files, folders, zips, cohort tables and data frames with an ``image`` column.

    A folder's ``cohort.tsv`` describes its scans. An input with no scan in it still gets a row, so that it is refused
    by name and the others go on.
    """
    several = [inputs] if isinstance(inputs, str | os.PathLike | pd.DataFrame) else inputs or []
    tables = [_rows(one) for one in several if isinstance(one, pd.DataFrame) or one]
    return pd.concat(tables, ignore_index=True).fillna("") if tables else pd.DataFrame({"image": []})


def labelled_inputs(source: Input | None, participant_pattern: str | None = None) -> pd.DataFrame:
    """The cohort to evaluate on."""
    if source is None:
        return collect_inputs(None)
    return without_results(load_cohort(source, participant_pattern=participant_pattern))


def output_name(index: int, image: str) -> str:
    """A stem for the files made from a scan. Its row number keeps apart scans with the same file name."""
    stem = re.sub(r"\.(nii|hdr|img|mgz|mgh|nrrd|nhdr|mha|mhd|dcm|zip)(\.gz)?(?=#|$)", "", Path(image).name, flags=re.I)
    return f"{index + 1:04d}_" + re.sub(r"[^\w-]+", "_", stem)[:50]


def _rows(source: Input) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return _frame_rows(source)
    path = Path(source).expanduser().absolute()
    if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        return without_results(read_cohort(path, require_participants=False))
    found = survey(str(path))
    _log_passed_over(as_text(path), found)
    if not (path / "cohort.tsv").is_file():
        return pd.DataFrame({"image": found.scans or [as_text(path)]})
    listed = _rows(path / "cohort.tsv")
    known = set(map(_identity, listed["image"]))
    return pd.concat([listed, pd.DataFrame({"image": [one for one in found.scans if _identity(one) not in known]})])


def _frame_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """As if the frame were a table in the working folder."""
    cells = frame.convert_dtypes().astype("string").fillna("").astype(str).rename(columns=str)
    table = tidy(cells.set_axis(range(2, len(cells) + 2)), "the data frame")
    require_filled(table, "image", "the data frame")
    return without_results(table)


def _identity(address: str) -> Path:
    """The same for all addresses of one scan, such as ``study`` and ``study/SE5#5_MPRAGE``."""
    try:
        return Path(min(scan_files(address))).resolve()
    except ScanRefused:
        return Path(address).resolve()


def _log_passed_over(place: str, found: Survey) -> None:
    kept = {series.address for series in t1_series(found.series)}
    passed = [series for series in found.series if series.address not in kept]
    if passed:
        _log.info("%s: %d series are not original T1 volumes: %s", place, len(passed), describe_series(passed))
    if found.others:
        _log.info("%s: %d files are not scans, such as %s", place, len(found.others), Path(found.others[0]).name)
