"""The page of a reproduction. It opens with what was run, what was not, and how the protocols differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from alzoo.bundle.configs import read_config
from alzoo.evaluation.formatting import key_figures, sample_size
from alzoo.reports.document import Facts, Section, Table, write_report
from alzoo.reports.result_tables import cell, flat, size_cells
from alzoo.reproduction.comparison_tables import BASELINE
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.results import Run

NOT_A_REPRODUCTION = (
    "Published values are quoted from the paper. They come from other scans and another protocol, so agreement with"
    " them does not show that the paper's accuracy was reproduced."
)


@dataclass
class Findings:
    """What a paper's experiments give to the page.

    Attributes:
        title: The paper, in short.
        main: The run that heads the page.
        trained_on: Which scans and classes that run learnt from.
        differences: How the protocols differ, by topic.
        missing: Why each part of the paper was not run.
    """

    title: str
    main: Run
    trained_on: str
    differences: dict[str, str]
    missing: dict[str, str] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)


def write_findings(findings: Findings, experiments: Experiments) -> Path:
    main, runs = findings.main, list(experiments.runs.values())
    metrics = main.metrics
    facts = {
        "Paper": " ".join(read_config(experiments.bundle, "metadata").get("references", [findings.title])),
        "Trained on": findings.trained_on,
        "Split": _split(main),
        "Settings": _changed_settings(experiments),
        "Test result": f"{key_figures(metrics)}, on {sample_size(metrics)}.",
        BASELINE: f"{key_figures(metrics['baseline'])}. " if metrics["baseline"] else "",
        "Intervals": "In brackets, unless a caption says otherwise: 95%, from a bootstrap over participants.",
    }
    facts[BASELINE] += metrics["baseline_method"]["description"]
    sections = [
        Section("Summary", [Facts(facts)]),
        Section("Not run on this cohort", [Facts(findings.missing) if findings.missing else None]),
        Section("How the protocols differ", [Facts(findings.differences)]),
        *findings.sections,
        Section("Runs", [_runs_table(runs), _faults(runs)]),
    ]
    title = f"The experiments of {findings.title} on this cohort"
    tests = [scores.metrics for scores in experiments.scores if scores.metrics]
    warnings = [*metrics["warnings"], *(f"Independent tests: {text}" for test in tests for text in test["warnings"])]
    caveats = [*dict.fromkeys(text for test in (metrics, *tests) for text in test["caveats"]), NOT_A_REPRODUCTION]
    return write_report(experiments.workspace.out, title, sections, warnings=warnings, caveats=caveats)


def _changed_settings(experiments: Experiments) -> str:
    own, used = read_config(experiments.bundle, "train"), experiments.config()
    changes = [f"{name} {used[name]} instead of {own[name]}" for name in own["settings"] if used[name] != own[name]]
    changes += [f"the recipe {Path(recipe).name}" for recipe in experiments.recipes]
    return f"The bundle's, except: {'; '.join(changes)}." if changes else "The bundle's own."


def class_counts(run: Run) -> str:
    people = run.splits.groupby("target")["participant_id"].nunique()
    counts = ", ".join(f"{people.get(name, 0):,} {name}" for name in run.record.classes)
    return f"{counts} participants by the column {run.record.label}, counting those held out"


def _split(run: Run) -> str:
    record = run.record
    how = "One split" if record.folds == 1 else f"{record.folds}-fold cross-validation"
    leaked = f"{record.n_leaked_participants:,} of {record.n_test_participants:,} test participants were trained on"
    return f"{how} by {record.split}, with seed {record.seed}; {leaked}."


def _runs_table(runs: Sequence[Run]) -> Table:
    shown = [
        {"Folder": f"runs/{run.folder.name}", "Classes": ", ".join(run.record.classes), "Epochs": len(run.history)}
        | size_cells(run.metrics)
        | {"AUC": cell("auc", run.metrics), f"{BASELINE}: AUC": cell("auc", run.metrics["baseline"])}
        for run in runs
    ]
    data = [{"run": run.folder.name} | flat(run.metrics) for run in runs]
    caption = "Each training, on its test scans. Every folder is a complete run with a report of its own."
    return Table("runs", caption, pd.DataFrame(shown), pd.DataFrame(data), text_columns=2)


def _faults(runs: Sequence[Run]) -> Facts | None:
    faults = {run.folder.name: " ".join(run.metrics["warnings"]) for run in runs if run.metrics["warnings"]}
    return Facts(faults) if faults else None
