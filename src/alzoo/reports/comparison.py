"""The report of a paired comparison."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.evaluation.comparison import Pair, verdict
from alzoo.evaluation.formatting import LABELS, baseline_name, key_figures, sample_size
from alzoo.evaluation.metrics import OVERALL
from alzoo.reports.document import Facts, Plot, Section, Table, write_report
from alzoo.reports.figures import roc_curves, roc_figure
from alzoo.reports.overview import methods_section
from alzoo.reports.result_tables import cell, flat, metrics_table, size_cells
from alzoo.reports.sections import contrast_rows

DIFFERENCE = "B \N{MINUS SIGN} A"


def write_comparison_report(comparison: dict[str, Any], pair: Pair, out: Path, *, names: tuple[str, str]) -> Path:
    """Write the page, figure and tables for the result of ``compare_pair``; ``names`` say what A and B are."""
    facts = {
        "A": names[0],
        "B": names[1],
        "Data": f"{sample_size(comparison)} that both scored, matched on {' and '.join(comparison['matched_on'])}."
        f" Left out: {comparison['n_only_a']:,} scored only by A and {comparison['n_only_b']:,} only by B.",
        DIFFERENCE: f"{key_figures(comparison['difference'], signed=True)}. {verdict(comparison)}",
    }
    baseline = baseline_name(comparison)
    columns = {
        "A": comparison["a"],
        "B": comparison["b"],
        DIFFERENCE: comparison["difference"],
        baseline: comparison["baseline"],
    }
    caption = "Results on the shared scans, with 95% intervals. For the Brier score and log loss, lower is better."
    outcomes = comparison["outcomes"]
    agreement = pd.DataFrame(
        {
            "Scans": ["A right", "A wrong"],
            "B right": [outcomes["both_right"], outcomes["only_b_right"]],
            "B wrong": [outcomes["only_a_right"], outcomes["both_wrong"]],
        }
    )
    performance = [
        metrics_table("comparison", caption, columns, OVERALL, signed=[DIFFERENCE]),
        _roc(pair),
        Table("outcomes", "Scans by which model classifies them rightly.", agreement),
    ]
    groups = [
        _groups_table("by_dataset", "Dataset", comparison["by_dataset"], baseline),
        _groups_table("by_subgroup", "Subgroup", comparison["by_subgroup"], baseline),
        _groups_table("contrasts", "Contrast", contrast_rows(comparison), baseline),
    ]
    content = [
        Section("Summary", [Facts(facts)]),
        Section("Performance", performance),
        Section("Groups", groups),
        methods_section(comparison),
    ]
    return write_report(
        out, "Paired comparison", content, warnings=comparison["warnings"], caveats=comparison["caveats"]
    )


def _roc(pair: Pair) -> Plot | None:
    if len(pair.a.classes) != 2 or len(set(pair.a.targets)) != 2:
        return None
    first, second = (
        roc_curves(rows.targets, rows.probabilities, rows.classes, name=name)
        for name, rows in (("A", pair.a), ("B", pair.b))
    )
    return Plot("roc", "ROC curves on the shared scans.", roc_figure(first | second))


def _groups_table(name: str, heading: str, results: Mapping[str, Any], baseline: str) -> Table | None:
    if not results:
        return None
    metric = "auc" if all(result["a"]["auc"] for result in results.values()) else "accuracy"
    shown = [
        {heading: label}
        | size_cells(result)
        | {"A": cell(metric, result["a"]), "B": cell(metric, result["b"])}
        | {DIFFERENCE: cell(metric, result["difference"], signed=True)}
        | ({baseline: cell(metric, result["baseline"])} if result["baseline"] else {})
        for label, result in results.items()
    ]
    data = [{"group": label} | flat(result) for label, result in results.items()]
    return Table(name, f"{LABELS[metric]} by {heading.lower()}.", pd.DataFrame(shown), pd.DataFrame(data))
