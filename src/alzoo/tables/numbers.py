"""Numbers in columns of text."""

import math
import re

import pandas as pd

from alzoo.errors import AlzooError

_COMMA_NUMBER = re.compile(r"[+-]?\d*,?\d+([eE][+-]?\d+)?")


def with_decimal_points(column: pd.Series) -> pd.Series:
    """Turn decimal commas into points if the column holds nothing but numbers."""
    if all(_COMMA_NUMBER.fullmatch(cell) for cell in column.unique() if cell):
        return column.str.replace(",", ".", regex=False)
    return column


def to_number(cell: str) -> float | None:
    """A plain number that is not negative, such as an age. None for anything else."""
    return float(cell) if cell.replace(".", "", 1).isdecimal() else None


def to_numbers(column: pd.Series, source: object) -> pd.Series:
    """Read a column of small numbers (ages, scores, probabilities) as floats, with NaN for empty cells.

    A comma is a decimal comma, since such numbers have no thousands.

    Args:
        column: Text, indexed by line as ``read_table(line_index=True)`` gives it.
        source: The file, for the error message.
    """
    values = {"": math.nan, ".": math.nan}  # the dot is SAS's missing value
    for line, cell in column.drop_duplicates().items():
        if cell not in values:
            try:
                values[cell] = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
            except ValueError:
                raise AlzooError(
                    f"{source}, line {line}: {column.name} is {cell!r}, not a number. Correct it or leave it empty."
                ) from None
    return column.map(values).astype(float)
