"""One result: the metrics of a set of rows with their intervals, beside those of the baseline."""

from typing import Any

from alzoo.evaluation.bootstrap import REPLICATES, SHARE, Estimate, difference, estimate, resample
from alzoo.evaluation.metrics import LOSSES, OVERALL, PER_CLASS, Scores, WeightedMetrics
from alzoo.evaluation.scored import Scored


class Resampled:
    """The metrics of one model's scores for some rows, on the sample and on each bootstrap replicate."""

    def __init__(self, scored: Scored, scores: Scores, *, detailed: bool = False, replicates: int = REPLICATES) -> None:
        self.metrics = WeightedMetrics(scored.targets, scores, scored.participants, detailed=detailed)
        self.samples = resample(self.metrics, scored.n_participants, n_rows=len(scored), replicates=replicates)

    def estimates(self) -> dict[str, Estimate | None]:
        return {
            name: estimate(samples, self.metrics.support[name], bounds=None if name in LOSSES else SHARE)
            for name, samples in self.samples.items()
        }

    def minus(self, other: "Resampled", *, comparisons: int = 1) -> dict[str, Estimate | None]:
        """Paired differences from another model's scores for the same rows, as one of so many ``comparisons``."""
        return {
            name: difference(
                self.samples[name],
                other.samples[name],
                min(self.metrics.support[name], other.metrics.support[name]),
                shares=name not in LOSSES,
                comparisons=comparisons,
            )
            for name in OVERALL
        }


def result(scored: Scored, *, detailed: bool = False, combined: Scores | None = None) -> dict[str, Any]:
    """The structure that ``metrics.json`` has at its top and for every group.

    Args:
        scored: The rows.
        detailed: Add micro and macro AUC, ``per_class``, and the results of ``combined``.
        combined: The scores of the model together with the baseline's columns.
    """
    model = Resampled(scored, scored.scores, detailed=detailed)
    estimates = model.estimates()
    content: dict[str, Any] = counts(scored) | {name: estimates[name] for name in OVERALL}
    content["confusion"] = model.metrics.confusion.tolist()
    if len(scored.classes) == 2:
        content["mean_score"] = float(scored.probabilities[:, 1].mean())
    content |= {"baseline": None, "gain_over_baseline": None}
    if detailed:
        content |= {"combined": None, "combined_gain_over_baseline": None}
        content |= {name: estimates[name] for name in ("auc_micro", "auc_macro")}
        content["per_class"] = {
            name: counts(scored[scored.targets == k]) | {metric: estimates[f"{metric}/{k}"] for metric in PER_CLASS}
            for k, name in enumerate(scored.classes)
        }
    if scored.baseline is not None:
        baseline = Resampled(scored, scored.baseline)
        content |= {"baseline": baseline.estimates(), "gain_over_baseline": model.minus(baseline)}
        if combined is not None:
            both = Resampled(scored, combined)
            content |= {"combined": both.estimates(), "combined_gain_over_baseline": both.minus(baseline)}
    return content


def counts(scored: Scored) -> dict[str, Any]:
    return {"n_scans": len(scored), "n_participants": scored.n_participants}
