"""The papers' own numbers, kept as text so that they are shown as printed."""

from functools import cache
from importlib.resources import files

import pandas as pd
import yaml


@cache
def _papers() -> dict[str, dict[str, str]]:
    return yaml.safe_load((files(__package__) / "published.yaml").read_text(encoding="utf-8"))


def published_table(paper: str, name: str) -> pd.DataFrame:
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in _papers()[paper][name].splitlines())
    return pd.DataFrame(rows, columns=header)


def published(paper: str, name: str, *row: str, column: str, unit: str = "") -> str:
    """A cell of the row that begins with the cells ``row``, or an empty string where the paper has none."""
    table = published_table(paper, name)
    found = table[(table.iloc[:, : len(row)] == list(row)).all(axis=1)]
    value = found[column].iloc[0] if len(found) and column in found else ""
    return value and value + unit
