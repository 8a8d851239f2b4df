"""Solano-Rojas and Villalón-Fonseca 2021: five classes, six classes, and the paper's 16 evaluations."""

import pandas as pd

from alzoo.data.splits import TRAIN
from alzoo.data.study import without_results
from alzoo.evaluation.metrics import PER_CLASS
from alzoo.reports.document import Plot, Section, Table
from alzoo.reports.figures import confusion_figure, performance_figure, roc_curves
from alzoo.reports.result_tables import UNDEFINED, groups_table, metrics_table
from alzoo.reproduction.comparison_tables import BASELINE, HERE, NO_DATA, PUBLISHED
from alzoo.reproduction.experiments import Experiments
from alzoo.reproduction.maps import map_blocks
from alzoo.reproduction.published import published_table
from alzoo.reproduction.report import Findings, class_counts
from alzoo.reproduction.results import Run
from alzoo.reproduction.solano_evaluations import quarters, ranked_blocks, table2

SIX_CLASSES = "six_classes"
DIFFERENCES = {
    "Evaluation": "The paper's 16 evaluations score quarters of all its images, three in four of which were trained"
    " on. Its accuracy of 0.86 is therefore not a test score. Only the held-out results here say how the network does"
    " on scans that it has not seen.",
    "Split": "The paper splits by image, so one person's scans lie on both sides. The bundle splits by participant"
    " unless it is given --split image.",
    "Measures": "What the paper calls specificity is precision. The authors' code computes the AUC from predicted"
    " classes; here it comes from probabilities, except in the row that says otherwise.",
    "Code and text": "Where the authors' code and their text differ, in the scaling of intensities and the epoch at"
    " which the learning rate drops, the bundle follows the text.",
    "Epoch 80": "The paper's Figure 4 shows the unfinished network at epoch 80. Only the final weights are kept here.",
}


def reproduce(experiments: Experiments) -> Findings:
    cohort, groups = experiments.cohort, published_table("solano2021", "images")["Class"].tolist()
    run = experiments.train_what_there_is("main")
    as_in_paper = set(run.record.classes) == set(groups) - {"SMC"}
    findings = Findings(
        "Solano-Rojas and Villalón-Fonseca (2021)", run, f"Every dataset; {class_counts(run)}.", dict(DIFFERENCES)
    )
    if not as_in_paper:
        findings.missing["Five classes"] = (
            "No data: the cohort does not have enough participants in each of the enrolment groups CN, EMCI, MCI, LMCI"
            f" and AD. The classes here are {', '.join(run.record.classes)}; the published values are for all five."
        )
    six = None
    if absent := [name for name in groups if name not in experiments.trainable_classes(cohort, SIX_CLASSES)]:
        findings.missing["Six classes"] = f"No data: too few participants in the enrolment group {', '.join(absent)}."
    else:
        six = experiments.train(SIX_CLASSES, cohort, SIX_CLASSES)

    scans = without_results(run.splits).drop_duplicates("image")
    everything = run.scored(experiments.score("every_scan", run, scans, held_out=False).predictions)
    trained = everything.rows["image"].isin(run.splits.loc[run.splits["role"] == TRAIN, "image"])
    evaluations = quarters(everything, seed=run.record.seed)
    warning = (
        "As in the paper, all scans are dealt into quarters four times, which gives 16 evaluations. They include"
        f" training images ({trained.sum():,} of {len(everything):,} scans), and overstate the performance on new ones."
    )
    curves = roc_curves(run.tested.targets, run.tested.probabilities, run.tested.classes)
    held_out = Plot(
        "held_out",
        "ROC curves, confusion matrix and calibration on the test scans alone.",
        performance_figure(curves, run.metrics),
    )
    classes = run.record.classes
    ends = [name for name in ("AD", "DAT", "CN", "NC") if name in classes] or classes
    attention = "The paper finds attention on atrophy, and sometimes on the skull and outside it."
    findings.sections = [
        Section("Scans (the paper's Table 1)", [_counts(six or run, groups)]),
        Section("Results by class (the paper's Table 2)", [warning, table2(run.tested, evaluations), held_out]),
        Section("The worst, median and best evaluation (the paper's Figure 5)", ranked_blocks(evaluations)),
        *([_six_classes(six)] if six else []),
        Section(
            "Attention maps (the paper's Figures 6 and 7)",
            [attention, *map_blocks(experiments, run, ends, ["guided_grad_cam"])],
        ),
    ]
    return findings


def _counts(run: Run, groups: list[str]) -> Table:
    ours = run.splits.drop_duplicates("image")["target"].value_counts()
    printed = dict(published_table("solano2021", "images").to_numpy().tolist())
    rows = [
        {"Class": name, HERE: str(ours.get(name, NO_DATA)), PUBLISHED: printed.get(name, UNDEFINED)}
        for name in dict.fromkeys([*run.record.classes, *groups])
    ]
    return Table("table1", "Scans of each class, training and test together.", pd.DataFrame(rows))


def _six_classes(run: Run) -> Section:
    metrics = run.metrics
    times = sum(row[run.record.classes.index("SMC")] for row in metrics["confusion"])
    columns = {HERE: metrics, BASELINE: metrics["baseline"]}
    return Section(
        "Six classes (the paper's Figure 3)",
        [
            "The paper's network never predicted SMC after 50 epochs, and the authors dropped that class. This one"
            f" predicts SMC for {times:,} of {metrics['n_scans']:,} test scans.",
            metrics_table(
                "six_classes", "Six classes, on test scans.", columns, ["accuracy", "balanced_accuracy", "auc"]
            ),
            groups_table(
                "six_classes_by_class", "Each of six classes.", "Class", metrics["per_class"], metrics=PER_CLASS
            ),
            Plot(
                "six_classes_confusion",
                "Test scans by true and predicted class.",
                confusion_figure({"Six classes": metrics["confusion"]}, run.record.classes),
            ),
        ],
    )
