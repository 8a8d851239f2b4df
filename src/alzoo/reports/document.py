"""Reports built from sections of text, facts, tables and plots.

A report is one HTML file that needs nothing else. Its plots and tables are also saved beside it, as SVG and TSV.

    write_report(out, "Results", [Section("ROC", ["Some text.", Plot("roc", "A caption.", roc_figure(...))])])
"""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure

from alzoo.files import atomic, write_text
from alzoo.reports.pages import render
from alzoo.reports.style import to_svg
from alzoo.tables import write_table


@dataclass(frozen=True)
class Facts:
    """A list of terms, each with its text."""

    items: Mapping[str, str]
    kind: ClassVar[str] = "facts"


@dataclass(frozen=True)
class Table:
    """A numbered table.

    Attributes:
        name: The stem of its file in ``tables/``.
        caption: What it shows.
        shown: The cells on the page. A final part in brackets, such as an interval, is set smaller in number cells.
        data: What the TSV holds, if not ``shown``: unrounded numbers, one to a cell.
        text_columns: How many of the first columns hold words; the others are aligned as numbers.
        label: Shown in place of its number, such as "The paper's Table 3". The same holds for figures.
    """

    name: str
    caption: str
    shown: pd.DataFrame
    data: pd.DataFrame | None = None
    text_columns: int = 1
    label: str | None = None
    kind: ClassVar[str] = "table"


@dataclass(frozen=True)
class Plot:
    """A numbered figure; ``name`` is the stem of its file in ``figures/``."""

    name: str
    caption: str
    figure: Figure
    label: str | None = None
    kind: ClassVar[str] = "plot"


@dataclass(frozen=True)
class Picture:
    """A numbered figure that is already drawn, with any caveats on it."""

    name: str
    caption: str
    png: bytes
    label: str | None = None
    kind: ClassVar[str] = "picture"


Block = str | Facts | Table | Plot | Picture | None


@dataclass(frozen=True)
class Section:
    """A heading and its blocks. A ``str`` is a paragraph. None is skipped, and so is a section with nothing else."""

    title: str
    blocks: Sequence[Block]


def write_report(
    out: Path, title: str, sections: Sequence[Section], *, warnings: Sequence[str] = (), caveats: Sequence[str] = ()
) -> Path:
    """Write ``report.html``, ``figures/`` and ``tables/`` into ``out``, and return the page's path.

    Figures and tables travel without their page, so each file carries the caveats too.
    """
    page = out / "report.html"
    files: set[str] = set()
    filled = [
        {"title": section.title, "blocks": [_save(block, out, " ".join(caveats), files) for block in blocks]}
        for section in sections
        if (blocks := [block for block in section.blocks if block is not None])
    ]
    write_text(page, render("report.html", title=title, sections=filled, warnings=warnings, caveats=caveats))
    return page


def svg_address(svg: str) -> str:
    """A ``src`` for an ``<img>``, inside which an SVG can neither run a script nor load anything."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _save(block: str | Facts | Table | Plot | Picture, out: Path, caveat: str, files: set[str]) -> dict[str, Any]:
    """Write the block's own file, if it has one, and return what the template needs."""
    if isinstance(block, str):
        return {"kind": "text", "content": block}
    saved: dict[str, Any] = {"kind": block.kind, "content": block}
    if isinstance(block, Table):
        saved["file"] = _claim("tables", block.name, "tsv", files)
        data = block.shown if block.data is None else block.data
        write_table(data.assign(caveat=caveat) if caveat else data, out / saved["file"])
    elif isinstance(block, Plot):
        svg = to_svg(block.figure, footnote=caveat)
        saved |= {"file": _claim("figures", block.name, "svg", files), "source": svg_address(svg)}
        write_text(out / saved["file"], svg)
    elif isinstance(block, Picture):
        source = "data:image/png;base64," + base64.b64encode(block.png).decode()
        saved |= {"file": _claim("figures", block.name, "png", files), "source": source}
        with atomic(out / saved["file"]) as partial:
            partial.write_bytes(block.png)
    return saved


def _claim(folder: str, name: str, suffix: str, files: set[str]) -> str:
    """A safe file name that is not yet in ``files``. A user's column name can be part of ``name``."""
    stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:80] or folder
    file, number = f"{folder}/{stem}.{suffix}", 1
    while file in files:
        number += 1
        file = f"{folder}/{stem}-{number}.{suffix}"
    files.add(file)
    return file
