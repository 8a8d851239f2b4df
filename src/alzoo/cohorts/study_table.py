"""A table of a download, read by what its columns mean rather than by how one release spells them."""

from collections.abc import Callable

import pandas as pd

from alzoo.cohorts import vocabulary
from alzoo.errors import AlzooError
from alzoo.tables import DateOrder, column_key, to_dates, to_numbers
from alzoo.tables.dates import AmbiguousDates

_MISSING_CODES = ["-4", "-1", "-4.0", "-1.0", "."]
_NO_REAL_YEAR = "2300"  # later than any that is shifted for anonymity. AIBL's tables have a visit in 3013


class StudyTable:
    """Each method takes the keys (see ``column_key``) that a column may have, and gives one value for each row.

    Where several of the columns exist, the first filled cell of the row counts. Where none does, all are missing.
    """

    def __init__(self, address: str, table: pd.DataFrame, date_order: DateOrder | None, note: Callable[[str], None]):
        self.address = address
        self.table = table
        self.lines = [f"{address}, line {line}" for line in table.index]
        self._names = {column_key(name): name for name in table.columns}
        self.date_order = date_order
        self._note = note

    def text(self, *keys: str) -> list[str]:
        return self._column(keys).tolist()

    def codes(self, *keys: str) -> list[str]:
        """Whole numbers without the ``.0`` that a program may have added; other text as it is."""
        return self._column(keys).str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True).tolist()

    def digits(self, *keys: str) -> list[str]:
        """Ids and counts of days, without the archive's ``I`` or ``S``. ``1,200`` could be misread, so is refused."""
        column = self._column(keys)
        digits = column.str.extract(r"^[IiSs]?([0-9]*)(?:[.,]00?)?$", expand=False)
        for line, cell in column[digits.isna()].items():
            raise AlzooError(f"{self.address}, line {line}: {column.name} is {cell!r}. Write it as plain digits.")
        return digits.tolist()

    def numbers(self, *keys: str) -> list[float | None]:
        return [None if pd.isna(value) else value for value in to_numbers(self._column(keys), self.address).tolist()]

    def figures(self, *keys: str) -> list[str]:
        """Numbers as cells for the cohort table, in one spelling."""
        return ["" if value is None else f"{value:g}" for value in self.numbers(*keys)]

    def sexes(self, *keys: str) -> list[str]:
        """F or M. ADNI, AIBL and OASIS all code men as 1 and women as 2."""
        sexes = vocabulary.sexes(pd.Series(self.codes(*keys), dtype=str)).tolist()
        return [{"1": "M", "M": "M", "2": "F", "F": "F"}.get(sex, "") for sex in sexes]

    def enrolment_groups(self, *keys: str) -> list[str]:
        groups = vocabulary.enrolment_groups(self._column(keys))
        return groups.where(groups.isin(vocabulary.ENROLMENT_GROUPS), "").tolist()

    def dates(self, *keys: str, usual: DateOrder | None = None) -> list[str]:
        """ISO dates. ``usual`` is the order in which the study writes this column, for a table that leaves it open."""
        column = self._column(keys)
        dates = self._dates(column, usual)
        if len(slips := dates.index[dates >= _NO_REAL_YEAR]):
            self._note(
                f"{self.address}, line {slips[0]}: the date {column[slips[0]]!r} cannot be right, and was read as"
                f" missing ({len(slips)} in all)."
            )
        return dates.mask(dates >= _NO_REAL_YEAR, "").tolist()

    def _dates(self, column: pd.Series, usual: DateOrder | None) -> pd.Series:
        try:
            return to_dates(column, self.address, order=self.date_order)
        except AmbiguousDates:
            if usual is None:
                raise
        self._note(
            f"{self.address}: the dates do not show whether the day or the month comes first. They were read in the "
            f"study's own order, {usual}; pass --date_order if the file was saved in another."
        )
        return to_dates(column, self.address, order=usual)

    def _column(self, keys: tuple[str, ...]) -> pd.Series:
        names = [self._names[key] for key in keys if key in self._names]
        merged = pd.Series("", index=self.table.index, dtype=str, name=names[0] if names else keys[0])
        for name in names:
            merged = merged.mask(merged.eq("") & ~self.table[name].isin(_MISSING_CODES), self.table[name])
        return merged
