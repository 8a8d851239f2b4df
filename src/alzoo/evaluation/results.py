"""One result: the metrics of a set of rows with their intervals, beside those of age and sex alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alzoo.evaluation.bootstrap import Estimate, estimate, resample
from alzoo.evaluation.metrics import LOSSES, OVERALL, PER_CLASS, WeightedMetrics
from alzoo.evaluation.scored import Scored


@dataclass(frozen=True)
class Resampled:
    """The metrics of one set of probabilities on the sample and on each bootstrap replicate."""

    metrics: WeightedMetrics
    samples: dict[str, np.ndarray]

    @classmethod
    def of(cls, scored: Scored, probabilities: np.ndarray, *, detailed: bool = False) -> "Resampled":
        metrics = WeightedMetrics(scored.targets, probabilities, scored.participants, detailed=detailed)
        return cls(metrics, resample(metrics, scored.n_participants, n_rows=len(scored)))

    def estimates(self) -> dict[str, Estimate | None]:
        return {
            name: estimate(samples, self.metrics.support[name], share=name not in LOSSES)
            for name, samples in self.samples.items()
        }

    def minus(self, other: "Resampled") -> dict[str, Estimate | None]:
        """Paired differences from other probabilities for the same rows."""
        return {
            name: estimate(
                self.samples[name] - other.samples[name], min(self.metrics.support[name], other.metrics.support[name])
            )
            for name in OVERALL
        }


def result(scored: Scored, *, detailed: bool = False) -> dict[str, Any]:
    """The structure that ``metrics.json`` has at its top and for every group.

    Args:
        scored: The rows.
        detailed: Add micro and macro AUC, and ``per_class``.
    """
    model = Resampled.of(scored, scored.probabilities, detailed=detailed)
    estimates = model.estimates()
    content: dict[str, Any] = counts(scored) | {name: estimates[name] for name in OVERALL}
    content["confusion"] = model.metrics.confusion.tolist()
    if len(scored.classes) == 2:
        content["mean_score"] = float(scored.probabilities[:, 1].mean())
    if detailed:
        content |= {name: estimates[name] for name in ("auc_micro", "auc_macro")}
        content["per_class"] = {
            name: counts(scored[scored.targets == k]) | {metric: estimates[f"{metric}/{k}"] for metric in PER_CLASS}
            for k, name in enumerate(scored.classes)
        }
    content |= {"baseline": None, "gain_over_baseline": None}
    if scored.baseline is not None:
        baseline = Resampled.of(scored, scored.baseline)
        content |= {"baseline": baseline.estimates(), "gain_over_baseline": model.minus(baseline)}
    return content


def counts(scored: Scored) -> dict[str, Any]:
    return {"n_scans": len(scored), "n_participants": scored.n_participants}
