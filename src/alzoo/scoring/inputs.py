"""What a user names for scoring, as one table of scans."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from alzoo.cohorts import load_cohort, read_cohort
from alzoo.data.study import without_results
from alzoo.files import PathLike
from alzoo.imaging.sources import find_scans
from alzoo.tables import TABLE_SUFFIXES


def collect_inputs(inputs: PathLike | Sequence[PathLike] | None) -> pd.DataFrame:
    """A row for each scan in the files, folders, zips and cohort tables. A folder's ``cohort.tsv`` describes its scans.

    An input with no scan in it still gets a row, so that it is refused by name and the others go on.
    """
    if not inputs:
        return pd.DataFrame({"image": []})
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    tables = [_rows(Path(path).expanduser().absolute()) for path in paths]
    return pd.concat(tables, ignore_index=True).fillna("")


def labelled_inputs(source: PathLike | None) -> pd.DataFrame:
    """The cohort to evaluate on."""
    return without_results(load_cohort(source)) if source else collect_inputs(None)


def output_name(index: int, image: str) -> str:
    """A stem for the files made from a scan. Its row number keeps apart scans with the same file name."""
    stem = re.sub(r"\.(nii|hdr|img|mgz|mgh|nrrd|nhdr|mha|mhd|dcm|zip)(\.gz)?(?=#|$)", "", Path(image).name, flags=re.I)
    return f"{index + 1:04d}_" + re.sub(r"[^\w-]+", "_", stem)[:50]


def _rows(path: Path) -> pd.DataFrame:
    if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        return without_results(read_cohort(path, require_participants=False))
    found = pd.DataFrame({"image": find_scans(path)})
    if not (path / "cohort.tsv").is_file():
        return found
    listed = _rows(path / "cohort.tsv")
    known = {Path(image).resolve() for image in (path, *listed["image"])}
    return pd.concat([listed, found[[Path(image).resolve() not in known for image in found["image"]]]])
