"""The cohort table: one row for each scan. Tables written by any version must open in every later one."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from alzoo.cohorts import vocabulary
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.tables import DateOrder, column_key, read_table, to_dates, write_table
from alzoo.tables.numbers import with_decimal_points

COLUMNS = (
    "image",
    "participant_id",
    "session_id",
    "diagnosis",
    "subgroup",
    "years_to_conversion",
    "enrolment_group",
    "date",
    "age",
    "sex",
    "site",
    "dataset",
    "synthetic",
)
_NAMES = {column_key(name): name for name in COLUMNS} | {"enrollmentgroup": "enrolment_group"}
_TIDY = {
    "diagnosis": vocabulary.diagnoses,
    "enrolment_group": vocabulary.enrolment_groups,
    "subgroup": vocabulary.subgroups,
    "sex": vocabulary.sexes,
    "age": with_decimal_points,
    "years_to_conversion": with_decimal_points,
}


def read_cohort(path: PathLike, *, require_participants: bool = True) -> pd.DataFrame:
    """Read and validate a cohort table. Every cell is a ``str``, and ``image`` is absolute.

    The understood columns (``COLUMNS``) may be in any letter case and get their canonical names and values; the
    others are kept as they are. Images are not opened.

    Args:
        path: A TSV, CSV or xlsx file.
        require_participants: False for a table that is only scored: ``participant_id`` may be absent or empty.
    """
    table = tidy(read_table(path, line_index=True), path)
    if table.empty:
        raise AlzooError(f"{path}: the table has a header but no rows. Add a row for each scan.")
    for name in ("image", "participant_id") if require_participants else ("image",):
        require_filled(table, name, path)
    if require_participants:
        _refuse_lookalikes(table["participant_id"], path)
    return table.reset_index(drop=True)


def write_cohort(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table with its ``image`` column relative to the file, so that the two can be moved together."""
    folder = Path(path).parent.resolve()
    write_table(table.assign(image=[_relative(image, folder) for image in table["image"].tolist()]), path)


def tidy(table: pd.DataFrame, path: PathLike, *, date_order: DateOrder | None = None) -> pd.DataFrame:
    """Give the understood columns of the table at ``path``, indexed by line, their canonical names and values."""
    renamed = table.rename(columns=lambda name: _NAMES.get(column_key(name), name))
    if renamed.columns.has_duplicates:
        twins = " and ".join(map(repr, table.columns[renamed.columns.duplicated(keep=False)]))
        raise AlzooError(f"{path}: the columns {twins} mean the same. Rename or remove one.")
    table = renamed
    if "diagnosis" in table and "enrolment_group" not in table:
        groups = vocabulary.enrolment_groups(table["diagnosis"])
        if groups.isin(["SMC", "EMCI", "LMCI"]).any():  # the three stages would lose this distinction
            table["enrolment_group"] = groups
    for name in _TIDY.keys() & set(table.columns):
        table[name] = _TIDY[name](table[name])
    if "date" in table:
        table["date"] = to_dates(table["date"], path, order=date_order)
    if "image" in table:
        folder = str(Path(path).parent.resolve())
        table["image"] = [_absolute(image, folder) for image in table["image"].tolist()]
    return table


def require_filled(table: pd.DataFrame, name: str, path: PathLike) -> None:
    """Refuse a table, indexed by line, that lacks the column ``name`` or has an empty cell in it."""
    meaning = "the path of each scan" if name == "image" else "the person, so that nobody is on both sides of a split"
    if name not in table:
        raise AlzooError(
            f"{path}: no column {name!r} among {', '.join(table.columns[:15])}. Add one that gives {meaning}, "
            "or build the table with `alzoo cohort`."
        )
    empty = table.index[table[name] == ""]
    if len(empty):
        more = f" (and on {len(empty) - 1} more)" if len(empty) > 1 else ""
        raise AlzooError(f"{path}, line {empty[0]}: {name} is empty{more}. Fill it in or remove the row.")


def _refuse_lookalikes(ids: pd.Series, path: PathLike) -> None:
    """One person typed in two ways would land on both sides of a split."""
    first: dict[str, str] = {}
    for line, name in ids.drop_duplicates().items():
        if (other := first.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)) != name:
            raise AlzooError(
                f"{path}, line {line}: the participants {name!r} and {other!r} differ only in case or encoding. "
                "Spell them alike if they are one person, or rename one."
            )


def _absolute(image: str, folder: str) -> str:
    # Strings, because pathlib neither folds ".." without touching the disk nor keeps up with 100,000 rows.
    return image and os.path.normpath(os.path.join(folder, os.path.expanduser(image.replace("\\", "/"))))  # noqa: PTH111, PTH118


def _relative(image: str, folder: Path) -> str:
    try:
        return image and os.path.relpath(image, folder).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return image
