"""The rows of a predictions table that have both a score and a true class, as arrays."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from alzoo.cohorts.identity import people
from alzoo.cohorts.subgroups import WITHOUT_TARGET
from alzoo.cohorts.table import refuse_contradictions
from alzoo.errors import AlzooError
from alzoo.evaluation.classes import PREFIX, is_dementia_score
from alzoo.evaluation.columns import number_column, text_column
from alzoo.evaluation.metrics import Scores
from alzoo.evaluation.predictions import check_predictions
from alzoo.record import TrainingRecord


@dataclass(frozen=True, kw_only=True)
class Scored:
    """Scored rows. Index it with a mask or positions to take some of them.

    Attributes:
        rows: The table's rows.
        classes: Of two, the second is positive.
        people: (n,) names, equal for rows that may be one person.
        targets: (n,) indices into ``classes``.
        scores: The model's.
        baseline: The baseline's, once it is fitted.
        threshold: From which the positive class is predicted, if one was chosen; of several, the median.
        record: The model's training record, if it is known.
        left_out: The number of the whole table's other rows, by reason.
    """

    rows: pd.DataFrame
    classes: list[str]
    people: np.ndarray
    targets: np.ndarray
    scores: Scores
    baseline: Scores | None = None
    threshold: float | None = None
    record: TrainingRecord | None = None
    left_out: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, predictions: pd.DataFrame, record: TrainingRecord | None = None, *, source: object = "The predictions"
    ) -> Self:
        """Check a table, whose cells may be text or numbers, and keep the rows that can be evaluated."""
        lines = predictions.set_axis(range(2, len(predictions) + 2))
        table, classes = check_predictions(lines, source, record.classes if record else None)
        probabilities = table[[PREFIX + name for name in classes]].to_numpy(dtype=float)

        reasons = np.where(table["target"] == "", "no true class", "").astype(object)
        if "subgroup" in table and is_dementia_score(classes) and (record is None or record.label == "subgroup"):
            refuse_contradictions(table[["target", "subgroup"]], source)
            for name in WITHOUT_TARGET:
                reasons[(table["subgroup"] == name).to_numpy()] = name
        reasons[np.isnan(probabilities).any(axis=1)] = "no score"
        kept, left_out = reasons == "", dict(Counter(reasons[reasons != ""]))
        if not kept.any():
            raise AlzooError(
                f"{source}: nothing to evaluate, as every row is left out ({describe_counts(left_out)}). A row needs"
                f" probabilities and a target that is one of {', '.join(classes)}."
            )
        rows = table[kept].reset_index(drop=True)
        if count := (text_column(rows, "trained_on") == "yes").sum():
            raise AlzooError(
                f"{source}: {count:,} scans are of people whom the model was trained on (see the column trained_on)."
                " Use `alzoo evaluate --model RUN --cohort FILE`, which holds them out."
            )
        thresholds = _thresholds(table[kept], record, source) if len(classes) == 2 else None
        return cls(
            rows=rows,
            classes=classes,
            people=people(rows).to_numpy(dtype=object),
            targets=pd.Index(classes).get_indexer(rows["target"]),
            scores=Scores.of(probabilities[kept], thresholds),
            threshold=None if thresholds is None else (record and record.threshold) or float(np.median(thresholds)),
            record=record,
            left_out=left_out,
        )

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            rows=self.rows.iloc[chosen],
            people=self.people[chosen],
            targets=self.targets[chosen],
            scores=self.scores[chosen],
            baseline=None if self.baseline is None else self.baseline[chosen],
        )

    @property
    def probabilities(self) -> np.ndarray:
        return self.scores.probabilities

    @property
    def predicted(self) -> np.ndarray:
        return self.scores.predicted

    @cached_property
    def participants(self) -> np.ndarray:
        """(n,) indices from 0, in the order of the sorted names, so that no interval depends on the order of rows."""
        return pd.factorize(self.people, sort=True)[0]

    @property
    def n_participants(self) -> int:
        return int(self.participants.max(initial=-1)) + 1

    def column(self, name: str) -> np.ndarray:
        return text_column(self.rows, name)


def _thresholds(rows: pd.DataFrame, record: TrainingRecord | None, source: object) -> float | np.ndarray | None:
    """A calibrated run's own rows each have a threshold that was chosen without them, so the column comes first."""
    if (record and record.threshold is None) or (text_column(rows, "threshold") == "").all():
        return record.threshold if record else None
    thresholds = number_column(rows, "threshold")
    if len(wrong := rows.index[~(thresholds <= 1)]):
        raise AlzooError(
            f"{source}, line {wrong[0]}: threshold is {rows['threshold'][wrong[0]]!r}. Give the probability, 0 to 1,"
            " from which the positive class is predicted, or rename the column."
        )
    return thresholds


def describe_counts(counts: dict[str, int]) -> str:
    return "; ".join(f"{name}: {count:,}" for name, count in counts.items())
