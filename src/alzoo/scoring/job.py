"""Score a table of scans: the job behind the inference config."""

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import torch
from monai.data import MetaTensor
from monai.engines import IterationEvents, SupervisedEvaluator

from alzoo.bundle.leakage import SeenParticipants
from alzoo.cohorts import use_prepared, write_cohort
from alzoo.data.fingerprint import digest
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.jobs.ranks import rank
from alzoo.record import TrainingRecord
from alzoo.scoring.journal import Fields, Journal
from alzoo.scoring.prediction_table import prediction_table, true_classes
from alzoo.scoring.predictor import Prediction, Predictor
from alzoo.transforms.tensors import NAME

Batch = list[dict[str, Any]]
_log = logging.getLogger("alzoo.scoring")


class Explainer(Protocol):
    """Runs after each scan is scored, in the same thread, and returns more columns for its row."""

    settings: dict[str, Any]
    outputs: Sequence[str]

    def __call__(self, index: int, row: dict[str, str], prediction: Prediction) -> dict[str, str]: ...


class ScoringJob:
    """The batches and the iteration of a ``SupervisedEvaluator``. A refused scan gets a row, and no iteration.

    Args:
        rows: Each has an ``image`` address. Its other fields are copied to the result.

    Attributes:
        batches: One decollated batch for each scored scan. Going through them does the job.
        table: Then ``predictions.tsv``, unless another process is left to write it.
        extras: Its columns of other numbers that the network gives.
    """

    outputs: Sequence[str] = ("predictions.tsv", "slice_predictions.tsv")

    def __init__(
        self,
        *,
        predictor: Predictor,
        rows: Sequence[dict[str, str]],
        output_dir: PathLike,
        overwrite: bool = False,
        explainer: Explainer | None = None,
    ) -> None:
        self.predictor = predictor
        self.scans = pd.DataFrame(list(rows)).astype(str)
        self.out = Path(output_dir)
        self.overwrite = overwrite is True
        self.explainer = explainer
        self.batches = self._batches()
        self.extras: list[str] = []
        self.table: pd.DataFrame | None = None

    @cached_property
    def seen(self) -> SeenParticipants:
        return SeenParticipants(self.predictor.root, self.predictor.record)

    @cached_property
    def record(self) -> TrainingRecord:
        return self.predictor.record

    def run(self, evaluator: SupervisedEvaluator) -> pd.DataFrame | None:
        with closing(self.batches):
            evaluator.run()
        return self.table

    @staticmethod
    def iteration(engine: SupervisedEvaluator, batch: Batch) -> Batch:
        """Hand the engine the probabilities, as MONAI's own iteration would."""
        engine.state.output = [{key: item[key] for key in ("image", "label", "pred") if key in item} for item in batch]
        engine.fire_event(IterationEvents.FORWARD_COMPLETED)
        engine.fire_event(IterationEvents.MODEL_COMPLETED)
        return engine.state.output

    def _batches(self) -> Generator[Batch, None, None]:
        if self.scans.empty:
            raise AlzooError("There is nothing to score. Name a scan, a folder, a zip or a cohort table.")
        hardware = self.predictor.hardware
        if rank() == 0:
            _log.info(hardware)
        if self.record.input_settings.get("prepared"):
            self.scans = use_prepared(self.scans).reset_index(drop=True)
        with self._journal() as journal:
            digests = self._begin(journal)
            self._rows = self.scans.to_dict("records")
            targets = true_classes(self.scans, self.record)
            with closing(journal.work_through("Scoring", self._score, digests=digests)) as results:  # type: ignore[type-var]
                for index, fields, image in results:
                    if fields["p"] is not None:
                        yield [self._item(self._rows[index], targets[index], fields["p"], image)]
            with journal.finishing() as done:
                if done is not None:
                    self.table = self._write(pd.DataFrame(done))

    def _journal(self) -> Journal:
        predictor, explainer = self.predictor, self.explainer
        settings = {
            "the participants": digest(self.scans.filter(["participant_id", "dataset"]).to_numpy().tolist()),
            "the model": digest(predictor.weights_digest, asdict(predictor.record), predictor.hardware.precision),
            "the command": type(self).__name__,
            "--explain": explainer and digest(explainer.settings),
        }
        outputs = [*self.outputs, *(explainer.outputs if explainer else ())]
        images = self.scans["image"].tolist()
        return Journal(self.out, "scoring", images, settings=settings, outputs=outputs, overwrite=self.overwrite)

    def _begin(self, journal: Journal) -> list[str] | None:
        """Returns the files' digests, if it needed them."""
        if self.explainer is not None:  # its pages say who was trained on
            self._unseen_by = self.seen.unseen_by(self.scans)
            self._seen_scans = set(self.seen.seen["scan_digest"])
        return None

    def _members(self, index: int) -> list[int] | None:
        """Those that are to score the row. None is all of them."""
        return None

    def _score(self, index: int) -> tuple[Fields, MetaTensor | None]:
        row = self._rows[index]
        try:
            prediction = self.predictor.predict(row["image"], members=self._members(index))
        except ScanRefused as refusal:
            return {"reason": refusal.reason, "p": None, "slices": None, "scan_digest": "", "more": {}}, None
        more: dict[str, Any] = {name: round(value, 6) for name, value in prediction.extras.items()}
        if self.explainer is not None:
            is_seen = len(self._unseen_by[index]) < len(self.seen.folds) or prediction.scan.digest in self._seen_scans
            more |= self.explainer(index, row | {"trained_on": "yes" if is_seen else ""}, prediction)
        slices = prediction.by_slice.tolist() if len(prediction.by_slice) > 1 else None
        fields = {"reason": "", "p": list(prediction.probabilities.values()), "slices": slices, "more": more}
        return fields | {"scan_digest": prediction.scan.digest}, prediction.image

    def _item(self, row: dict[str, str], target: str, p: list[float], image: MetaTensor | None) -> dict[str, Any]:
        """A scan that was scored before an interruption has an empty image."""
        image = MetaTensor(torch.empty(0), meta={NAME: row["image"]}) if image is None else image
        label = {"label": self.record.classes.index(target)} if target else {}
        item = {key: value for key, value in row.items() if key != "label"} | label
        return item | {"image": image, "image_meta_dict": image.meta, "pred": MetaTensor(p, meta={NAME: row["image"]})}

    def _write(self, results: pd.DataFrame) -> pd.DataFrame:
        members = self.seen.unseen_by(self.scans.assign(**results[["digest", "scan_digest"]]))
        is_seen = np.array([len(unseen) < len(self.seen.folds) for unseen in members]) & results["p"].notna()
        table, _ = self._write_tables(results, {"trained_on": np.where(is_seen, "yes", "")} if is_seen.any() else {})
        return table

    def _write_tables(self, results: pd.DataFrame, columns: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """By scan and, for a slice model, by slice. Both get the ``columns``."""
        table = prediction_table(self.scans, self._probabilities(results["p"]), self.record, reasons=results["reason"])
        more = pd.DataFrame(results["more"].tolist())
        self.extras = more.select_dtypes("number").columns.tolist()
        table = table.assign(**columns, **more.fillna(dict.fromkeys(more.columns.difference(self.extras), "")))
        slices = None
        if len(per_slice := results["slices"].dropna().explode()):
            rows = per_slice.index
            slices = prediction_table(self.scans.loc[rows].reset_index(drop=True), np.vstack(per_slice), self.record)
            slices["slice"] = per_slice.groupby(level=0).cumcount().to_numpy()
            slices = slices.assign(**table.loc[rows, list(columns)].reset_index(drop=True))
            write_cohort(slices, self.out / "slice_predictions.tsv")
        write_cohort(table, self.out / "predictions.tsv")
        return table, slices

    def _probabilities(self, rows: Sequence[list[float] | None]) -> np.ndarray:
        return np.array([row or [np.nan] * len(self.record.classes) for row in rows])
