"""The tables and plots of Odusami et al. 2022. ``Tasks`` has the run of each task that the cohort allows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from alzoo.evaluation.metrics import decide
from alzoo.evaluation.results import result
from alzoo.evaluation.scored import Scored
from alzoo.reports.document import Block, Plot, Section, Table
from alzoo.reports.result_tables import UNDEFINED
from alzoo.reproduction.comparison_tables import (
    BASELINE,
    HERE,
    NO_DATA,
    PUBLISHED,
    RATE_NAMES,
    Pair,
    beside,
    without_repeats,
)
from alzoo.reproduction.figures import embedding_figure, tasks_confusion_figure
from alzoo.reproduction.published import published, published_table
from alzoo.reproduction.results import Run

Tasks = Mapping[str, Run]
INITIALISATIONS = {"kaiming": "table2", "xavier": "table3"}
HISTORY = {
    "train_accuracy": "Training accuracy (%)",
    "val_accuracy": "Validation accuracy (%)",
    "train_loss": "Training loss",
    "val_loss": "Validation loss",
}
TEST_SAMPLES = 4
MAX_EMBEDDED_SLICES = 2000
paper, paper_table = partial(published, "odusami2022"), partial(published_table, "odusami2022")


def training(runs: Mapping[str, Tasks]) -> Section:
    blocks: list[Block] = []
    for init, name in INITIALISATIONS.items():
        shown, data = [], []
        for task in _task_names(runs[init]):
            ours = runs[init][task].history.set_index("epoch") if task in runs[init] else pd.DataFrame()
            printed = [int(row[1]) for row in paper_table(init).to_numpy() if row[0] == task]
            for epoch in sorted({*ours.index, *printed}):
                row, numbers = {"Task": task, "Epoch": str(epoch)}, {"task": task, "epoch": epoch}
                for key, heading in HISTORY.items():
                    value = ours.loc[epoch, key] if epoch in ours.index else np.nan
                    text = paper(init, task, str(epoch), column=key)
                    row[heading] = UNDEFINED if np.isnan(value) else f"{value * (100 if '%' in heading else 1):.2f}"
                    row[f"{PUBLISHED} {heading.lower()}"] = text or UNDEFINED
                    numbers |= {key: value, f"published_{key}": text}
                shown.append(row)
                data.append(numbers)
        caption = f"{init.capitalize()} initialisation, by slice. The published validation results leak."
        blocks.append(Table(name, caption, without_repeats(pd.DataFrame(shown)), pd.DataFrame(data), text_columns=2))
    return Section("Training (the paper's Tables 2 and 3)", blocks)


def tests(runs: Mapping[str, Tasks]) -> Section:
    kaiming, table4, table6 = runs["kaiming"], [], []
    for task in _task_names(kaiming):
        for init in INITIALISATIONS:
            run, title = runs[init].get(task), init.capitalize()
            for measure, metric, found, printed in (
                (
                    "Accuracy",
                    "accuracy",
                    run.slice_metrics if run else None,
                    paper("test", title, task, column="accuracy", unit="%"),
                ),
                ("Loss", "log_loss", run.slice_metrics if run else None, paper("test", title, task, column="log_loss")),
                ("Accuracy by scan", "accuracy", run.metrics if run else None, ""),
            ):
                table4.append(Pair({"Task": task, "Measure": measure, "Initialisation": title}, metric, found, printed))
        run = kaiming.get(task)
        for metric, measure in (("accuracy", "Accuracy"), ("precision", "Precision"), ("sensitivity", "Recall")):
            printed = paper("comparison", task, column=metric, unit="%")
            table6.append(Pair({"Task": task, "Measure": measure}, metric, run.slice_metrics if run else None, printed))
    caption = (
        "Kaiming initialisation. Precision and recall are means over the classes, or of two classes the second's. For"
        " four ways the paper's text gives 89.61% and 88.89%, not the values of its table, which are shown here."
    )
    quoted = "The other studies in the paper's Table 6, as it quotes them. None was measured here."
    blocks = [
        beside("table4", "Test accuracy and loss.", table4, across="Initialisation"),
        _table5(kaiming),
        beside("table6", caption, table6),
        Table("table6_quoted", quoted, paper_table("others"), text_columns=3),
    ]
    return Section("Tests (the paper's Tables 4 to 6)", blocks)


def samples(slices: Scored, *, seed: int) -> list[Scored]:
    """Up to four sets of test slices, each with one scan of every class, and no participant in two of them."""
    scans = slices.rows.sample(frac=1, random_state=seed).drop_duplicates("participant_id")
    turn = scans.groupby("target").cumcount()
    picks = [scans.loc[turn == number, "image"] for number in range(TEST_SAMPLES)]
    return [slices[slices.rows["image"].isin(pick).to_numpy()] for pick in picks if len(pick) == len(slices.classes)]


def classes(tasks: Tasks) -> Section:
    pairs = []
    for task, run in tasks.items():
        slices = run.tested_slices
        baseline = None if slices.baseline is None else replace(slices, probabilities=slices.baseline, baseline=None)
        by_class = result(baseline, detailed=True)["per_class"] if baseline else {}
        for name, found in run.slice_metrics["per_class"].items():
            for metric, measure in RATE_NAMES.items():
                labels, printed = (
                    {"Task": task, "Class": name, "Measure": measure},
                    paper("classes", task, name, column=metric, unit="%"),
                )
                pairs.append(Pair(labels, metric, found | {"baseline": by_class.get(name)}, printed))
    figure = tasks_confusion_figure(
        {t: (run.slice_metrics["confusion"], run.record.classes) for t, run in tasks.items()}
    )
    caption = (
        "Each class against the rest, with Kaiming initialisation. Published values are those that the text quotes."
    )
    blocks: list[Block] = [
        Plot("confusion", "Test slices by true and predicted class, with Kaiming initialisation.", figure),
        beside("by_class", caption, pairs, across="Measure"),
    ]
    return Section("Results by class (the paper's Figures 7 and 8)", blocks)


def embeddings(tasks: Tasks) -> Section:
    panels = {}
    for task, run in tasks.items():
        slices = run.tested_slices
        slices = slices[np.random.default_rng(0).permutation(len(slices))[:MAX_EMBEDDED_SLICES]]
        outputs = np.log(slices.probabilities.clip(1e-8))  # less their mean, these are the logits less theirs
        projection = TSNE(perplexity=min(30, (len(slices) - 1) / 3), init="random", random_state=0)
        panels[task] = (projection.fit_transform(outputs - outputs.mean(1, keepdims=True)), slices.column("target"))
    caption = (
        f"t-SNE of the output layer for up to {MAX_EMBEDDED_SLICES:,} test slices, by true class. Slices of one scan"
        " may lie together whatever was learnt, and distances between clusters mean little."
    )
    return Section("t-SNE (the paper's Figure 9)", [Plot("tsne", caption, embedding_figure(panels))])


def _table5(tasks: Tasks) -> Table:
    rows = []
    headings = [*(f"Sample {number + 1}" for number in range(TEST_SAMPLES)), "Standard deviation"]
    for task in _task_names(tasks):
        run = tasks.get(task)
        parts = samples(run.tested_slices, seed=run.record.seed) if run else []
        sources = {HERE: [_accuracy(part, part.probabilities) for part in parts]}
        if parts and parts[0].baseline is not None:
            sources[BASELINE] = [_accuracy(part, part.baseline) for part in parts]
        for source, values in sources.items():
            cells = [f"{value:.2f}" for value in values] + [NO_DATA] * (TEST_SAMPLES - len(values))
            rows.append([task, source, *cells, f"{np.std(values, ddof=1):.2f}" if len(values) > 1 else UNDEFINED])
        rows += [[task, PUBLISHED, *row[1:]] for row in paper_table("samples").to_numpy() if row[0] == task]
    table = pd.DataFrame(rows, columns=["Task", "Source", *headings])
    caption = (
        "Accuracy (%) with Kaiming initialisation on test samples, each with the slices of one participant of every"
        " class. A sample has no data if a class has run out of test participants."
    )
    return Table("table5", caption, without_repeats(table), table, text_columns=2)


def _accuracy(slices: Scored, probabilities: Any) -> float:
    return 100 * float(np.mean(decide(probabilities) == slices.targets))


def _task_names(tasks: Tasks) -> list[str]:
    own = paper_table("samples")["Task"].tolist()
    return [task for task in tasks if task not in own] + own
