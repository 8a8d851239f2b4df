"""Dates in columns of text. Day and month are never told apart by a guess."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Literal

import pandas as pd
from dateutil import parser

from alzoo.errors import AlzooError

DateOrder = Literal["dmy", "mdy"]
_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:[ T,].*)?")


class AmbiguousDates(AlzooError):
    """No date in a column shows whether the day or the month comes first."""


def to_dates(column: pd.Series, source: object, *, order: DateOrder | None = None) -> pd.Series:
    """Rewrite a column of dates as YYYY-MM-DD. Empty cells stay empty, and times of day are dropped.

    Whether 03/04/2011 is in March or April is settled by any other date in the column with a day over 12.

    Args:
        column: Text, indexed by line as ``read_table(line_index=True)`` gives it.
        source: The file, for error messages.
        order: What the user says the order is, for a column that does not settle it.
    """
    cells = {cell: line for line, cell in column.drop_duplicates().items() if cell}
    day_first = _is_day_first(cells, source, order)
    dates = {"": ""}
    for cell, line in cells.items():
        try:
            dates[cell] = _parse(cell, day_first=day_first).isoformat()
        except (ValueError, OverflowError):
            raise AlzooError(
                f"{source}, line {line}: {column.name} is {cell!r}, not a whole date. Write it as YYYY-MM-DD."
            ) from None
    return column.map(dates).astype(str)


def _is_day_first(cells: dict[str, object], source: object, order: DateOrder | None) -> bool:
    matches = [match for cell in cells if (match := _YEAR_LAST.fullmatch(cell))]
    day_first = next((m[0] for m in matches if int(m[1]) > 12 >= int(m[3])), None)
    month_first = next((m[0] for m in matches if int(m[3]) > 12 >= int(m[1])), None)
    if day_first and month_first:
        raise AlzooError(
            f"{source}, line {cells[day_first]}: the day comes first in {day_first!r}, but the month "
            f"first in {month_first!r} on line {cells[month_first]}. Write the dates as YYYY-MM-DD."
        )
    if day_first or month_first:
        return bool(day_first)
    if all(m[2] == "." for m in matches) and order != "mdy":  # nobody puts the month first with dots
        return True
    unclear = next((m[0] for m in matches if int(m[1]) != int(m[3])), None)
    if unclear and not order:
        raise AmbiguousDates(
            f"{source}, line {cells[unclear]}: the date {unclear!r} is ambiguous: the day or the month may come "
            "first. Write the dates as YYYY-MM-DD, or give `alzoo cohort` --date_order dmy or mdy."
        )
    return order == "dmy"


def _parse(cell: str, *, day_first: bool) -> date:
    with suppress(ValueError):
        return date.fromisoformat(cell)
    day_first = day_first and bool(_YEAR_LAST.fullmatch(cell))
    # The parser fills in what a text leaves out, so only a whole date reads the same under two defaults.
    one, other = (
        parser.parse(cell, dayfirst=day_first, ignoretz=True, default=datetime(2000 + n, n, n)).date() for n in (1, 3)
    )
    if one != other or one.year < 1800:
        raise ValueError(cell)
    return one
