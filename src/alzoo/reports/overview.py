"""What a reviewer reads first: the data, the split, leakage and the headline; and the methods, read last."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from alzoo.cohorts.identity import people
from alzoo.evaluation.formatting import baseline_name, counted, findings, sample_size
from alzoo.evaluation.scored import Scored, describe_counts
from alzoo.record import TrainingRecord
from alzoo.reports.demographics import demographics
from alzoo.reports.document import Facts, Section, Table
from alzoo.tables import as_text

ROLES = ("train", "validation", "test")
MAX_NAMED_DATASETS = 8


def summary_section(metrics: Mapping[str, Any], record: TrainingRecord | None) -> Section:
    facts = {"Data": _data(metrics), "Split": split_in_words(record), "Leakage": leakage_in_words(metrics["leakage"])}
    facts |= {heading: f"{text[0].upper()}{text[1:]}." for heading, text in findings(metrics).items()}
    if not metrics["baseline"]:
        facts[baseline_name(metrics)] = metrics["baseline_method"]["description"]
    return Section("Summary", [Facts(facts), "Brackets hold 95% intervals over participants."])


def data_section(scored: Scored, splits: pd.DataFrame | None) -> Section:
    by_class = scored[scored.targets.argsort(kind="stable")].rows
    shown = demographics(by_class, ["target"]).rename(columns={"Target": "Class"})
    caption = "The evaluated scans. A participant whose class changes between scans is counted in both."
    left_out = None
    if scored.record and scored.record.left_out:
        counts = describe_counts(scored.record.left_out)
        left_out = f"Rows of the training cohort that were outside the splits: {counts}."
    sizes = None if splits is None else _split_sizes(as_text(splits))
    return Section("Data", [Table("data", caption, shown), sizes, left_out])


def decision_rule(scored: Scored) -> str:
    if len(scored.classes) != 2:
        return "the likeliest class is predicted"
    rule = "above 0.5" if scored.threshold is None else f"at least {scored.threshold:.3f}"
    if scored.threshold is not None and len(set(scored.column("threshold"))) > 1:
        rule = f"at least the row's own threshold, which is about {scored.threshold:.3f}"
    return f"{scored.classes[1]} is predicted where its probability is {rule}"


def methods_section(metrics: Mapping[str, Any], decision: str, training: str = "") -> Section:
    """From a ``metrics.json`` or a ``comparison.json``."""
    if len(metrics["classes"]) == 2:
        definitions = "The Brier score is the mean squared error of the positive class's probability."
    else:
        definitions = (
            "AUC, sensitivity, specificity, precision and F1 take each class against the rest, and are averaged with"
            " equal weight over the classes that occur. The Brier score is summed over the classes, so it runs to 2."
        )
    facts = {
        "Training": training,
        "Metrics": f"Every scan counts once, and {decision}. The area under the ROC curve (AUC) comes from the"
        f" probabilities. {definitions} A dash marks a metric that is undefined for the group.",
        "Intervals": f"Participants are resampled with all their scans, {metrics['bootstrap_replicates']:,} times, and"
        " the 95% percentile interval is widened for small samples as Student's t is. Where fewer than ten"
        " participants stand behind a figure, or all are alike, it is widened further, as an exact binomial interval"
        " is. Differences use the same draws on both sides. Intervals describe the sampling of test participants, not"
        " the variation between trainings, and are not corrected for the number of groups.",
        baseline_name(metrics): metrics["baseline_method"]["description"],
    }
    if metrics["combined"]:
        facts["Both combined"] = (
            "A logistic regression on the baseline's predictors and the model's log odds, cross-validated over the"
            " evaluated participants and never counted below chance. Its gain over the baseline is what the scan"
            " adds."
        )
    return Section("Methods", [Facts({term: text for term, text in facts.items() if text})])


def _data(metrics: Mapping[str, Any]) -> str:
    datasets = list(metrics["by_dataset"])
    named = ", ".join(datasets) if len(datasets) <= MAX_NAMED_DATASETS else counted(len(datasets), "dataset")
    classes = ", ".join(f"{name} {result['n_scans']:,}" for name, result in metrics["per_class"].items())
    text = f"{sample_size(metrics)}{f' from {named}' if datasets else ''}. Scans by class: {classes}."
    return text + (f" Rows left out ({describe_counts(metrics['left_out'])})." if metrics["left_out"] else "")


def split_in_words(record: TrainingRecord | None) -> str:
    if record is None:
        return "Unknown, as these predictions came without a training record."
    if not record.n_scans:
        return "The authors' own, as these are published weights."
    protocol = "A single split" if record.folds == 1 else f"{record.folds}-fold cross-validation"
    text = (
        f"{protocol} by {record.split} ({counted(record.n_scans, 'scan')},"
        f" {counted(record.n_participants, 'participant')}, seed {record.seed}), labelled by the column {record.label}."
    )
    if len(record.trained_folds) < record.folds:
        text += f" Folds trained: only {', '.join(map(str, record.trained_folds))}."
    return text


def leakage_in_words(leakage: Mapping[str, int | None] | None) -> str:
    if leakage is None:
        return "Unknown, as there is no list of everyone whom the weights were trained on."
    if not any(leakage.values()):
        return "None found: no evaluated participant was in the training or validation rows of a fold that scored them."
    trained, validated = ("an unknown number" if count is None else f"{count:,}" for count in leakage.values())
    return (
        f"Of the evaluated participants, {trained} were in the training rows and {validated} in the validation rows of"
        " a fold that scored them."
    )


def _split_sizes(splits: pd.DataFrame) -> Table:
    scan = "image" if "image" in splits else "participant_id"
    splits = splits.assign(participant_id=people(splits))
    sizes = splits.groupby(["fold", "role"], sort=False).agg(
        n_participants=("participant_id", "nunique"), n_scans=(scan, "nunique" if scan == "image" else "size")
    )
    cells = {key: f"{people:,} ({scans:,})" for key, people, scans in sizes.itertuples()}
    shown = [
        {"Fold": fold} | {role.capitalize(): cells.get((fold, role), "0") for role in ROLES}
        for fold in splits["fold"].unique()
    ]
    return Table("splits", "Participants (scans) in each role.", pd.DataFrame(shown), sizes.reset_index())
