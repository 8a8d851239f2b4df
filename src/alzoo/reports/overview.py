"""What a reviewer reads first: the data, the split, leakage and the headline; and the methods, read last."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from alzoo.evaluation.formatting import baseline_name, counted, key_figures, sample_size
from alzoo.evaluation.scored import Scored, describe_counts, number_column
from alzoo.record import TrainingRecord
from alzoo.reports.document import Facts, Section, Table

ROLES = ("train", "validation", "test")
MAX_NAMED_DATASETS = 8


def summary_section(metrics: Mapping[str, Any], record: TrainingRecord | None) -> Section:
    facts = {
        "Data": _data(metrics),
        "Split": _split(record),
        "Leakage": _leakage(metrics),
        "Result (95% interval)": f"{_capital(key_figures(metrics))}.",
    }
    if metrics["slices"]:
        facts["By slice"] = f"{_capital(key_figures(metrics['slices']))}, on {sample_size(metrics['slices'], 'slice')}."
    facts[baseline_name(metrics)] = (
        f"{_capital(key_figures(metrics['baseline']))}."
        if metrics["baseline"]
        else metrics["baseline_method"]["description"]
    )
    return Section("Summary", [Facts(facts)])


def data_section(scored: Scored, record: TrainingRecord | None, splits: pd.DataFrame | None) -> Section:
    left_out = None
    if record and record.left_out:
        left_out = f"Rows of the training cohort that were outside the splits: {describe_counts(record.left_out)}."
    return Section("Data", [_demographics(scored), None if splits is None else _split_sizes(splits), left_out])


def methods_section(metrics: Mapping[str, Any]) -> Section:
    classes = metrics["classes"]
    if len(classes) == 2:
        decision = (
            f"{classes[1]} is the positive class, predicted where its probability is above 0.5. The Brier score is the"
            " mean squared error of that probability."
        )
    else:
        decision = (
            "The predicted class is the likeliest. AUC, sensitivity, specificity, precision and F1 take each class"
            " against the rest, and are averaged with equal weight over the classes that occur. The Brier score is"
            " summed over the classes, so it runs from 0 to 2."
        )
    facts = {
        "Metrics": f"Every scan counts once. {decision} AUC comes from the probabilities. A dash marks a metric that"
        " is undefined for the group.",
        "Intervals": f"Participants are resampled with all their scans, {metrics['bootstrap_replicates']:,} times, and"
        " the 95% percentile interval is widened for small samples as Student's t is. A proportion of exactly 0 or 1"
        " gets the exact binomial interval for its number of participants. Differences use the same draws on both"
        " sides. Intervals describe the sampling of test participants, not the variation between trainings, and are"
        " not corrected for multiple comparisons.",
        baseline_name(metrics): metrics["baseline_method"]["description"],
    }
    return Section("Methods", [Facts(facts)])


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]


def _data(metrics: Mapping[str, Any]) -> str:
    datasets = list(metrics["by_dataset"])
    named = ", ".join(datasets) if len(datasets) <= MAX_NAMED_DATASETS else counted(len(datasets), "dataset")
    classes = ", ".join(f"{name} {result['n_scans']:,}" for name, result in metrics["per_class"].items())
    text = f"{sample_size(metrics)}{f' from {named}' if datasets else ''}. Scans by class: {classes}."
    return text + (f" Rows left out ({describe_counts(metrics['left_out'])})." if metrics["left_out"] else "")


def _split(record: TrainingRecord | None) -> str:
    if record is None:
        return "Not known: these predictions came without a training record."
    protocol = "A single split" if record.folds == 1 else f"{record.folds}-fold cross-validation"
    text = (
        f"{protocol} by {record.split} ({counted(record.n_scans, 'scan')},"
        f" {counted(record.n_participants, 'participant')}, seed {record.seed}), labelled by the column {record.label}."
    )
    if len(record.trained_folds) < record.folds:
        text += f" Folds trained: only {', '.join(map(str, record.trained_folds))}."
    return text


def _leakage(metrics: Mapping[str, Any]) -> str:
    if metrics["leakage"] is None:
        return "Not checked here: without the splits, nothing says whom the model was trained on."
    trained, validated = (metrics["leakage"][f"n_participants_in_{role}"] for role in ROLES[:2])
    if not trained and not validated:
        return "None found: no evaluated participant was in the training or validation rows of a fold that scored them."
    return (
        f"Of {counted(metrics['n_participants'], 'evaluated participant')}, {trained:,} were in the training rows and"
        f" {validated:,} in the validation rows of a fold that scored them."
    )


def _demographics(scored: Scored) -> Table:
    rows = []
    for k in np.unique(scored.targets):
        members = scored[scored.targets == k]
        ages = number_column(members.rows, "age")
        ages = ages[~np.isnan(ages)]
        sexes = [len(set(members.participants[members.column("sex") == sex])) for sex in "FM"]
        spread = f" (SD {ages.std(ddof=1):.1f})" if len(ages) > 1 else ""
        rows.append(
            {
                "Class": scored.classes[k],
                "Scans": len(members),
                "Participants": members.n_participants,
                "Female / male": f"{sexes[0]} / {sexes[1]}" if any(sexes) else "",
                "Mean age at scan": f"{ages.mean():.1f}{spread}" if len(ages) else "",
            }
        )
    shown = pd.DataFrame(rows)
    caption = "The evaluated scans. A participant whose class changes between scans is counted in both."
    return Table("data", caption, shown.loc[:, (shown != "").any()])


def _split_sizes(splits: pd.DataFrame) -> Table:
    scan = "image" if "image" in splits else "participant_id"
    sizes = splits.groupby(["fold", "role"], sort=False).agg(
        n_participants=("participant_id", "nunique"), n_scans=(scan, "nunique" if scan == "image" else "size")
    )
    cells = {key: f"{people:,} ({scans:,})" for key, people, scans in sizes.itertuples()}
    shown = [
        {"Fold": fold} | {role.capitalize(): cells.get((fold, role), "0") for role in ROLES}
        for fold in splits["fold"].unique()
    ]
    return Table("splits", "Participants (scans) in each role.", pd.DataFrame(shown), sizes.reset_index())
