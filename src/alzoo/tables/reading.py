"""Read CSV, TSV and xlsx files into tables of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from statistics import median_low

import pandas as pd

from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.tables.numbers import with_decimal_points
from alzoo.tables.writing import unguard

TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx")
_SEPARATORS = "\t;,|"
_MISSING = frozenset({"n/a", "N/A", "NA", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_SAMPLE_ROWS = 60
_Row = tuple[int, list[str]]  # the line's number in the file, and its cells


def column_key(name: str) -> str:
    """The form in which column names are compared: ``Subject ID``, ``subject_id`` and ``SubjectID`` are equal."""
    return re.sub(r"[\W_]+", "", name.casefold())


def read_table(path: PathLike, *, line_index: bool = False) -> pd.DataFrame:
    """Read a table in which every cell is a ``str`` and a missing value (empty, ``NA``, ``n/a``...) is ``""``.

    The separator is found from the content. Title rows above the header, empty rows and spaces around cells are
    dropped. In a file separated by semicolons, columns of numbers get decimal points for their decimal commas.

    Args:
        path: A UTF-8 text file, or an xlsx workbook, whose first sheet is read.
        line_index: Index the rows by their line in the file, for error messages, instead of from zero.
    """
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise AlzooError(f"{path}: cannot be read ({error.strerror}). Give the path of a table.") from error
    table = parse_table(content, str(path))
    return table if line_index else table.reset_index(drop=True)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame as it would read back from a file: 3.0 is ``3``, and NaN is empty."""

    def text(cell: object) -> str:
        if pd.isna(cell) is True:
            return ""
        return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()

    cells = [["" if cell in _MISSING else cell for cell in map(text, row)] for row in table.astype(object).to_numpy()]
    return pd.DataFrame(cells, index=table.index, columns=[str(name) for name in table.columns], dtype=str)


def parse_table(content: bytes, name: str) -> pd.DataFrame:
    """``read_table`` for the bytes of a file called ``name``, such as a zip member. Rows are indexed by line."""
    if name.lower().endswith(".xlsx"):
        return _frame(list(_filled(_sheet_rows(content, name))), name)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise AlzooError(f"{name}: not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from error
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate))
    table = _frame(list(_filled(_text_rows(text, separator, name))), name)
    return table.apply(with_decimal_points) if separator == ";" and len(table) else table


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells, two at least."""
    widths = Counter(len(row) for row in islice(_reader(text[:100_000], separator, strict=False), _SAMPLE_ROWS))
    return max((count for width, count in widths.items() if width > 1), default=0)


def _text_rows(text: str, separator: str, name: str) -> Iterator[_Row]:
    line = 0
    try:
        for line, cells in enumerate(_reader(text, separator, strict=True), start=1):
            yield line, cells
    except csv.Error as error:
        raise AlzooError(f"{name}, line {line + 1}: {error}. Check the quotation marks there.") from error


def _sheet_rows(content: bytes, name: str) -> Iterator[_Row]:
    try:
        sheet = pd.read_excel(io.BytesIO(content), header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, ValueError, OSError) as error:
        raise AlzooError(f"{name}: not an xlsx workbook ({error}). Save it again as xlsx or CSV.") from error
    for line, values in enumerate(sheet.to_numpy().tolist(), start=1):
        yield line, [str(v).removesuffix(" 00:00:00") if isinstance(v, datetime) else str(v) for v in values]


def _filled(rows: Iterable[_Row]) -> Iterator[_Row]:
    """The rows that hold something, without spaces around cells or empty cells at the end."""
    for line, cells in rows:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _header_position(rows: list[_Row]) -> int:
    """A header reaches as far right as most rows do and names most columns; a title or a note does not.

    If the first such row holds a number it is data, and the row above is a header that lacks some names.
    """
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    width = median_low([len(cells) for cells in sample if len(cells) > 1] or [1])
    for position, cells in enumerate(sample):
        if len(cells) >= width and 2 * sum(map(bool, cells)) > len(cells) and not cells[0].startswith("# "):
            is_data = any(map(_NUMBER.fullmatch, cells))
            return position - 1 if is_data and position and len(sample[position - 1]) > 1 else position
    return 0


def _frame(rows: list[_Row], name: str) -> pd.DataFrame:
    if not rows:
        raise AlzooError(f"{name}: the table is empty. It needs a header row.")
    start = _header_position(rows)
    header = rows[start][1]
    names = [unguard(cell) or f"column_{number}" for number, cell in enumerate(header, start=1)]
    if repeated := [column for column, count in Counter(names).items() if count > 1]:
        raise AlzooError(
            f"{name}, line {rows[start][0]}: the header has two columns called {repeated[0]!r}. Rename one."
        )
    lines, body = [], []
    for line, cells in rows[start + 1 :]:
        if len(cells) > len(header):
            raise AlzooError(
                f"{name}, line {line}: {len(cells)} cells, but the header on line {rows[start][0]} has {len(header)}. "
                "Name every column, and put quotation marks around cells that hold the separator."
            )
        if cells != header:  # joined exports repeat it
            lines.append(line)
            body.append(["" if c in _MISSING else unguard(c) for c in cells] + [""] * (len(header) - len(cells)))
    table = pd.DataFrame(body, columns=names, index=lines, dtype=str)
    unused = [column for column, cell in zip(names, header, strict=True) if not cell and table[column].eq("").all()]
    return table.drop(columns=unused)
