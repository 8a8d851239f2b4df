"""Tables as people save them, read as text and written so that a spreadsheet shows them as they are."""

from alzoo.tables.dates import DateOrder, to_dates
from alzoo.tables.numbers import to_numbers
from alzoo.tables.reading import TABLE_SUFFIXES, as_text, column_key, parse_table, read_table
from alzoo.tables.writing import write_table

__all__ = [
    "TABLE_SUFFIXES",
    "DateOrder",
    "as_text",
    "column_key",
    "parse_table",
    "read_table",
    "to_dates",
    "to_numbers",
    "write_table",
]
