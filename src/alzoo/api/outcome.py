"""What every verb returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The result of a command.

    Attributes:
        path: The file or folder that was written.
        summary: What the command line prints.
        table: The main table (cohort, scans or predictions), where there is one.
        metrics: The content of ``metrics.json``, where there is one.
        refused: One line for each scan that was refused: its name and the reason.
        failed: Every scan was refused.
    """

    path: Path
    summary: str
    table: pd.DataFrame | None = field(default=None, repr=False)
    metrics: dict[str, Any] | None = field(default=None, repr=False)
    refused: list[str] = field(default_factory=list)
    failed: bool = False

    @property
    def exit_status(self) -> int:
        return 2 if self.failed else 1 if self.refused else 0

    @classmethod
    def of_scans(cls, path: Path, table: pd.DataFrame | None, summary: str, **more: Any) -> Outcome:
        """From a table with ``status`` and ``reason``, or None where another process is left to write it."""
        if table is None:
            return cls(path=path, summary="This process has done its share. The last to finish writes the table.")
        refused = table[table["status"] != "ok"]
        lines = (refused["image"] + ": " + refused["reason"]).tolist()
        return cls(path=path, summary=summary, table=table, refused=lines, failed=len(refused) == len(table), **more)
