"""Score a table of scans on an Ignite engine: the job behind the inference and evaluate configs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ignite.engine import Engine, Events
from monai.engines import SupervisedEvaluator
from tqdm import tqdm

from alzoo.bundle.membership import Membership
from alzoo.bundle.predictor import Prediction, Predictor
from alzoo.bundle.rows import prediction_table
from alzoo.cohorts import write_cohort
from alzoo.data.journal import Journal, file_digest
from alzoo.data.parallel import map_scans
from alzoo.data.ranks import rank
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike, refuse_existing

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
        self.metrics: dict[str, Any] | None = None
        self.membership = Membership(predictor.root, predictor.record)
        if self.out.resolve() == predictor.root.resolve():
            raise AlzooError(f"{self.out} is the run itself, whose held-out results must stay. Choose another --out.")
        if held_out:
            refuse_existing(self.out / "metrics.json", self.out / "report.html", overwrite=overwrite is True)
        images = [str(row["image"]) for row in rows]
        people = [row.get("participant_id") for row in rows]
        extra_settings = getattr(extra, "settings", extra is not None)
        job = [predictor.network, predictor.preprocessing, predictor.inferer, people, held_out, extra_settings]
        self.journal = Journal(self.out / "predictions.tsv", images, job=job, overwrite=overwrite is True)
        self.pending = self.journal.pending()

    def run(self, evaluator: SupervisedEvaluator) -> pd.DataFrame | None:
        """The predictions, or None when another process is left to write them."""
        if self.pending:
            evaluator.run()
        with self.journal.finishing() as results:
            return None if results is None else self._write(pd.DataFrame(results))

    def step(self, engine: Engine, batch: list[int]) -> dict[int, dict[str, Any]]:
        return dict(zip(batch, map_scans(self._score, batch), strict=True))  # type: ignore[arg-type]

    def attach(self, engine: Engine) -> None:
        bar = tqdm(desc="Scoring", total=len(self.pending), unit="scan", disable=rank() > 0 or len(self.rows) == 1)

        @engine.on(Events.ITERATION_COMPLETED)
        def record(engine: Any) -> None:
            for index, fields in engine.state.output.items():
                self.journal.add(index, fields)
            bar.update(len(engine.state.output))

        engine.add_event_handler(Events.COMPLETED, lambda: bar.close())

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
        if self.held_out and ((table["status"] == "ok") & (table["target"] != "")).any():
            from alzoo.reports.evaluation import write_evaluation

            self.metrics = write_evaluation(
                table, self.out, record=record, splits=self.membership.splits, slice_predictions=slices, by=self.by
            )
        write_cohort(table, self.out / "predictions.tsv")
        return table
