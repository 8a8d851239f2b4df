"""Write a table, keeping a spreadsheet from running any cell as a formula."""

import re
from pathlib import Path

import pandas as pd

from alzoo.errors import AlzooError
from alzoo.files import PathLike, atomic

# Text that already starts with apostrophes gets one more, so that reading can always take exactly one away.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-inf")


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write ``table`` atomically as UTF-8: CSV if the name ends in ``.csv``, otherwise TSV.

    Missing values become empty cells. Text that looks like a formula gets a leading apostrophe, which
    ``read_table`` removes.
    """
    path = Path(path)
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise AlzooError(f"{path}: tables are written as text. Use a name that ends in .tsv or .csv.")
    safe = table.rename(columns=_guard)
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = pd.Series([_guard(cell) for cell in safe[name].tolist()], index=safe.index, dtype=object)
    with atomic(path) as partial:
        separator = "," if path.suffix.lower() == ".csv" else "\t"
        safe.to_csv(partial, sep=separator, index=False, encoding="utf-8", lineterminator="\n")


def unguard(cell: str) -> str:
    """Undo the apostrophe that ``write_table`` puts before formula-like text."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _guard(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
