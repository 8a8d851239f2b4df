"""Measure a run on a labelled cohort: the job behind the evaluate config."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from alzoo.bundle.leakage import SEEN
from alzoo.errors import ScanRefused
from alzoo.evaluation import check_columns
from alzoo.reports.evaluation import OUTPUTS, write_evaluation
from alzoo.scoring.job import ScoringJob
from alzoo.scoring.journal import Journal


class EvaluationJob(ScoringJob):
    """Scores each participant only by the members that have not seen them, and ends with metrics and a report.

    Args:
        baseline: The columns that the model must beat.
        by: More columns to break the metrics down by.

    Attributes:
        metrics: The content of ``metrics.json``, once there is one.
    """

    outputs = (*ScoringJob.outputs, *OUTPUTS)

    def __init__(self, *, baseline: Sequence[str] = ("age", "sex"), by: Sequence[str] = (), **options: Any) -> None:
        super().__init__(**options)
        self.columns: dict[str, Any] = {"baseline": baseline, "by": by}
        self.metrics: dict[str, Any] | None = None

    def _journal(self) -> Journal:
        check_columns(self.scans, **self.columns)
        return super()._journal()

    def _begin(self, journal: Journal) -> list[str]:
        known = self.seen.with_digests(self.scans)
        self._unseen_by, self._seen_scans = self.seen.unseen_by(known), set()
        doubts = self.seen.caveats(known)
        is_known = self.record.overlap_known and self.seen.complete and not doubts
        self.record = replace(self.record, notes=[*self.record.notes, *doubts], overlap_known=is_known)
        if self.explainer is not None:
            self.explainer.work = journal.work  # type: ignore[attr-defined]
        return known["digest"].tolist()

    def _members(self, index: int) -> list[int]:
        if not self._unseen_by[index]:
            raise ScanRefused(self._rows[index]["image"], SEEN)
        return self._unseen_by[index]

    def _write(self, results: pd.DataFrame) -> pd.DataFrame:
        folds = [
            str(self.seen.folds[members[0]]) if p and (len(members) == 1 or len(members) < len(self.seen.folds)) else ""
            for members, p in zip(self._unseen_by, results["p"], strict=True)
        ]
        table, slices = self._write_tables(results, {"fold": folds} if any(folds) else {})
        if ((table["status"] == "ok") & (table["target"] != "")).any():
            more = {"sections": [self.explainer.finish(table)]} if self.explainer else {}  # type: ignore[attr-defined]
            self.metrics = write_evaluation(
                table.assign(**results[["digest", "scan_digest"]]),
                self.out,
                record=self.record,
                splits=self.seen.splits,
                slice_predictions=slices,
                **self.columns,
                **more,
            )
        return table
