"""The columns that a user names in ``--by`` and ``--baseline``."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from alzoo.errors import AlzooError
from alzoo.tables import as_text, column_key

Names = str | Sequence[str]
DEFAULT_BASELINE = ("age", "sex")
MAX_GROUPS = 200
# These hold labels even where they are written as numbers.
CATEGORIES = ("sex", "site", "dataset", "participant_id")


def check_columns(cohort: pd.DataFrame, *, baseline: Names = DEFAULT_BASELINE, by: Names = ()) -> None:
    """Refuse, before any training or scoring, the columns with which this cohort could not be evaluated."""
    cohort = as_text(cohort)
    baseline_columns(cohort, baseline)
    grouping_columns(cohort, [name for name in listed(by) if name not in ("fold", "target", "prediction")])


def baseline_columns(table: pd.DataFrame, baseline: Names) -> list[str]:
    """The names as the table spells them. Only the default ones may be absent."""
    if listed(baseline) == list(DEFAULT_BASELINE):
        return [name for name in DEFAULT_BASELINE if name in table]
    names = list(dict.fromkeys(_find(table, name, "--baseline") for name in listed(baseline)))
    if "target" in names:
        raise AlzooError("--baseline target: that is the true class. Name what is known without the diagnosis.")
    return names


def grouping_columns(table: pd.DataFrame, by: Names) -> list[str]:
    return [name if name == "age_band" and "age" in table else _find(table, name, "--by") for name in listed(by)]


def listed(names: Names) -> list[str]:
    """A list from a sequence, or from text with commas."""
    return [name for part in (names.split(",") if isinstance(names, str) else names) if (name := str(part).strip())]


def text_column(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column of text, all empty if the table lacks it."""
    return table[name].to_numpy(dtype=object) if name in table else np.full(len(table), "", dtype=object)


def number_column(table: pd.DataFrame, name: str, *, signed: bool = False) -> np.ndarray:
    """A column of text as floats. What is not a number is NaN, as are codes such as ADNI's -4 unless ``signed``."""
    text = pd.Series(text_column(table, name), dtype=str).str.replace(",", ".", regex=False)
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float)
    return np.where(np.isfinite(numbers) & (signed | (numbers >= 0)), numbers, np.nan)


def is_numeric(table: pd.DataFrame, name: str) -> bool:
    """Whether a column is a measurement: most of its cells are numbers, though some may read ``>1700``."""
    numbers = np.isfinite(number_column(table, name, signed=True)).sum()
    return name not in CATEGORIES and 2 * numbers > (text_column(table, name) != "").sum()


def _find(table: pd.DataFrame, name: str, flag: str) -> str:
    columns = [str(column) for column in table if not pd.api.types.is_float_dtype(table[column])]
    spelt = [name] if name in columns else [column for column in columns if column_key(column) == column_key(name)]
    if not spelt:
        close = get_close_matches(name, columns, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"Its columns are {', '.join(columns)}."
        raise AlzooError(f"{flag} {name}: the table has no such column. {hint}")
    n_values = len(set(text_column(table, spelt[0])) - {""})
    if not n_values:
        raise AlzooError(f"{flag} {name}: the column is empty. Fill it in, or name another.")
    if n_values > MAX_GROUPS and not is_numeric(table, spelt[0]):
        raise AlzooError(
            f"{flag} {name}: {n_values:,} different values. Name numbers, or up to {MAX_GROUPS} categories."
        )
    return spelt[0]
