"""Tables of results: rounded with intervals for the page, and unrounded for the TSV."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from alzoo.evaluation.formatting import LABELS, format_estimate
from alzoo.evaluation.groups import STANDARD
from alzoo.reports.document import Table

Result = Mapping[str, Any]
HEADINGS = {"age_band": "Age in years", "years_to_conversion": "Years to conversion"}
NESTED = ("baseline", "gain_over_baseline", "combined", "combined_gain_over_baseline", "a", "b", "difference")
UNDEFINED = "\N{EN DASH}"


def heading_of(grouping: str) -> str:
    return HEADINGS.get(grouping, grouping.capitalize() if grouping in STANDARD else grouping)


def cell(name: str, result: Result | None, *, signed: bool = False) -> str:
    """The metric ``name`` of a result with its interval, or a dash."""
    if not result or not result.get(name):
        return UNDEFINED
    return format_estimate(name, result[name], signed=signed).replace("-", "\N{MINUS SIGN}")


def flat(result: Result | None, prefix: str = "") -> dict[str, Any]:
    """A result's counts and estimates as columns: ``auc``, ``auc_low``, ``auc_high``, ``baseline_auc``..."""
    columns: dict[str, Any] = {}
    for key, value in (result or {}).items():
        if key in LABELS:
            ends = {"": "value", "_low": "low", "_high": "high"}
            columns |= {f"{prefix}{key}{suffix}": value and value[end] for suffix, end in ends.items()}
        elif key in NESTED and isinstance(value, Mapping):
            columns |= flat(value, f"{key}_")
        elif isinstance(value, int | float):
            columns[prefix + key] = value
    return columns


def size_cells(result: Result) -> dict[str, str]:
    return {"Scans": f"{result['n_scans']:,}", "Participants": f"{result['n_participants']:,}"}


def metrics_table(
    name: str, caption: str, columns: Mapping[str, Result | None], metrics: Sequence[str], *, signed: Sequence[str] = ()
) -> Table:
    """A row for each metric and a column for each result that is not None. Those in ``signed`` are differences."""
    results = {title: result for title, result in columns.items() if result}
    shown = [
        {"Metric": LABELS[metric]} | {title: cell(metric, r, signed=title in signed) for title, r in results.items()}
        for metric in metrics
    ]
    data = [
        {"metric": metric, "result": title, **result[metric]}
        for metric in metrics
        for title, result in results.items()
        if result.get(metric)
    ]
    return Table(name, caption, pd.DataFrame(shown), pd.DataFrame(data))


def groups_table(
    name: str,
    caption: str,
    heading: str,
    results: Mapping[str, Result],
    *,
    metrics: Sequence[str] = (),
) -> Table | None:
    """A row for each group, or None if there is none.

    Args:
        name: The stem of the file.
        caption: What the table shows.
        heading: What the groups are.
        results: Each group's result.
        metrics: The columns. By default accuracy where every group is of one class, and otherwise AUC and more.
    """
    if not results:
        return None
    mixed = any(result.get("auc") for result in results.values())
    default = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity") if mixed else ("accuracy",)
    shown = []
    for label, result in results.items():
        row = {heading: label} | size_cells(result)
        if not mixed and "mean_score" in result:
            row["Mean score"] = f"{result['mean_score']:.2f}"
        row |= {LABELS[metric]: cell(metric, result) for metric in metrics or default}
        if result.get("baseline"):
            metric, word = ("auc", "AUC") if mixed else ("accuracy", "accuracy")
            row[f"Baseline {word}"] = cell(metric, result["baseline"])
            row[f"Gain in {word}"] = cell(metric, result["gain_over_baseline"], signed=True)
        shown.append(row)
    data = [{"group": label} | flat(result) for label, result in results.items()]
    return Table(name, caption, pd.DataFrame(shown), pd.DataFrame(data))
