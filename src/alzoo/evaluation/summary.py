"""Everything in ``metrics.json``."""

from typing import Any

import pandas as pd

from alzoo.evaluation import warnings
from alzoo.evaluation.baseline import with_baseline
from alzoo.evaluation.bootstrap import REPLICATES
from alzoo.evaluation.columns import DEFAULT_BASELINE, Names, listed
from alzoo.evaluation.curves import calibration
from alzoo.evaluation.groups import Groups, contrasts, group, groupings
from alzoo.evaluation.leakage import count_leaks
from alzoo.evaluation.predictions import as_text
from alzoo.evaluation.repeats import repeat_agreement
from alzoo.evaluation.results import result
from alzoo.evaluation.scored import Scored
from alzoo.record import TrainingRecord


def evaluate_predictions(
    predictions: pd.DataFrame,
    *,
    record: TrainingRecord | None = None,
    splits: pd.DataFrame | None = None,
    slice_predictions: pd.DataFrame | None = None,
    baseline: Names = DEFAULT_BASELINE,
    by: Names = (),
) -> dict[str, Any]:
    """The content of ``metrics.json``, which docs/evaluation.md describes. Cells may be text or numbers.

    Args:
        predictions: ``participant_id``, ``target`` (or ``subgroup``) and ``p_<class>`` columns; a row for each scan.
        record: The model's training record, for its classes and caveats.
        splits: The run's ``splits.tsv``, to count leaks and to fit the age and sex baseline on the same rows.
        slice_predictions: The same table with a row for each slice, for a model that scores slices.
        by: Columns to group by, besides the standard ones.
    """
    scored = Scored.of(predictions, record)
    splits = None if splits is None else as_text(splits)
    scored, baseline_method = with_baseline(scored, splits, baseline)
    grouped = groupings(scored, listed(by))
    leakage = None if splits is None else count_leaks(scored, splits)
    slices = None if slice_predictions is None or slice_predictions.empty else Scored.of(slice_predictions, record)
    return {
        "warnings": warnings.warnings(scored, leakage),
        "caveats": warnings.caveats(scored, record),
        "classes": scored.classes,
        **result(scored, detailed=True),
        "left_out": scored.left_out,
        "leakage": leakage,
        "baseline_method": baseline_method,
        "bootstrap_replicates": REPLICATES,
        "calibration": calibration(scored.targets, scored.probabilities),
        "by_dataset": {},
        "by_subgroup": {},
        **{f"by_{name}": _results(groups) for name, groups in grouped.items()},
        "subgroups_by_dataset": _subgroups_by_dataset(grouped),
        "contrasts": {
            name: result(rows) | {"by_dataset": _results(_with_both_classes(group(rows, "dataset")))}
            for name, rows in contrasts(scored).items()
        },
        "repeat_scans": _repeats(scored, grouped.get("dataset", {})),
        "slices": None if slices is None else result(slices, detailed=True),
    }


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
