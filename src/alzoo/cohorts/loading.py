"""A cohort from whatever the user points at."""

import logging
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from alzoo.cohorts.datalist import parse_datalist
from alzoo.cohorts.ids import IdRule
from alzoo.cohorts.table import checked
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.tables import as_text, column_key, read_table

CohortSource: TypeAlias = PathLike | pd.DataFrame
_log = logging.getLogger(__name__)


def load_cohort(
    source: CohortSource,
    *,
    require_participants: bool = True,
    participant_pattern: str | None = None,
    line_index: bool = False,
) -> pd.DataFrame:
    """Read a cohort in any form, as ``read_cohort`` reads a table.

    Args:
        source: A table, a folder that holds ``cohort.tsv``, a Decathlon datalist, a DataFrame (whose images are
            relative to the working directory), or a download, which is read as ``alzoo cohort`` would.
        require_participants: False for scans that are only scored, which need neither ids nor diagnoses.
        participant_pattern: Finds the id in each image's path, where the source names no participants.
        line_index: Index the rows by their line in the source, for error messages, instead of from zero.
    """
    ids, name = IdRule(participant_pattern, required=require_participants), source_name(source)
    if isinstance(source, pd.DataFrame):
        table = _with_ids(as_text(source if source.index.is_unique else source.reset_index(drop=True)), ids)
    elif name.lower().endswith(".json") and Path(name).is_file():
        table = _with_ids(parse_datalist(Path(name).read_bytes(), name), ids)
    else:
        is_table = Path(name).is_file() and not name.lower().endswith(".zip")
        table = read_table(name, line_index=True) if is_table else pd.DataFrame()
        needed = {"image", "participantid"} if require_participants else {"image"}
        if not needed <= set(map(column_key, table)):
            return _built(name, ids)
    table = checked(table, name, require_participants=require_participants)
    return table if line_index else table.reset_index(drop=True)


def source_name(source: CohortSource) -> str:
    """The path that is read for ``source``, or what to call it in a message."""
    if isinstance(source, pd.DataFrame):
        return "The DataFrame"
    path = Path(source).expanduser()
    return str(path / "cohort.tsv" if (path / "cohort.tsv").is_file() else path)


def _with_ids(table: pd.DataFrame, ids: IdRule) -> pd.DataFrame:
    if "image" not in table or "participantid" in map(column_key, table):
        return table
    return table.assign(participant_id=[ids.participant(image.replace("\\", "/")) for image in table["image"]])


def _built(path: str, ids: IdRule) -> pd.DataFrame:
    from alzoo.cohorts.building import build_cohort  # reading a table should not wait for the image libraries

    cohort = build_cohort(
        [path], participant_pattern=ids.pattern, require_participants=ids.required, keep_unlabelled=not ids.required
    )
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
