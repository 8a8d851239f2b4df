"""The sections of an evaluation report that show results. Each takes the content of ``metrics.json``."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from alzoo.evaluation.formatting import LABELS, baseline_name
from alzoo.evaluation.groups import group
from alzoo.evaluation.metrics import OVERALL, PER_CLASS
from alzoo.evaluation.scored import Scored
from alzoo.reports import figures
from alzoo.reports.document import Block, Plot, Section, Table
from alzoo.reports.result_tables import cell, flat, groups_table, heading_of, metrics_table, size_cells
from alzoo.tables import as_text

Metrics = Mapping[str, Any]
MAX_VIOLINS = 10
VIOLIN_KEY = "White circles are means, the dotted line is the threshold, and n counts scans."


def performance_section(metrics: Metrics, scored: Scored) -> Section:
    binary, baseline = len(scored.classes) == 2, baseline_name(metrics)
    columns = {
        "By scan" if metrics["slices"] else "Model": metrics,
        "By slice": metrics["slices"],
        baseline: metrics["baseline"],
        "Gain": metrics["gain_over_baseline"],
        "Both combined": metrics["combined"],
        "Gain, combined": metrics["combined_gain_over_baseline"],
    }
    names = OVERALL if binary else ("auc", "auc_micro", *OVERALL[1:])
    averages = "AUC, sensitivity, specificity, precision and F1 are macro averages"
    about = f"{scored.classes[1]} is the positive class" if binary else averages
    caption = f"Results with 95% intervals. {about}. For the Brier score and log loss, lower is better."
    if metrics["baseline"]:
        caption += " The gains are the model's result by scan, and the combined result, minus the baseline's."

    curves = figures.roc_curves(scored.targets, scored.probabilities, scored.classes)
    if binary and scored.baseline is not None:
        curves |= figures.roc_curves(scored.targets, scored.baseline.ranking, scored.classes, name=baseline)
    event = f"the probability of {scored.classes[1]}" if binary else "the predicted class's probability"
    figure_caption = (
        f"(a) ROC curves{'' if binary else ' of each class against the rest'}. (b) Scans by true and predicted class,"
        f" shaded by their share of the row. (c) Calibration of {event} in ten bins, with larger dots for more scans;"
        " a calibrated model lies on the dotted line."
    )
    return Section(
        "Performance",
        [
            metrics_table("metrics", caption, columns, names, signed=["Gain", "Gain, combined"]),
            Plot("performance", figure_caption, figures.performance_figure(curves, metrics)),
            groups_table("classes", "Each class against the rest.", "Class", metrics["per_class"], metrics=PER_CLASS),
            _by(metrics, "dataset") if len(metrics["by_dataset"]) > 1 else None,
        ],
    )


def subgroup_section(metrics: Metrics, scored: Scored) -> Section:
    """The seven subgroups, years to conversion, and the two contrasts; or the scores of two classes without them."""
    blocks: list[Block] = []
    if not metrics["by_subgroup"]:
        blocks.append(violins(scored, "target", "True class"))
    for name in ("subgroup", "years_to_conversion"):
        if metrics.get(f"by_{name}"):
            blocks += [violins(scored, name, heading_of(name)), _by(metrics, name)]
    if len(datasets := metrics["subgroups_by_dataset"]) > 1:
        shown = [
            {"Subgroup": name} | {dataset: cell("accuracy", of.get(name)) for dataset, of in datasets.items()}
            for name in metrics["by_subgroup"]
        ]
        data = [{"column": dataset, "group": name} | flat(of[name]) for dataset, of in datasets.items() for name in of]
        caption = "Accuracy in each subgroup of each dataset."
        blocks.append(Table("subgroups_by_dataset", caption, pd.DataFrame(shown), pd.DataFrame(data)))
    caption = "Established dementia against stable controls, and progressive against stable MCI."
    blocks.append(groups_table("contrasts", caption, "Contrast", contrast_rows(metrics)))
    return Section("Subgroups" if metrics["by_subgroup"] else "Scores", blocks)


def contrast_rows(metrics: Metrics) -> dict[str, Any]:
    """Each contrast over all datasets, then within each if there are several."""
    rows = {}
    for name, result in metrics["contrasts"].items():
        label = name.replace("_vs_", " v ")
        rows[label] = result
        if len(metrics["by_dataset"]) > 1:
            rows |= {f"{label}, {dataset}": within for dataset, within in result.get("by_dataset", {}).items()}
    return rows


def groups_section(metrics: Metrics) -> Section:
    names = [key.removeprefix("by_") for key in metrics if key.startswith("by_")]
    shown_elsewhere = ("dataset", "subgroup", "years_to_conversion", "fold")
    return Section("Other groups", [_by(metrics, name) for name in names if name not in shown_elsewhere])


def repeats_section(metrics: Metrics) -> Section:
    overall = metrics["repeat_scans"]
    if overall is None:
        return Section("Repeat scans", [])
    results = {"All repeat scans": overall, "Within one visit": overall["same_visit"]}
    if len(metrics["by_dataset"]) > 1:
        results |= {f"Within {name}": result for name, result in overall["by_dataset"].items()}
    results = {label: result for label, result in results.items() if result}
    names = ("same_prediction", "icc") if len(metrics["classes"]) == 2 else ("same_prediction",)
    shown = [{"Series": label} | size_cells(r) | {LABELS[n]: cell(n, r) for n in names} for label, r in results.items()]
    data = [{"series": label} | flat(result) for label, result in results.items()]
    counts = [
        {"Series": label, "Class": name} | {key.replace("_", " ").capitalize(): n for key, n in outcomes.items()}
        for label, result in results.items()
        for name, outcomes in result["consistency"].items()
    ]
    caption = "The share of series whose scans all get the same prediction"
    caption += ", and the one-way intraclass correlation of the score's logit." if "icc" in names else "."
    return Section(
        "Repeat scans",
        [
            "A series is a participant's two or more scans with one true class. Between visits the brain changes, so"
            " only the agreement within one visit measures test-retest reliability.",
            Table("repeat_scans", caption, pd.DataFrame(shown), pd.DataFrame(data)),
            Table(
                "consistency",
                "Series by how many of their scans are classified rightly.",
                pd.DataFrame(counts),
                text_columns=2,
            ),
        ],
    )


def training_section(metrics: Metrics, history: pd.DataFrame | None) -> Section:
    """Results by fold, and the curves of ``history`` if any fold has more than one epoch."""
    blocks: list[Block] = []
    if len(metrics.get("by_fold", ())) > 1:
        blocks.append(_by(metrics, "fold"))
    if history is not None and history["fold"].duplicated().any():
        folds = {f"Fold {fold}": rows for fold, rows in as_text(history).groupby("fold", sort=False)}
        caption = "Training (dashed) and, where there are validation rows, validation (solid) after each epoch."
        blocks.append(Plot("training", caption, figures.history_figure(folds)))
    return Section("Training", blocks)


def _by(metrics: Metrics, name: str) -> Table | None:
    return groups_table(f"by_{name}", f"Results by {name.replace('_', ' ')}.", heading_of(name), metrics[f"by_{name}"])


def violins(scored: Scored, name: str, heading: str) -> Plot | None:
    """The scores in each group of a column, or None unless there are two classes and few groups."""
    groups = group(scored, name)
    if len(scored.classes) != 2 or len(groups) > MAX_VIOLINS:
        return None
    figure = figures.violin_figure(
        {label: rows.probabilities[:, 1] for label, rows in groups.items()},
        xlabel=heading,
        ylabel=f"Probability of {scored.classes[1]}",
        threshold=scored.threshold,
        positive=[label for label, rows in groups.items() if rows.targets.all()],
    )
    caption = f"Scores by {heading.lower()}; groups whose true class is {scored.classes[1]} are orange. {VIOLIN_KEY}"
    if name == "years_to_conversion":
        only_mci = set(scored.column("subgroup")) == {"pMCI"}
        shown = (
            "Only pMCI scans are shown" if only_mci else "All scans before a conversion are shown, pNC as well as pMCI"
        )
        caption += f" {shown}."
    return Plot(f"scores_by_{name}", caption, figure)
