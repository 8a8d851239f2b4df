"""A cohort from whatever the user points at."""

import logging
from pathlib import Path

import pandas as pd

from alzoo.cohorts.table import read_cohort
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.tables import column_key, read_table

_log = logging.getLogger(__name__)


def load_cohort(source: PathLike, *, require_participants: bool = True) -> pd.DataFrame:
    """Read a cohort table, the ``cohort.tsv`` in a folder, or a download as ``alzoo cohort`` would.

    Args:
        source: A table, a folder or a zip.
        require_participants: False for scans that are only scored, which need neither ids nor diagnoses.
    """
    path = Path(source).expanduser()
    if (path / "cohort.tsv").is_file():
        return read_cohort(path / "cohort.tsv", require_participants=require_participants)
    if path.is_file() and path.suffix.lower() != ".zip" and _is_cohort_table(path, require_participants):
        return read_cohort(path, require_participants=require_participants)

    from alzoo.cohorts.building import build_cohort  # reading a table should not wait for the image libraries

    cohort = build_cohort([path], require_participants=require_participants, keep_unlabelled=not require_participants)
    if cohort.table["image"].eq("").all():
        raise AlzooError(
            f"{path}: it has participants but no images. Add an image column, or join it to the images with "
            f"`alzoo cohort IMAGES {path} --out cohort.tsv`."
        )
    for note in cohort.notes:
        _log.warning(note)
    if len(cohort.left_out):
        _log.warning("%s: %d items were left out. `alzoo cohort` lists them with reasons.", path, len(cohort.left_out))
    return cohort.table


def _is_cohort_table(path: Path, require_participants: bool) -> bool:
    keys = {column_key(name) for name in read_table(path).columns}
    return "image" in keys and ("participantid" in keys or not require_participants)
