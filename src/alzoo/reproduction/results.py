"""Results as nested dictionaries, in which a protocol finds each value by a path such as ``main/per_class/AD/f1``.

A result is the content of a ``metrics.json``, with its rows under ``scored`` and the keys of ``point_values``.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from alzoo.cohorts import read_cohort
from alzoo.evaluation import point_metrics
from alzoo.evaluation.scored import Scored
from alzoo.files import read_json
from alzoo.record import TrainingRecord
from alzoo.reproduction.protocol import Evaluation
from alzoo.tables import read_table

Result = dict[str, Any]


def find(tree: Any, path: str | Sequence[str]) -> Any:
    """The value at a path, or None."""
    for key in filter(None, path.split("/") if isinstance(path, str) else path):
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def expand(tree: Any, path: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each path to a value, with the keys that ``*`` can stand for."""
    if not path and tree is not None:
        yield ()
    elif path and isinstance(tree, dict):
        for key in tree if path[0] == "*" else path[:1]:
            yield from ((key, *rest) for rest in expand(tree.get(key), path[1:]))


def read_result(folder: Path, record: TrainingRecord) -> Result:
    """What a training or a held-out scoring left in its folder. A training's history is the mean over its folds."""
    result = with_rows(read_json(folder / "metrics.json"), Scored.of(read_cohort(folder / "predictions.tsv"), record))
    if result["slices"]:
        result["slices"] = with_rows(result["slices"], Scored.of(read_cohort(folder / "slice_predictions.tsv"), record))
    if (folder / "history.tsv").is_file():
        history = read_table(folder / "history.tsv").apply(pd.to_numeric, errors="coerce")
        result["history"] = history.groupby("epoch").mean().dropna(axis=1).rename(index=str).to_dict("index")
    return result


def with_rows(metrics: Result, scored: Scored) -> Result:
    return point_values(scored) | metrics | {"scored": scored}


def point_values(scored: Scored) -> Result:
    """Metrics without intervals, with the averages over the classes that papers take from scikit-learn's report."""
    labels = np.arange(len(scored.classes))
    rates = precision_recall_fscore_support(scored.targets, scored.predicted, labels=labels, zero_division=0)
    table = pd.DataFrame(dict(zip(("precision", "sensitivity", "f1", "n_scans"), rates, strict=True)), scored.classes)
    table, size = table[table["n_scans"] > 0].astype({"n_scans": int}), {"n_scans": len(scored)}
    truth, predicted = np.eye(len(labels))[[scored.targets, scored.predicted]]
    return point_metrics(scored.targets, scored.probabilities) | {
        "per_class": {name: {"n_scans": 0} for name in scored.classes} | table.to_dict("index"),
        "macro": table.mean().to_dict() | size,
        "weighted": (table["n_scans"] @ table / len(scored)).to_dict() | size,
        "auc_micro": roc_auc_score(truth.ravel(), scored.probabilities.ravel()),
        "auc_of_predictions": roc_auc_score(truth.ravel(), predicted.ravel()),
    }


def in_parts(scored: Scored, evaluation: Evaluation, *, seed: int) -> Result | None:
    """Each value's mean, range and ``sd`` over the parts; the parts by number; the worst, median and best of them."""
    parts = [part for part in divide(scored, evaluation, seed=seed) if len(part)]
    if not parts:
        return None
    values = [point_values(part) for part in parts]
    numbered: Result = {str(k + 1): values[k] | {"scored": part} for k, part in enumerate(parts)}
    ranked = sorted(numbered.values(), key=lambda part: part["accuracy"])
    return _spread(values) | numbered | {"worst": ranked[0], "median": ranked[len(ranked) // 2], "best": ranked[-1]}


def divide(scored: Scored, evaluation: Evaluation, *, seed: int) -> list[Scored]:
    random = np.random.default_rng(seed)
    if evaluation.parts == "folds":
        return [scored[rows] for rows in scored.rows.groupby("fold").indices.values()]
    if evaluation.parts == "random":
        orders = (random.permutation(len(scored)) for _ in range(evaluation.rounds))
        return [scored[rows] for order in orders for rows in np.array_split(order, evaluation.count)]
    scans = scored.rows.sample(frac=1, random_state=random).drop_duplicates("participant_id")
    turns = scans.groupby("target").cumcount()
    samples = [scans.loc[turns == turn, "image"] for turn in range(evaluation.count)]
    return [scored[scored.rows["image"].isin(s).to_numpy()] for s in samples if len(s) == len(scored.classes)]


def _spread(parts: list[Any]) -> Any:
    if not (parts := [part for part in parts if part is not None]):
        return None
    if isinstance(parts[0], dict):
        return {key: _spread([part.get(key) for part in parts]) for keys in parts for key in keys}
    sd = np.std(parts, ddof=1) if len(parts) > 1 else None
    return {"value": np.mean(parts), "low": min(parts), "high": max(parts), "sd": sd}
