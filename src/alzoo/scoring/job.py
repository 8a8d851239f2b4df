"""Score a table of scans on an Ignite engine: the job behind the inference and evaluate configs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ignite.engine import Engine, Events
from monai.engines import SupervisedEvaluator
from tqdm import tqdm

from alzoo.bundle.leakage import Membership
from alzoo.cohorts import write_cohort
from alzoo.data.parallel import map_scans
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike, refuse_existing
from alzoo.jobs.ranks import rank, world_size
from alzoo.scoring.journal import Journal, file_digest
from alzoo.scoring.prediction_table import prediction_table
from alzoo.scoring.predictor import Prediction, Predictor

TRAINED_ON = "The model was trained or validated on this participant, so this score would flatter it."
# Given a scan's place in the table, its row and its score, returns more columns for it.
Extra = Callable[[int, dict[str, str], Prediction], dict[str, Any]]


class ScoringJob:
    """The engine's batches, its iteration and its handler. Refused scans get a row with the reason.

    Args:
        rows: Each has an ``image`` address. Its other fields are copied to the result.
        held_out: Score each person only by the members that never met them, refuse those whom all have met, and
            end with metrics and a report.
        by: More columns to break the metrics down by.
        extra: Runs after each scan is scored, in the same thread. A job resumes only with the same ``settings`` of it.
    """

    def __init__(
        self,
        *,
        predictor: Predictor,
        rows: Sequence[dict[str, str]],
        output_dir: PathLike,
        overwrite: bool = False,
        held_out: bool = False,
        by: Sequence[str] = (),
        extra: Extra | None = None,
    ) -> None:
        self.predictor = predictor
        self.rows = rows
        self.out = Path(output_dir)
        self.held_out = held_out
        self.by = by
        self.extra = extra
        self.overwrite = overwrite is True  # monai.bundle passes --overwrite false as a string
        self.share = range(rank(), len(rows), world_size())
        self.table: pd.DataFrame | None = None
        self.metrics: dict[str, Any] | None = None

    def run(self, evaluator: SupervisedEvaluator) -> pd.DataFrame | None:
        """The predictions, or None when another process is left to write them."""
        if not self.rows:
            raise AlzooError("There is nothing to score. Name a scan, a folder, a zip or a cohort table.")
        evaluator.run()
        return self.table

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.STARTED, self._start)
        engine.add_event_handler(Events.COMPLETED, self._finish)

    def step(self, engine: Engine, batch: list[int]) -> None:
        pending = [index for index in batch if index in self._pending]
        for fields, index in zip(map_scans(self._score, pending), pending, strict=True):
            self._journal.add(index, fields)  # type: ignore[arg-type]
            self._bar.update()

    def _start(self) -> None:
        predictor = self.predictor
        self.membership = Membership(predictor.root, predictor.record)
        if self.out.resolve() == predictor.root.resolve():
            raise AlzooError(f"{self.out} is the run itself, whose held-out results must stay. Choose another --out.")
        if self.held_out:
            refuse_existing(self.out / "metrics.json", self.out / "report.html", overwrite=self.overwrite)
        images = [str(row["image"]) for row in self.rows]
        people = [row.get("participant_id") for row in self.rows]
        extra_settings = getattr(self.extra, "settings", self.extra is not None)
        job = [predictor.network, predictor.preprocessing, predictor.inferer, people, self.held_out, extra_settings]
        self._journal = Journal(self.out / "predictions.tsv", images, job=job, overwrite=self.overwrite)
        self._pending = set(self._journal.pending())
        self._bar = tqdm(desc="Scoring", total=len(self._pending), unit="scan", disable=rank() > 0 or len(images) == 1)

    def _finish(self) -> None:
        self._bar.close()
        with self._journal.finishing() as results:
            self.table = None if results is None else self._write(pd.DataFrame(results))

    def _score(self, index: int) -> dict[str, Any]:
        row = self.rows[index]
        fields: dict[str, Any] = {"digest": file_digest(row["image"]), "reason": "", "p": None, "slices": None}
        strangers = self.membership.strangers(row.get("participant_id", ""), fields["digest"])
        was_met = len(strangers) < len(self.membership.folds)
        if self.held_out and not strangers:
            return {**fields, "reason": TRAINED_ON}
        try:
            prediction = self.predictor.predict(row["image"], members=strangers if self.held_out else None)
        except ScanRefused as refusal:
            return {**fields, "reason": refusal.reason}
        fields["p"] = list(prediction.probabilities.values())
        if len(prediction.by_slice) > 1:
            fields["slices"] = prediction.by_slice.tolist()
        if self.held_out and (was_met or len(strangers) == 1):
            fields["fold"] = str(self.membership.folds[strangers[0]])
        elif was_met:
            fields["trained_on"] = "yes"
        return fields if self.extra is None else fields | self.extra(index, row, prediction)

    def _write(self, results: pd.DataFrame) -> pd.DataFrame:
        record, scans = self.predictor.record, pd.DataFrame(list(self.rows)).astype(str)
        missing = [np.nan] * len(record.classes)
        probabilities = np.array([p or missing for p in results["p"]])
        added = results.drop(columns=["digest", "reason", "p", "slices"]).fillna("")
        table = prediction_table(scans, probabilities, record, reasons=results["reason"].tolist()).assign(**added)
        slices = None
        if len(per_slice := results["slices"].dropna().explode()):
            slices = prediction_table(scans.loc[per_slice.index].reset_index(drop=True), np.vstack(per_slice), record)
            slices["slice"] = per_slice.groupby(level=0).cumcount().to_numpy()
            slices = slices.assign(**added.filter(["fold", "trained_on"]).loc[per_slice.index].reset_index(drop=True))
            write_cohort(slices, self.out / "slice_predictions.tsv")
        elif self.overwrite:
            (self.out / "slice_predictions.tsv").unlink(missing_ok=True)
        if self.held_out and ((table["status"] == "ok") & (table["target"] != "")).any():
            from alzoo.reports.evaluation import write_evaluation

            self.metrics = write_evaluation(
                table, self.out, record=record, splits=self.membership.splits, slice_predictions=slices, by=self.by
            )
        write_cohort(table, self.out / "predictions.tsv")
        return table
