"""What a finished training or scoring left in its folder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.cohorts import read_cohort
from alzoo.data.study import REFUSED
from alzoo.evaluation.baseline import with_baseline
from alzoo.evaluation.results import result
from alzoo.evaluation.scored import Scored
from alzoo.files import read_json
from alzoo.record import SPLITS_FILE, TrainingRecord
from alzoo.tables import read_table


@dataclass(frozen=True)
class Run:
    """A training. Runs with the same ``key`` have the same settings and data."""

    folder: Path
    key: str

    @cached_property
    def record(self) -> TrainingRecord:
        return TrainingRecord.load(self.folder)

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return read_json(self.folder / "metrics.json")

    @cached_property
    def splits(self) -> pd.DataFrame:
        return read_cohort(self.folder / SPLITS_FILE)

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row of numbers for each epoch: the mean over the folds."""
        rows = read_table(self.folder / "history.tsv").apply(pd.to_numeric, errors="coerce")
        return rows.drop(columns="fold").groupby("epoch", as_index=False).mean()

    @cached_property
    def tested(self) -> Scored:
        return self.scored(read_cohort(self.folder / "predictions.tsv"))

    @cached_property
    def tested_slices(self) -> Scored:
        return self.scored(read_cohort(self.folder / "slice_predictions.tsv"))

    @cached_property
    def slice_metrics(self) -> dict[str, Any]:
        """The result by slice, with a baseline."""
        return result(self.tested_slices, detailed=True)

    @property
    def refused(self) -> pd.DataFrame:
        """``image`` and ``reason``."""
        rows = read_table(self.folder / "left_out.tsv")
        rows = rows[rows["kind"] == REFUSED]
        return rows.assign(image=[str((self.folder / image).resolve()) for image in rows["image"]])

    def scored(self, predictions: pd.DataFrame) -> Scored:
        """This run's predictions, with those of age and sex fitted on its training rows."""
        return with_baseline(Scored.of(predictions, self.record), self.splits)[0]


@dataclass(frozen=True)
class Scores:
    """A run's scores for other scans than its own test scans."""

    folder: Path

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return read_cohort(self.folder / "predictions.tsv")

    @cached_property
    def metrics(self) -> dict[str, Any] | None:
        """None if the scans were not held out, or none had both a score and a true class."""
        path = self.folder / "metrics.json"
        return read_json(path) if path.is_file() else None

    @property
    def refused(self) -> pd.DataFrame:
        return self.predictions[self.predictions["status"] != "ok"]
