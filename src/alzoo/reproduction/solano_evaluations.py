"""The 16 evaluations of Solano-Rojas and Villalón-Fonseca, which include training images, beside the held-out one."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from alzoo.evaluation.bootstrap import estimate, resample
from alzoo.evaluation.metrics import WeightedMetrics, decide
from alzoo.evaluation.scored import Scored
from alzoo.reports.document import Block, Plot, Table
from alzoo.reports.figures import roc_curves
from alzoo.reports.result_tables import UNDEFINED
from alzoo.reproduction.comparison_tables import BASELINE, RATE_NAMES, without_repeats
from alzoo.reproduction.figures import evaluations_figure
from alzoo.reproduction.published import published

ROUNDS = PARTS = 4
MACRO, WEIGHTED, ALL = "Macro average", "Weighted average", "All scans"
MEASURES = RATE_NAMES | {
    "support": "Scans",
    "accuracy": "Accuracy",
    "auc_micro": "Micro AUC",
    "auc_labels": "Micro AUC of predicted classes",
}
Key = tuple[str, str]  # a class or an average, and a key of MEASURES


def quarters(scored: Scored, *, seed: int) -> list[Scored]:
    random = np.random.default_rng(seed)
    return [scored[part] for _ in range(ROUNDS) for part in np.array_split(random.permutation(len(scored)), PARTS)]


class Measures:
    """The rows of the paper's Table 2 under participant weights (participants, replicates).

    A class that is never predicted has precision 0.
    """

    def __init__(self, scored: Scored) -> None:
        self.scored = scored
        labels = np.eye(len(scored.classes))[decide(scored.probabilities)]
        self.metrics, self._of_labels = (
            WeightedMetrics(scored.targets, p, scored.participants, detailed=True)
            for p in (scored.probabilities, labels)
        )

    def __call__(self, weights: np.ndarray) -> dict[Any, np.ndarray]:
        classes, values = self.scored.classes, self.metrics(weights)
        support = np.eye(len(classes))[self.scored.targets].T @ weights[self.scored.participants]
        rates = {name: np.nan_to_num([values[f"{name}/{k}"] for k in range(len(classes))]) for name in RATE_NAMES}
        rows: dict[Key, np.ndarray] = {}
        for k, label in enumerate(classes):
            rows |= {(label, name): np.where(support[k] > 0, rate[k], np.nan) for name, rate in rates.items()}
            rows[label, "support"] = support[k]
        for label, shares in ((MACRO, support > 0), (WEIGHTED, support)):
            rows |= {(label, name): np.average(rate, axis=0, weights=shares) for name, rate in rates.items()}
        overall = {name: values[name] for name in ("accuracy", "auc_micro")}
        overall |= {"auc_labels": self._of_labels(weights)["auc_micro"], "support": support.sum(axis=0)}
        return rows | {(ALL, name): value for name, value in overall.items()}

    def values(self) -> dict[Key, float]:
        ones = np.ones((self.scored.n_participants, 1), dtype=np.int32)
        return {key: float(value[0]) for key, value in self(ones).items()}

    def estimates(self) -> dict[Key, Any]:
        classes, supports = self.scored.classes, self.metrics.support
        samples: dict[Any, np.ndarray] = resample(self, self.scored.n_participants, n_rows=len(self.scored))
        found: dict[Key, Any] = {}
        for (label, name), values in samples.items():
            if name == "support":
                found[label, name] = {"value": values[0], "low": None, "high": None}
            elif label in classes:
                found[label, name] = estimate(values, supports[f"{name}/{classes.index(label)}"], share=True)
            else:
                found[label, name] = estimate(
                    values, supports["accuracy" if label == ALL else "balanced_accuracy"], share=True
                )
        return found


def table2(tested: Scored, evaluations: list[Scored]) -> Table:
    each = pd.DataFrame([Measures(part).values() for part in evaluations])
    sources = {
        "held_out": Measures(tested).estimates(),
        "baseline": {}
        if tested.baseline is None
        else Measures(replace(tested, probabilities=tested.baseline)).estimates(),
        "with_training_images": {key: {"value": v.mean(), "low": v.min(), "high": v.max()} for key, v in each.items()},
    }
    headings = ("Held out", f"{BASELINE}, held out", "16 evaluations, with training images")
    shown, data = [], []
    for label, name in sources["held_out"]:
        found = [source.get((label, name)) for source in sources.values()]
        printed = _published(label, name)
        shown.append(
            {"Class": label, "Measure": MEASURES[name]}
            | {heading: _text(value, name) for heading, value in zip(headings, found, strict=True)}
            | {"Published, with training images": printed or UNDEFINED}
        )
        numbers = {
            f"{source}_{end}": v for source, of in zip(sources, found, strict=True) for end, v in (of or {}).items()
        }
        data.append({"class": label, "metric": name, **numbers, "published": printed})
    caption = (
        "Held-out results have 95% intervals. The last two columns give the mean and range of 16 evaluations, and are"
        " not test scores. Micro-averaged precision and recall equal the accuracy."
    )
    return Table("table2", caption, without_repeats(pd.DataFrame(shown)), pd.DataFrame(data), text_columns=2)


def ranked_blocks(evaluations: list[Scored]) -> list[Block]:
    """The evaluations with the lowest, the median (the upper of the two) and the highest accuracy."""
    ranked = sorted(map(Measures, evaluations), key=lambda measures: measures.values()[ALL, "accuracy"])
    panels = {}
    for name, measures in (("Worst", ranked[0]), ("Median", ranked[len(ranked) // 2]), ("Best", ranked[-1])):
        part, accuracy = measures.scored, measures.values()[ALL, "accuracy"]
        title = (
            f"{name}: accuracy {accuracy:.2f} (published {published('solano2021', 'ranked', name, column='accuracy')})"
        )
        panels[title] = (
            measures.metrics.confusion.tolist(),
            roc_curves(part.targets, part.probabilities, part.classes),
        )
    caption = "Confusion matrices, and ROC curves of each class against the rest. These include training images."
    return [Plot("worst_median_best", caption, evaluations_figure(panels, evaluations[0].classes))]


def _published(label: str, name: str) -> str:
    if label == ALL and name != "support":
        return published("solano2021", "overall", name, column="Value")
    return published("solano2021", "evaluations", MACRO if label == ALL else label, column=name)


def _text(found: dict[str, Any] | None, name: str) -> str:
    if found is None or np.isnan(found["value"]):
        return UNDEFINED
    spelt = {end: f"{round(v, 1):g}" if name == "support" else f"{v:.2f}" for end, v in found.items() if v is not None}
    return f"{spelt['value']} ({spelt['low']} to {spelt['high']})" if "low" in spelt else spelt["value"]
