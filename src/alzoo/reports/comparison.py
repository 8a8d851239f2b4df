"""The report of a paired comparison."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.evaluation.comparison import conclusions, rows_used, verdict
from alzoo.evaluation.formatting import LABELS, baseline_name
from alzoo.evaluation.metrics import OVERALL
from alzoo.evaluation.pairing import Paired
from alzoo.reports.document import Block, Facts, Plot, Section, Table, write_report
from alzoo.reports.figures import roc_curves, roc_figure
from alzoo.reports.overview import decision_rule, leakage_in_words, methods_section, split_in_words
from alzoo.reports.result_tables import cell, flat, heading_of, metrics_table, size_cells
from alzoo.reports.sections import contrast_rows

Comparison = Mapping[str, Any]
MINUS = "\N{MINUS SIGN}"


def write_comparison_report(comparison: Comparison, paired: Paired, out: Path) -> Path:
    """Write the page, figure and tables for the result of ``compare_models``."""
    summary: list[Block] = [verdict(comparison), Facts(conclusions(comparison)), f"Compared on {rows_used(comparison)}"]
    caption = "Results on the shared scans, with 95% intervals. For the Brier score and log loss, lower is better."
    columns = comparison["models"] | {baseline_name(comparison): comparison["baseline"]}
    performance = [
        metrics_table("comparison", caption, columns, OVERALL),
        _differences(comparison),
        _against_baseline(comparison),
        _roc(paired),
        _outcomes(comparison),
    ]
    groups = [
        _groups_table(key, heading_of(key.removeprefix("by_")), results)
        for key, results in comparison.items()
        if key.startswith("by_") and len(results) > 1
    ]
    origins = {
        name: (f"{scored.record.bundle}. " if scored.record else "")
        + f"Split: {split_in_words(scored.record)} Leakage: {leakage_in_words(comparison['leakage'][name])}"
        for name, scored in paired.models.items()
    }
    rules = {name: decision_rule(scored) for name, scored in paired.models.items()}
    rule = "; ".join(
        set(rules.values()) if len(set(rules.values())) == 1 else (f"in {n}, {r}" for n, r in rules.items())
    )
    content = [
        Section("Summary", summary),
        Section("Performance", performance),
        Section("Groups", [*groups, _groups_table("contrasts", "Contrast", contrast_rows(comparison))]),
        Section("Models", [Facts(origins)]),
        methods_section(comparison, rule),
    ]
    return write_report(
        out, "Paired comparison", content, warnings=comparison["warnings"], caveats=comparison["caveats"]
    )


def _differences(comparison: Comparison) -> Table:
    differences = comparison["differences"]
    metrics = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "brier")
    shown = [
        {"Difference": f"{found['b']} {MINUS} {found['a']}"} | {LABELS[m]: cell(m, found, signed=True) for m in metrics}
        for found in differences
    ]
    data = [{"a": found["a"], "b": found["b"]} | flat(found) for found in differences]
    caption = "Paired differences with 95% intervals"
    if len(differences) > 1:
        caption += f", widened so that all {len(differences)} in a column hold together (Bonferroni)"
    return Table("differences", f"{caption}.", pd.DataFrame(shown), pd.DataFrame(data))


def _against_baseline(comparison: Comparison) -> Table | None:
    if not comparison["baseline"] or not comparison["baseline"]["auc"]:
        return None
    headings = {
        "gain_over_baseline": "Gain",
        "combined": "Both combined",
        "combined_gain_over_baseline": "Gain, combined",
    }
    shown, data = [], []
    for name in comparison["models"]:
        results = {key: comparison[key].get(name) for key in headings}
        shown.append({"Model": name} | {headings[k]: cell("auc", r, signed="gain" in k) for k, r in results.items()})
        data.append({"model": name} | flat(results))
    caption = (
        "Each model's gain in AUC over the baseline, and its AUC and gain together with the baseline's predictors."
    )
    return Table("baseline", caption, pd.DataFrame(shown), pd.DataFrame(data))


def _roc(paired: Paired) -> Plot | None:
    if len(paired.shared.classes) != 2 or len(set(paired.shared.targets)) != 2:
        return None
    curves: dict[str, Any] = {}
    for name, rows in paired.models.items():
        curves |= roc_curves(rows.targets, rows.probabilities, rows.classes, name=name)
    return Plot("roc", "ROC curves on the shared scans.", roc_figure(curves))


def _outcomes(comparison: Comparison) -> Table | None:
    if "outcomes" not in comparison:
        return None
    (a, b), outcomes = comparison["models"], comparison["outcomes"]
    agreement = {
        "Scans": [f"{a} right", f"{a} wrong"],
        f"{b} right": [outcomes["both_right"], outcomes["only_b_right"]],
        f"{b} wrong": [outcomes["only_a_right"], outcomes["both_wrong"]],
    }
    return Table("outcomes", "Scans by which model classifies them rightly.", pd.DataFrame(agreement))


def _groups_table(name: str, heading: str, results: Mapping[str, Any]) -> Table | None:
    """A row for each group and pair of models."""
    if not results:
        return None
    mixed = any(result["differences"][0]["auc"] for result in results.values())
    metrics = {"auc": "AUC", "accuracy": "accuracy"} if mixed else {"accuracy": "accuracy"}
    first = next(iter(metrics))
    shown, data = [], []
    for label, result in results.items():
        for difference in result["differences"]:
            a, b = difference["a"], difference["b"]
            pair = {"a": result["models"][a], "b": result["models"][b], "difference": difference}
            row = {heading: label, "A": a, "B": b} | size_cells(result)
            row |= {f"{side.upper()}: {metrics[first]}": cell(first, pair[side]) for side in "ab"}
            row |= {f"B {MINUS} A: {word}": cell(metric, difference, signed=True) for metric, word in metrics.items()}
            shown.append(row)
            data.append({"group": label, "a": a, "b": b} | flat(result | pair))
    caption = f"Results by {heading.lower()}."
    return Table(name, caption, pd.DataFrame(shown), pd.DataFrame(data), text_columns=3)
