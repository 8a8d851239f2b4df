"""Ways to divide scored rows into groups."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUP_TARGETS, SUBGROUPS
from alzoo.evaluation.classes import is_dementia_score
from alzoo.evaluation.columns import MAX_GROUPS, Names, grouping_columns, is_numeric, number_column
from alzoo.evaluation.scored import Scored

STANDARD = ("subgroup", "dataset", "years_to_conversion", "sex", "age_band", "site", "fold")
CONTRASTS = (("sNC", "sDAT"), ("sMCI", "pMCI"))
UNKNOWN, ENSEMBLE = "(not given)", "whole ensemble"
NO_FOLD = (UNKNOWN, ENSEMBLE)
AGE_EDGES_YEARS = (60, 70, 80)
CONVERSION_EDGES_YEARS = (1, 2, 3, 4, 5)
# A numeric column that the user names is cut into quartiles if it has more values than this.
MAX_NUMERIC_VALUES = 12

Groups = dict[str, Scored]


def groupings(scored: Scored, by: Names = ()) -> dict[str, Groups]:
    """The groups of each ``STANDARD`` grouping that the rows allow, then of each column in ``by``."""
    found = {name: groups for name in STANDARD if 0 < len(groups := group(scored, name)) <= MAX_GROUPS}
    return found | {name: group(scored, name) for name in grouping_columns(scored.rows, by)}


def group(scored: Scored, name: str) -> Groups:
    """The rows for each value of a column, or each band of it, in reading order. Empty if nothing is known."""
    labels, order = _labels(scored, name)
    positions = pd.Series(labels).groupby(labels).indices
    groups = {label: positions[label] for label in order if label in positions}
    # Most people never convert, which is not a missing value.
    if groups and "" in positions and name != "years_to_conversion":
        groups[ENSEMBLE if name == "fold" and scored.record else UNKNOWN] = positions[""]
    return {label: scored[chosen] for label, chosen in groups.items()}


def contrasts(scored: Scored) -> Groups:
    """The rows of sNC and sDAT, and of sMCI and pMCI, where both occur. The subgroup sets the true class."""
    if not is_dementia_score(scored.classes):
        return {}
    pairs = {}
    for pair in CONTRASTS:
        rows = scored[np.isin(scored.column("subgroup"), pair)]
        targets = np.array([SUBGROUP_TARGETS[name] == "DAT" for name in rows.column("subgroup")], dtype=int)
        if len(set(targets)) == 2:
            pairs["_vs_".join(pair)] = replace(rows, targets=targets)
    return pairs


def _labels(scored: Scored, name: str) -> tuple[np.ndarray, list[str]]:
    """Each row's group, empty if unknown, and the order of the groups."""
    if name == "age_band" and name not in scored.rows:
        return _banded(number_column(scored.rows, "age"), AGE_EDGES_YEARS)
    if name == "years_to_conversion":
        return _banded(number_column(scored.rows, name), CONVERSION_EDGES_YEARS)
    numbers, labels = number_column(scored.rows, name, signed=True), scored.column(name)
    values = set(labels) - {""}
    if name not in STANDARD and len(values) > MAX_NUMERIC_VALUES and is_numeric(scored.rows, name):
        return _banded(numbers, np.unique(np.nanquantile(numbers, [0.25, 0.5, 0.75], method="nearest")).tolist())
    first = [value for value in (*SUBGROUPS, *scored.classes) if value in values]
    return labels, list(dict.fromkeys(first + sorted(values, key=_natural_order)))


def _banded(numbers: np.ndarray, edges: Sequence[float]) -> tuple[np.ndarray, list[str]]:
    inner = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
    names = [f"under {edges[0]:g}", *inner, f"{edges[-1]:g} or more"]
    labels = np.array(names, dtype=object)[np.searchsorted(edges, numbers, side="right")]
    labels[np.isnan(numbers)] = ""
    return labels, names


def _natural_order(label: str) -> tuple[list[object], str]:
    """Site 2 comes before site 10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", label.casefold()))], label
