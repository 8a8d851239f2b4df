"""Classification metrics as functions of participant weights.

A point estimate weighs every participant 1, and a bootstrap replicate weighs each by the times it was drawn, so one
implementation serves both and thousands of replicates are a few matrix products.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

OVERALL = ("auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision", "f1", "brier", "log_loss")
PER_CLASS = ("auc", "sensitivity", "specificity", "precision", "f1")
LOSSES = ("brier", "log_loss")
# Tables hold probabilities to eight decimals, and the logit of 0 is infinite.
SMALLEST_PROBABILITY = 1e-8


def decide(probabilities: np.ndarray, threshold: float | np.ndarray | None = None) -> np.ndarray:
    """The predicted class of each row of (n, classes): the likeliest, and of two the second only above 0.5.

    With a ``threshold``, the second of two classes is predicted where its probability is at least that.
    """
    probabilities = np.asarray(probabilities)
    if probabilities.shape[1] != 2:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] > 0.5 if threshold is None else probabilities[:, 1] >= threshold).astype(np.int64)


@dataclass(frozen=True)
class Scores:
    """What one model says of some rows. Index it as an array of rows.

    Attributes:
        probabilities: (n, classes).
        predicted: (n,) class indices.
        ranking: (n, classes) values whose order gives the AUC; as a rule the probabilities.
    """

    probabilities: np.ndarray
    predicted: np.ndarray
    ranking: np.ndarray

    @classmethod
    def of(
        cls, probabilities: np.ndarray, threshold: float | np.ndarray | None = None, ranking: np.ndarray | None = None
    ) -> Self:
        return cls(probabilities, decide(probabilities, threshold), probabilities if ranking is None else ranking)

    def __getitem__(self, chosen: np.ndarray) -> "Scores":
        return Scores(self.probabilities[chosen], self.predicted[chosen], self.ranking[chosen])


def centred_logits(probabilities: np.ndarray) -> np.ndarray:
    """The logits whose softmax is ``probabilities`` and whose mean over the classes is 0."""
    logs = np.log(np.clip(probabilities, SMALLEST_PROBABILITY, None))
    return logs - logs.mean(axis=-1, keepdims=True)


def point_metrics(
    targets: np.ndarray, probabilities: np.ndarray, threshold: float | None = None
) -> dict[str, float | None]:
    """The metrics of ``OVERALL``, without intervals, and None where one is undefined.

    Args:
        targets: (n,) class indices.
        probabilities: (n, classes). Of two classes the second is positive; more are averaged one against the rest.
        threshold: As for ``decide``.
    """
    probabilities = np.asarray(probabilities, dtype=float)
    if not len(targets) or not np.isfinite(probabilities).all():
        return dict.fromkeys(OVERALL)
    metrics = WeightedMetrics(
        np.asarray(targets, dtype=int), Scores.of(probabilities, threshold), np.zeros(len(targets), dtype=int)
    )
    values = metrics(np.ones((1, 1), dtype=np.int32))
    return {name: None if np.isnan(values[name][0]) else float(values[name][0]) for name in OVERALL}


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, with NaN for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return numerator / denominator


class WeightedAuc:
    """The share of (positive, negative) pairs of rows in the right order, ties counting half. Sorts only once."""

    def __init__(self, positive: np.ndarray, scores: np.ndarray, participants: np.ndarray) -> None:
        order = np.argsort(scores, kind="stable")
        positives, negatives = order[positive[order]], order[~positive[order]]
        self._below = np.searchsorted(scores[negatives], scores[positives], side="left")
        self._not_above = np.searchsorted(scores[negatives], scores[positives], side="right")
        self._positives, self._negatives = participants[positives], participants[negatives]

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        if not len(self._positives) or not len(self._negatives):
            return np.full(weights.shape[1], np.nan)
        negatives = np.zeros((len(self._negatives) + 1, weights.shape[1]), dtype=weights.dtype)
        np.cumsum(weights[self._negatives], axis=0, out=negatives[1:])
        positives = weights[self._positives]
        twice_beaten = negatives[self._below] + negatives[self._not_above]
        wins = np.einsum("nr,nr->r", positives, twice_beaten, dtype=np.int64)
        return ratio(wins, 2.0 * positives.sum(axis=0) * negatives[-1])


class WeightedMetrics:
    """Maps integer weights (participants, replicates) to ``{metric: (replicates,)}``, NaN where undefined.

    Args:
        targets: (n,) class indices.
        scores: The model's, for the same rows.
        participants: (n,) indices from 0, without gaps.
        detailed: Add ``auc_micro``, ``auc_macro`` and, for class ``k``, the ``PER_CLASS`` metrics as ``auc/k``...

    Attributes:
        confusion: (classes, classes) counts of rows; true class first.
        support: For each metric, the participants that it rests on: those of the smallest class that it needs. A mean
            over classes counts them once for every two classes, since more classes make it steadier.
    """

    def __init__(
        self, targets: np.ndarray, scores: Scores, participants: np.ndarray, *, detailed: bool = False
    ) -> None:
        probabilities = scores.probabilities
        n_classes, n_participants = probabilities.shape[1], participants.max() + 1
        truth = targets[:, None] == np.arange(n_classes)
        self._binary, self._detailed, self._present = n_classes == 2, detailed, truth.any(axis=0)

        self._cells = np.zeros((n_classes, n_classes, n_participants))
        np.add.at(self._cells, (targets, scores.predicted, participants), 1)
        self.confusion = self._cells.sum(axis=2).astype(int)

        errors = (probabilities - truth) ** 2
        brier = errors[:, 1] if self._binary else errors.sum(axis=1)
        log_loss = -np.log(probabilities[truth].clip(np.finfo(float).eps))
        self._losses = np.stack([np.bincount(participants, loss) for loss in (brier, log_loss)])

        ranked = [1] if self._binary else range(n_classes)
        self._aucs = [WeightedAuc(truth[:, k], scores.ranking[:, k], participants) for k in ranked]
        if detailed:
            self._micro_auc = WeightedAuc(truth.ravel(), probabilities.ravel(), participants.repeat(n_classes))
        self.support = self._count_support()

    def __call__(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        real_weights = weights.astype(float)
        cells = np.tensordot(self._cells, real_weights, axes=1)
        hits, actual, called = np.einsum("kkr->kr", cells), cells.sum(axis=1), cells.sum(axis=0)
        total = actual.sum(axis=0)
        # Among rows of one class, precision and F1 would only echo that fact.
        mixed = 1.0 if self._present.sum() > 1 else np.nan
        per_class = {
            "auc": np.broadcast_to(np.stack([auc(weights) for auc in self._aucs]), hits.shape),
            "sensitivity": ratio(hits, actual),
            "specificity": ratio(total - actual - called + hits, total - actual),
            "precision": ratio(hits, called) * mixed,
            "f1": ratio(2 * hits, actual + called) * mixed,
        }
        if self._binary:
            values = {name: by_class[1] for name, by_class in per_class.items()}
        else:
            # A class that is never predicted counts as precision 0, so that ignoring a class is not rewarded.
            averaged = per_class | {"precision": np.nan_to_num(per_class["precision"]) * mixed}
            values = {name: by_class[self._present].mean(axis=0) for name, by_class in averaged.items()}
        values["accuracy"] = hits.sum(axis=0) / total
        values["balanced_accuracy"] = per_class["sensitivity"][self._present].mean(axis=0) * mixed
        values["brier"], values["log_loss"] = self._losses @ real_weights / total
        if self._detailed:
            values |= {"auc_micro": self._micro_auc(weights) * mixed, "auc_macro": values["auc"]}
            values |= {f"{name}/{k}": row for name, by_class in per_class.items() for k, row in enumerate(by_class)}
        return values

    def _count_support(self) -> dict[str, int]:
        actual, called = self._cells.sum(axis=1), self._cells.sum(axis=0)
        inside, outside = (actual > 0).sum(axis=1), (actual.sum(axis=0) > actual).sum(axis=1)
        per_class = {
            "auc": np.minimum(inside, outside),
            "sensitivity": inside,
            "specificity": outside,
            "precision": (called > 0).sum(axis=1),
            "f1": inside,
        }
        averaged = inside[self._present].min() * max(self._present.sum(), 2) // 2
        support = {name: counts[1] if self._binary else averaged for name, counts in per_class.items()}
        support |= {"balanced_accuracy": averaged, "auc_macro": support["auc"]}
        support |= dict.fromkeys(("accuracy", "auc_micro", *LOSSES), actual.shape[1])
        support |= {f"{name}/{k}": count for name, counts in per_class.items() for k, count in enumerate(counts)}
        return {name: int(count) for name, count in support.items()}
