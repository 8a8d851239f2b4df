"""Tables that set a result beside that of age and sex alone, and beside the paper's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from alzoo.reports.document import Table
from alzoo.reports.result_tables import UNDEFINED, Result, cell

HERE, BASELINE, PUBLISHED = "This cohort", "Age and sex alone", "Published"
NO_DATA = "no data"
# The papers that classify several stages say recall.
RATE_NAMES = {"precision": "Precision", "sensitivity": "Recall", "f1": "F1"}


@dataclass(frozen=True)
class Pair:
    """One number of ours and the paper's.

    Attributes:
        labels: What the number is, by column heading.
        metric: Its key in ``result``.
        result: None where the cohort has no data for it.
        published: As printed; empty where the paper gives none.
    """

    labels: dict[str, str]
    metric: str
    result: Result | None
    published: str = ""

    @property
    def baseline(self) -> Result | None:
        return self.result.get("baseline") if self.result else None

    def cells(self) -> dict[str, str]:
        return {
            HERE: cell(self.metric, self.result) if self.result else NO_DATA,
            BASELINE: cell(self.metric, self.baseline),
            PUBLISHED: self.published or UNDEFINED,
        }

    def numbers(self) -> dict[str, Any]:
        ours, baseline = ((of or {}).get(self.metric) or {} for of in (self.result, self.baseline))
        return {
            **{heading.lower().replace(" ", "_"): text for heading, text in self.labels.items()},
            "metric": self.metric,
            **{end: ours.get(end) for end in ("value", "low", "high")},
            **{f"baseline_{end}": baseline.get(end) for end in ("value", "low", "high")},
            "published": self.published,
        }


def beside(name: str, caption: str, pairs: Sequence[Pair], *, across: str | None = None) -> Table:
    """A row for each pair, leaving out those that have neither a result nor a published value.

    Args:
        across: The label whose values go across the page, each with those of its three columns that hold a number.
    """
    columns: dict[str, dict[str, bool]] = {pair.labels[across]: {} for pair in pairs if across}
    pairs = [pair for pair in pairs if pair.result or pair.published]
    headings = [heading for heading in pairs[0].labels if heading != across]
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for pair in pairs:
        row = rows.setdefault(tuple(pair.labels[heading] for heading in headings), {})
        group = pair.labels[across] if across else ""
        for source, text in pair.cells().items():
            title = f"{group}: {source.lower()}" if across else source
            row[title] = text
            filled = columns.setdefault(group, {})
            filled[title] = filled.get(title, not across) or text not in (NO_DATA, UNDEFINED)
    kept = [title for filled in columns.values() for title, has_number in filled.items() if has_number]
    shown = [[*labels, *(row.get(title, UNDEFINED) for title in kept)] for labels, row in rows.items()]
    data = pd.DataFrame([pair.numbers() for pair in pairs])
    return Table(name, caption, without_repeats(pd.DataFrame(shown, columns=headings + kept)), data, len(headings))


def without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """Name each group of rows in the first column only once, as a printed table does."""
    first = table.iloc[:, 0]
    return table.assign(**{str(first.name): first.mask(first == first.shift(), "")})
