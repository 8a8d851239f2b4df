"""A paired comparison of two models on the scans that both scored."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from alzoo.errors import AlzooError
from alzoo.evaluation import warnings
from alzoo.evaluation.baseline import with_baseline
from alzoo.evaluation.bootstrap import REPLICATES
from alzoo.evaluation.classes import is_dementia_score
from alzoo.evaluation.formatting import baseline_name, key_figures, sample_size
from alzoo.evaluation.groups import contrasts, group
from alzoo.evaluation.metrics import decide
from alzoo.evaluation.results import Resampled, counts
from alzoo.evaluation.scored import Scored
from alzoo.record import TrainingRecord

# What tells a participant's scans apart, the surest first.
SCAN_KEYS = (("image",), ("session_id",), ("date",), ("file name",), ())


@dataclass(frozen=True)
class Pair:
    """The same scans in the same order, as model A and model B scored them."""

    a: Scored
    b: Scored
    matched_on: list[str]
    n_only_a: int
    n_only_b: int


def pair_up(a: Scored, b: Scored) -> Pair:
    """Match the rows of two tables. Scans that only one of them scored are counted and left out."""
    if not (is_dementia_score(a.classes) and is_dementia_score(b.classes)):
        if set(a.classes) != set(b.classes):
            raise AlzooError(
                f"A has the classes {', '.join(a.classes)} and B has {', '.join(b.classes)}. Compare like with like."
            )
        order = np.array([b.classes.index(name) for name in a.classes])
        b = replace(b, targets=order.argsort()[b.targets], probabilities=b.probabilities[:, order])
    b = replace(b, classes=a.classes)

    key, positions = _identify(a, b)
    shared = positions >= 0
    first, second = a[shared], b[positions[shared]]
    if len(differing := np.flatnonzero(first.targets != second.targets)):
        row = differing[0]
        raise AlzooError(
            f"A and B disagree on the true class of {len(differing):,} scans: {first.column('participant_id')[row]} is"
            f" {a.classes[first.targets[row]]} in A and {a.classes[second.targets[row]]} in B. Use one set of labels."
        )
    return Pair(first, second, ["participant_id", *key], len(a) - len(first), len(b) - len(second))


def compare_pair(
    pair: Pair, records: tuple[TrainingRecord | None, TrainingRecord | None] = (None, None)
) -> dict[str, Any]:
    """The content of ``comparison.json``: the metrics of ``a`` and ``b``, and their ``difference``, B minus A."""
    a, baseline_method = with_baseline(pair.a, None)
    # A subset keeps its rows' index, which then finds the same rows in B.
    a = replace(a, rows=a.rows.reset_index(drop=True))

    def compared(rows: Scored) -> dict[str, Any]:
        first = Resampled.of(rows, rows.probabilities)
        second = Resampled.of(rows, pair.b.probabilities[rows.rows.index])
        return counts(rows) | {
            "a": first.estimates(),
            "b": second.estimates(),
            "difference": second.minus(first),
            "baseline": None if rows.baseline is None else Resampled.of(rows, rows.baseline).estimates(),
        }

    models = list(zip("AB", (pair.a, pair.b), records, strict=True))
    a_right, b_right = (decide(rows.probabilities) == rows.targets for rows in (pair.a, pair.b))
    return {
        "warnings": [f"{name}: {text}" for name, rows, _ in models for text in warnings.warnings(rows)],
        "caveats": [f"{name}: {text}" for name, rows, record in models for text in warnings.caveats(rows, record)],
        "classes": a.classes,
        "matched_on": pair.matched_on,
        "n_only_a": pair.n_only_a,
        "n_only_b": pair.n_only_b,
        **compared(a),
        "outcomes": {
            "both_right": int((a_right & b_right).sum()),
            "only_a_right": int((a_right & ~b_right).sum()),
            "only_b_right": int((~a_right & b_right).sum()),
            "both_wrong": int((~a_right & ~b_right).sum()),
        },
        "baseline_method": baseline_method,
        "bootstrap_replicates": REPLICATES,
        **{
            f"by_{name}": {label: compared(rows) for label, rows in group(a, name).items()}
            for name in ("dataset", "subgroup")
        },
        "contrasts": {name: compared(rows) for name, rows in contrasts(a).items()},
    }


def verdict(comparison: dict[str, Any]) -> str:
    """Whether the interval of the difference in AUC, or in accuracy for one true class, leaves out zero."""
    name, label = ("auc", "AUC") if comparison["difference"]["auc"] else ("accuracy", "accuracy")
    difference = comparison["difference"][name]
    if difference["low"] is None or difference["low"] <= 0 <= difference["high"]:
        return f"These scans do not show that either model has the higher {label}."
    return f"{'B' if difference['value'] > 0 else 'A'} has the higher {label}: the 95% interval leaves out zero."


def comparison_headline(comparison: dict[str, Any]) -> str:
    """A few lines for the terminal."""
    lines = [
        *comparison["warnings"],
        *comparison["caveats"],
        f"Compared on {sample_size(comparison)}; left out {comparison['n_only_a']:,} scored only by A and"
        f" {comparison['n_only_b']:,} only by B.",
        f"A: {key_figures(comparison['a'])}",
        f"B: {key_figures(comparison['b'])}",
        f"B minus A: {key_figures(comparison['difference'], signed=True)}",
    ]
    if comparison["baseline"]:
        lines.append(f"{baseline_name(comparison)}: {key_figures(comparison['baseline'])}")
    return "\n".join([*lines, verdict(comparison)])


def _identify(a: Scored, b: Scored) -> tuple[tuple[str, ...], np.ndarray]:
    for key in SCAN_KEYS:
        positions = _match(a, b, key)
        if positions is None:
            continue
        if (positions >= 0).any():
            return key, positions
        # Paths differ between copies of one cohort, but different visits are different scans.
        if key in (("session_id",), ("date",)):
            break
    raise AlzooError(
        "A and B have no scan in common that can be identified. Both need the same participant_id and, for people"
        " with several scans, the same image, session_id or date, with no scan listed twice."
    )


def _match(a: Scored, b: Scored, key: tuple[str, ...]) -> np.ndarray | None:
    """For each row of A, its position in B or -1. None if the key is not filled in or names a scan twice."""
    columns = [[_key_column(rows, name) for name in ("participant_id", *key)] for rows in (a, b)]
    first, second = (pd.MultiIndex.from_arrays(arrays) for arrays in columns)
    if any((arrays[-1] == "").any() for arrays in columns) or first.has_duplicates or second.has_duplicates:
        return None
    return second.get_indexer(first)


def _key_column(rows: Scored, name: str) -> np.ndarray:
    if name == "file name":
        return np.array([PurePath(image).name for image in rows.column("image")], dtype=object)
    return rows.column(name)
