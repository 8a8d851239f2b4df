"""The rows of a predictions table that have both a score and a true class, as arrays."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from alzoo.cohorts.subgroups import OTHER_DEMENTIA, REVERTER
from alzoo.errors import AlzooError
from alzoo.evaluation.classes import PREFIX, is_dementia_score
from alzoo.evaluation.predictions import check_predictions
from alzoo.record import TrainingRecord


@dataclass(frozen=True, kw_only=True)
class Scored:
    """Scored rows. Index it with a mask or positions to take some of them.

    Attributes:
        rows: The table's rows.
        classes: Of two, the second is positive.
        targets: (n,) indices into ``classes``.
        probabilities: (n, classes).
        baseline: (n, classes) probabilities from age and sex alone, if they could be had.
        left_out: The number of the whole table's other rows, by reason.
    """

    rows: pd.DataFrame
    classes: list[str]
    targets: np.ndarray
    probabilities: np.ndarray
    baseline: np.ndarray | None = None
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
            for name in (REVERTER, OTHER_DEMENTIA):
                reasons[(table["subgroup"] == name).to_numpy()] = name
        reasons[np.isnan(probabilities).any(axis=1)] = "no score"
        kept, left_out = reasons == "", dict(Counter(reasons[reasons != ""]))
        if not kept.any():
            raise AlzooError(
                f"{source}: nothing to evaluate, as every row is left out ({describe_counts(left_out)}). A row needs"
                f" probabilities and a target that is one of {', '.join(classes)}."
            )
        rows = table[kept].reset_index(drop=True)
        targets = pd.Index(classes).get_indexer(rows["target"])
        return cls(rows=rows, classes=classes, targets=targets, probabilities=probabilities[kept], left_out=left_out)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            rows=self.rows.iloc[chosen],
            targets=self.targets[chosen],
            probabilities=self.probabilities[chosen],
            baseline=None if self.baseline is None else self.baseline[chosen],
        )

    @cached_property
    def participants(self) -> np.ndarray:
        """(n,) indices from 0, in the order of the sorted ids, so that no interval depends on the order of rows."""
        return pd.factorize(self.column("participant_id"), sort=True)[0]

    @property
    def n_participants(self) -> int:
        return int(self.participants.max(initial=-1)) + 1

    def column(self, name: str) -> np.ndarray:
        return text_column(self.rows, name)


def text_column(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column of text, all empty if the table lacks it."""
    return table[name].to_numpy(dtype=object) if name in table else np.full(len(table), "", dtype=object)


def number_column(table: pd.DataFrame, name: str, *, signed: bool = False) -> np.ndarray:
    """A column of text as floats. What is not a number is NaN, as are codes such as ADNI's -4 unless ``signed``."""
    text = pd.Series(text_column(table, name), dtype=str).str.replace(",", ".", regex=False)
    numbers = pd.to_numeric(text, errors="coerce").to_numpy(dtype=float)
    return np.where(np.isfinite(numbers) & (signed | (numbers >= 0)), numbers, np.nan)


def describe_counts(counts: dict[str, int]) -> str:
    return "; ".join(f"{name}: {count:,}" for name, count in counts.items())
