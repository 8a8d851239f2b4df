"""A paper's table in the paper's own layout, with this cohort's values under each published row."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from alzoo.reports.document import Table
from alzoo.reproduction.protocol import PaperTable
from alzoo.reproduction.results import Result, expand, find

DASH = "\N{EN DASH}"


class Comparison:
    """A table of the protocol, filled in from the results.

    Attributes:
        cells: Each has its row's ``labels``, a ``column``, a ``source``, its value's ``path`` and, for the
            first source, which measures what the paper does, a ``published`` text.
        compared: The trainings and evaluations whose values stand beside a published one.
        missing: The number of published values that stand alone.
    """

    def __init__(self, paper: PaperTable, results: Result) -> None:
        self.paper, self.results = paper, results
        self.cells = list(self._cells())
        beside = [cell for cell in self.cells if cell["published"]]
        self.compared = list(dict.fromkeys(c["path"][0] for c in beside if find(results, c["path"]) is not None))
        self.missing = sum(find(results, cell["path"]) is None for cell in beside)

    def table(self, baseline: str, warning: str) -> Table | None:
        """None if it would be empty. ``baseline`` names the baseline's rows, and ``warning`` ends the caption."""
        paper = self.paper
        headings = [heading for heading in paper.cells()[0][:-1] if heading not in paper.columns]
        rows: dict[tuple[str, ...], dict[str, dict[str, str]]] = {}
        data = []
        for cell in self.cells:
            *parent, metric = cell["path"]
            ours, simpler = find(self.results, cell["path"]), find(self.results, [*parent, "baseline", metric])
            texts = {paper.published_as: cell["published"]}
            texts |= {cell["source"]: _text(ours, cell["column"]), baseline: _text(simpler, cell["column"])}
            sources = rows.setdefault(
                cell["labels"], {name: {} for name in (paper.published_as, *paper.sources, baseline)}
            )
            for source, text in texts.items():
                sources[source] |= {cell["column"]: text} if text else {}
            if any(texts.values()):
                names = (heading.lower().replace(" ", "_") for heading in headings)
                data.append(
                    dict(zip(names, cell["labels"], strict=True))
                    | {key: cell[key] for key in ("column", "source", "published")}
                    | _ends(ours)
                    | {f"baseline_{end}": value for end, value in _ends(simpler).items()}
                )
        if not data:
            return None
        lines = []
        for labels, sources in rows.items():
            for k, source in enumerate(filter(sources.get, sources)):  # as in print, a label is not repeated
                lines.append(dict(zip(headings, labels if k == 0 else [""] * len(labels), strict=True)))
                lines[-1] |= {"Source": source} | sources[source]
        columns = [
            column for column in dict.fromkeys(c["column"] for c in self.cells) if any(column in x for x in lines)
        ]
        shown = pd.DataFrame(lines, columns=[*headings, "Source", *columns]).fillna(DASH)
        numbers = pd.DataFrame(data).assign(note=warning.strip())
        return Table(paper.table, paper.caption + warning, shown, numbers, len(headings) + 1, label=paper.label)

    def _cells(self) -> Iterator[dict[str, Any]]:
        paper, seen = self.paper, set()
        heading, *rows = paper.cells()
        for row in (dict(zip(heading, row, strict=True)) for row in rows):
            labels = [row[name] for name in heading[:-1] if name not in paper.columns]
            for column, key in paper.columns.items():
                for source, source_key in paper.sources.items():
                    text = row[heading[-1]].replace("{column}", key).replace("{source}", source_key)
                    pattern = tuple(filter(None, text.split("/")))
                    for path in expand(self.results, pattern) if "*" in pattern else [pattern]:
                        if path not in seen:  # a * stands for what the paper's own rows and columns leave
                            seen.add(path)
                            keys = (found for found, part in zip(path, pattern, strict=True) if part == "*")
                            *names, title = (n.replace("*", next(keys)) if "*" in n else n for n in (*labels, column))
                            cell = {"labels": tuple(names), "column": title, "source": source, "path": path}
                            yield cell | {"published": row[column] if source == next(iter(paper.sources)) else ""}


def _ends(value: Any) -> dict[str, Any]:
    estimate = value if isinstance(value, dict) else {"value": value}
    return {end: estimate.get(end) for end in ("value", "low", "high")}


def _text(value: Any, heading: str) -> str:
    """A share is multiplied by 100 under a heading with a percent sign. Counts stay whole."""
    if isinstance(value, str):
        return value
    ends = [end for end in _ends(value).values() if end is not None]
    scale, digits = (100, 1) if heading.endswith("(%)") else (1, 1 if ends and ends[0] >= 3 else 3)
    texts = [str(end) if isinstance(end, int) else f"{end * scale:.{digits}f}" for end in ends]
    return "{} ({} to {})".format(*texts) if len(texts) == 3 else "".join(texts[:1])
