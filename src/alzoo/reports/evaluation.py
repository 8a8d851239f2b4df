"""The report of a run, or of any table of predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.evaluation.columns import DEFAULT_BASELINE, Names
from alzoo.evaluation.scored import Scored
from alzoo.evaluation.summary import summarise
from alzoo.files import write_json
from alzoo.record import TrainingRecord
from alzoo.reports import overview
from alzoo.reports import sections as standard
from alzoo.reports.document import Section, write_report

# What a job checks for clashes before it starts. The names of figures and tables are known only at the end.
OUTPUTS = ("metrics.json", "report.html")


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
    sections: Sequence[Section] = (),
) -> dict[str, Any]:
    """Write ``metrics.json``, ``report.html``, ``figures/`` and ``tables/`` into ``out``, and return the metrics.

    ``history`` is a run's ``history.tsv``, for the training curves, and ``sections`` are shown after the main results.
    ``evaluate_predictions`` describes the other arguments.
    """
    out = Path(out)
    metrics, scored = summarise(Scored.of(predictions, record), splits, slice_predictions, baseline, by)
    write_json(out / "metrics.json", metrics)
    content = [
        overview.summary_section(metrics, record),
        standard.performance_section(metrics, scored),
        *sections,
        standard.subgroup_section(metrics, scored),
        standard.repeats_section(metrics),
        standard.training_section(metrics, history),
        standard.groups_section(metrics),
        overview.data_section(scored, splits),
        overview.methods_section(metrics, overview.decision_rule(scored), record.methods if record else ""),
    ]
    title = f"Evaluation of {record.bundle}" if record else "Evaluation of predictions"
    write_report(out, title, content, warnings=metrics["warnings"], caveats=metrics["caveats"])
    return metrics
