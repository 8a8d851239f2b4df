"""Everything in ``metrics.json``."""

from dataclasses import replace
from typing import Any

import pandas as pd

from alzoo.evaluation import warnings
from alzoo.evaluation.baseline import Baseline
from alzoo.evaluation.bootstrap import REPLICATES
from alzoo.evaluation.columns import DEFAULT_BASELINE, Names
from alzoo.evaluation.curves import reliability
from alzoo.evaluation.groups import NO_FOLD, Groups, contrasts, group, groupings
from alzoo.evaluation.leakage import count_leaks
from alzoo.evaluation.repeats import repeat_agreement
from alzoo.evaluation.results import result
from alzoo.evaluation.scored import Scored
from alzoo.record import TrainingRecord
from alzoo.tables import as_text


def evaluate_predictions(
    predictions: pd.DataFrame,
    *,
    record: TrainingRecord | None = None,
    splits: pd.DataFrame | None = None,
    slice_predictions: pd.DataFrame | None = None,
    baseline: Names = DEFAULT_BASELINE,
    by: Names = (),
) -> dict[str, Any]:
    """The content of ``metrics.json``, which the manual describes. Cells may be text or numbers.

    Args:
        predictions: ``participant_id``, ``target`` (or ``subgroup``) and ``p_<class>`` columns; a row for each scan.
        record: The model's training record, for its classes, threshold and caveats.
        splits: The run's ``splits.tsv``, to count leaks and to fit the baseline.
        slice_predictions: The same table with a row for each slice, for a model that scores slices.
        baseline: The columns that the model is measured against, and combined with.
        by: Columns to group by, besides the standard ones.
    """
    return summarise(Scored.of(predictions, record), splits, slice_predictions, baseline, by)[0]


def summarise(
    scored: Scored, splits: pd.DataFrame | None, slice_predictions: pd.DataFrame | None, columns: Names, by: Names
) -> tuple[dict[str, Any], Scored]:
    """What ``evaluate_predictions`` returns, and the rows with their baseline."""
    splits = None if splits is None else as_text(splits)
    baseline = Baseline(scored, columns, [] if splits is None else [splits])
    scored = replace(scored, baseline=baseline.scores)
    grouped = groupings(scored, by)
    leakage = count_leaks(scored, splits)
    slices = None
    if slice_predictions is not None and not slice_predictions.empty:
        slices = result(Scored.of(slice_predictions, scored.record), detailed=True)
    metrics: dict[str, Any] = {
        "warnings": warnings.warnings(scored, leakage),
        "caveats": warnings.caveats(scored),
        "classes": scored.classes,
        "threshold": scored.threshold,
        **result(scored, detailed=True, combined=baseline.combined_with(scored.scores)),
        "left_out": scored.left_out,
        "leakage": leakage,
        "baseline_method": baseline.method,
        "bootstrap_replicates": REPLICATES,
        "calibration": reliability(scored.targets, scored.probabilities),
        "by_dataset": {},
        "by_subgroup": {},
        **{f"by_{name}": _results(groups) for name, groups in grouped.items()},
        "subgroups_by_dataset": _subgroups_by_dataset(grouped),
        "contrasts": {
            name: result(rows) | {"by_dataset": _results(_with_both_classes(group(rows, "dataset")))}
            for name, rows in contrasts(scored).items()
        },
        "repeat_scans": _repeats(scored, grouped.get("dataset", {})),
        "slices": slices,
    }
    folds = metrics.get("by_fold", {})
    aucs = [fold["auc"]["value"] for name, fold in folds.items() if fold["auc"] and name not in NO_FOLD]
    return metrics | {"mean_fold_auc": sum(aucs) / len(aucs) if len(aucs) > 1 else None}, scored


def _results(groups: Groups) -> dict[str, Any]:
    return {name: result(rows) for name, rows in groups.items()}


def _with_both_classes(groups: Groups) -> Groups:
    return {name: rows for name, rows in groups.items() if len(set(rows.targets)) == 2}


def _subgroups_by_dataset(grouped: dict[str, Groups]) -> dict[str, Any]:
    if "subgroup" not in grouped:
        return {}
    return {name: _results(group(rows, "subgroup")) for name, rows in grouped.get("dataset", {}).items()}


def _repeats(scored: Scored, datasets: Groups) -> dict[str, Any] | None:
    overall = repeat_agreement(scored)
    if overall is None:
        return None
    by_dataset = {name: repeat_agreement(rows) for name, rows in datasets.items()}
    visit = "date" if (scored.column("date") != "").any() else "session_id"
    return overall | {
        "same_visit": repeat_agreement(scored, same=visit),
        "by_dataset": {name: agreement for name, agreement in by_dataset.items() if agreement},
    }
