"""Yee et al. 2021: cross-validate on ADNI's stable groups, then test the folds' ensemble on everyone else."""

import re

import pandas as pd

from alzoo.cohorts.subgroups import TRAINING_SUBGROUPS
from alzoo.errors import AlzooError
from alzoo.evaluation.scored import text_column
from alzoo.reports.document import Block, Section
from alzoo.reproduction import yee_results
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.maps import map_blocks
from alzoo.reproduction.report import Findings, class_counts
from alzoo.reproduction.results import Run

# The paper's OASIS is OASIS-3. OASIS-1 and OASIS-2 keep their own names, and have no published values.
SPELLINGS = {"ADNI": r"adni[\W_]*(\d|go)?", "AIBL": "aibl", "OASIS": r"oasis[\W_]*3?", "MIRIAD": "miriad"}
UNNAMED = "Unnamed"
DIFFERENCES = {
    "Data": "The paper cross-validates on 753 ADNI participants and tests on 7,902 other images of ADNI, AIBL, OASIS"
    " and MIRIAD. OASIS here and there is OASIS-3. People whose diagnosis goes back a stage, for whom the paper has no"
    " rule, are left out here.",
    "Alignment": "The paper finds the head's pose with FreeSurfer and FSL FLIRT; alzoo uses its own rigid alignment.",
    "Training": "The paper gives neither the batch size nor the slope of its leaky ReLU; those are our choices.",
    "Cross-validation": "The paper averages the results of its five test partitions. Here their scans are pooled.",
}


def reproduce(experiments: Experiments) -> Findings:
    cohort = experiments.cohort.assign(dataset=[paper_name(n) for n in text_column(experiments.cohort, "dataset")])
    source = _training_dataset(experiments, cohort)
    trains = _stable(cohort) & (cohort["dataset"] == source if source else True)
    run = experiments.train("cross_validation", cohort[trains])
    rest = strangers(cohort[~trains], run, experiments.digests(cohort.loc[~trains, "image"].tolist()))
    scores = experiments.score("independent", run, rest, held_out=True) if len(rest) else None
    tests = scores.metrics if scores else None
    tested = run.scored(scores.predictions) if scores and tests else None

    trained_on = f"{source or 'Every dataset'}; {class_counts(run)}."
    if source != "ADNI":
        trained_on += " The paper trains on ADNI, of which this cohort has too few stable participants or none."
    findings = Findings("Yee et al. (2021)", run, trained_on, dict(DIFFERENCES), yee_results.missing_parts(tests))
    if known := len(cohort[~trains]) - len(rest):
        findings.differences["Known people"] = (
            f"Left out of the independent tests: {known:,} scans of people who are in the cross-validation,"
            " by their id or by an identical image."
        )
    used = pd.concat([run.tested.rows, *([tested.rows] if tested else [])], ignore_index=True)
    findings.sections = [
        yee_results.demographics(used),
        yee_results.cross_validation(run.metrics),
        yee_results.independent(tests),
        yee_results.score_plots(run.metrics, tests, tested),
        yee_results.consistency(tests),
        Section("Saliency and activation maps (the paper's Figures 4 and 5)", _maps(experiments, run)),
    ]
    return findings


def paper_name(dataset: str) -> str:
    matches = (name for name, pattern in SPELLINGS.items() if re.fullmatch(pattern, dataset, re.IGNORECASE))
    return next(matches, dataset or UNNAMED)


def strangers(rows: pd.DataFrame, run: Run, digests: list[str]) -> pd.DataFrame:
    """The rows of people who have no part in the run, under their own id or as a copy of an image under another."""
    copied = rows["participant_id"][pd.Index(digests).isin(run.splits["digest"])]
    return rows[~rows["participant_id"].isin([*run.splits["participant_id"], *copied])]


def _stable(cohort: pd.DataFrame) -> pd.Series:
    """The stable subgroups; in a dataset that has no subgroups, those diagnosed as NC or DAT."""
    subgroups, diagnoses = (pd.Series(text_column(cohort, n), index=cohort.index) for n in ("subgroup", "diagnosis"))
    has_subgroups = (subgroups != "").groupby(cohort["dataset"]).transform("any")
    return subgroups.isin(TRAINING_SUBGROUPS).where(has_subgroups, diagnoses.isin(["NC", "DAT"]))


def _training_dataset(experiments: Experiments, cohort: pd.DataFrame) -> str | None:
    """ADNI, or else the largest dataset that can be split. None if no dataset is enough by itself."""
    datasets = dict(list(cohort[_stable(cohort)].groupby("dataset")))
    ranked = sorted(datasets, key=lambda name: (name != "ADNI", -datasets[name]["participant_id"].nunique()))
    if not ranked:
        raise AlzooError(
            f"{experiments.source}: no scan has the subgroup sNC or sDAT, or the diagnosis NC or DAT, which the paper"
            " trains on. Add one of those columns, or learn another with `alzoo train --label COLUMN`."
        )
    return next((name for name in ranked if len(experiments.trainable_classes(datasets[name])) == 2), None)


def _maps(experiments: Experiments, run: Run) -> list[Block]:
    return [
        "The paper finds saliency mostly in the hippocampus, and activation in the thalamus, hippocampus and"
        " ventricles.",
        *map_blocks(experiments, run, run.record.classes, ["saliency", "grad_cam"]),
    ]
