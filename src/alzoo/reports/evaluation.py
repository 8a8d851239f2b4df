"""The report of a run, or of any table of predictions."""

from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.evaluation import evaluate_predictions
from alzoo.evaluation.baseline import with_baseline
from alzoo.evaluation.columns import DEFAULT_BASELINE, Names
from alzoo.evaluation.groups import STANDARD
from alzoo.evaluation.predictions import as_text
from alzoo.evaluation.scored import Scored
from alzoo.files import write_json
from alzoo.record import TrainingRecord
from alzoo.reports import overview, sections
from alzoo.reports.document import write_report

HEADINGS = {"sex": "Sex", "age_band": "Age in years", "site": "Site"}


def write_evaluation(
    predictions: pd.DataFrame,
    out: Path,
    *,
    record: TrainingRecord | None = None,
    splits: pd.DataFrame | None = None,
    history: pd.DataFrame | None = None,
    slice_predictions: pd.DataFrame | None = None,
    baseline: Names = DEFAULT_BASELINE,
    by: Names = (),
) -> dict[str, Any]:
    """Write ``metrics.json``, ``report.html``, ``figures/`` and ``tables/`` into ``out``, and return the metrics.

    ``history`` is a run's ``history.tsv``, for the training curves; ``evaluate_predictions`` describes the other
    tables. An earlier report in ``out`` is replaced.
    """
    metrics = evaluate_predictions(
        predictions, record=record, splits=splits, slice_predictions=slice_predictions, baseline=baseline, by=by
    )
    write_json(out / "metrics.json", metrics)

    splits, history = (None if table is None else as_text(table) for table in (splits, history))
    scored, _ = with_baseline(Scored.of(predictions, record), splits, baseline)
    named = [key.removeprefix("by_") for key in metrics if key.startswith("by_")]
    content = [
        overview.summary_section(metrics, record),
        sections.performance_section(metrics, scored),
        sections.subgroup_section(metrics, scored),
        sections.repeats_section(metrics),
        sections.training_section(metrics, history),
        sections.groups_section(metrics, HEADINGS | {name: name for name in named if name not in STANDARD}),
        overview.data_section(scored, record, splits),
        overview.methods_section(metrics),
    ]
    title = f"Evaluation of {record.bundle}" if record else "Evaluation of predictions"
    write_report(out, title, content, warnings=metrics["warnings"], caveats=metrics["caveats"])
    return metrics
