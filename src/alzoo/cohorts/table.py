"""The cohort table: one row for each scan. Tables written by any version must open in every later one."""

import os
from pathlib import Path

import pandas as pd

from alzoo.cohorts import vocabulary
from alzoo.cohorts.added_columns import names_prepared_files
from alzoo.cohorts.subgroups import SUBGROUP_STAGES, SUBGROUP_TARGETS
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
_IMAGES = ("image", "source_image")  # the second is the raw scan behind a prepared image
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
    table = checked(read_table(path, line_index=True), path, require_participants=require_participants)
    return table.reset_index(drop=True)


def write_cohort(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table with its ``image`` column relative to the file, so that the two can be moved together."""
    folder = Path(path).parent.resolve()
    paths = {name: [_relative(cell, folder) for cell in table[name].tolist()] for name in _IMAGES if name in table}
    if names_prepared_files(table):
        paths["prepared"] = [cell and _relative(str(folder / cell), folder) for cell in table["prepared"].tolist()]
    write_table(table.assign(**paths), path)


def checked(table: pd.DataFrame, path: PathLike, *, require_participants: bool) -> pd.DataFrame:
    """``read_cohort`` for a table of text, indexed by line."""
    table = tidy(table, path)
    if table.empty:
        raise AlzooError(f"{path}: the table has a header but no rows. Add a row for each scan.")
    for name in ("image", "participant_id") if require_participants else ("image",):
        require_filled(table, name, path)
    refuse_contradictions(table, path)
    return table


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
    folder = str(Path(path).parent.resolve())
    for name in [name for name in _IMAGES if name in table] + ["prepared"] * names_prepared_files(table):
        table[name] = [_absolute(cell, folder) for cell in table[name].tolist()]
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


def refuse_contradictions(table: pd.DataFrame, path: object) -> None:
    """Refuse a tidy table, indexed by line, in which a row's diagnosis or target is at odds with its subgroup."""
    names = ["diagnosis"] + ["target"] * ("target" in table and not _has_own_targets(table))
    for name in [name for name in names if name in table and "subgroup" in table]:
        pairs = table[[name, "subgroup"]].drop_duplicates()
        for line, cell, subgroup in zip(pairs.index, pairs[name], pairs["subgroup"], strict=True):
            if subgroup in SUBGROUP_TARGETS and (stage := vocabulary.stage(cell)):
                # A model may have learnt the diagnosis at the scan, or what the person went on to have.
                allowed = {SUBGROUP_STAGES[subgroup], *([SUBGROUP_TARGETS[subgroup]] if name == "target" else [])}
                if stage not in allowed:
                    raise AlzooError(
                        f"{path}, line {line}: {name} is {cell}, but the subgroup {subgroup} means"
                        f" {' or '.join(sorted(allowed))}. Correct one of them, or remove the subgroup column and let"
                        " `alzoo cohort` work it out again."
                    )


def _has_own_targets(table: pd.DataFrame) -> bool:
    """Whether the targets repeat another column, such as the enrolment group, which need not follow the subgroup."""
    rows = table[table["target"] != ""]
    stages = {cell: vocabulary.stage(cell) or cell for cell in rows["target"].unique()}
    for name in rows.columns.difference(["target", "prediction"]):
        pairs = set(zip(rows["target"], rows[name], strict=True))
        if all(stages[target] == (vocabulary.stage(str(cell)) or cell) for target, cell in pairs):
            return True
    return False


def _absolute(image: str, folder: str) -> str:
    # Strings, because pathlib neither folds ".." without touching the disk nor keeps up with 100,000 rows.
    return image and os.path.normpath(os.path.join(folder, os.path.expanduser(image.replace("\\", "/"))))  # noqa: PTH111, PTH118


def _relative(image: str, folder: Path) -> str:
    try:
        return image and os.path.relpath(image, folder).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return image
