"""Find a predictions table's classes, and match its probabilities and targets to them."""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUP_TARGETS, SUBGROUPS
from alzoo.cohorts.vocabulary import diagnoses, severity, stage
from alzoo.errors import AlzooError
from alzoo.tables import to_numbers

PREFIX = "p_"
# What rounding to two decimals can add to a row's sum, for each class.
ROUNDING = 0.005 + 1e-9
_OPPOSITES = {"DAT": "NC", "NC": "DAT", "AD": "CN", "CN": "AD", "1": "0"}


def is_dementia_score(classes: Sequence[str]) -> bool:
    """Whether the classes are controls and dementia, in that order."""
    return diagnoses(pd.Series(classes, dtype=str)).tolist() == ["NC", "DAT"]


def class_probabilities(table: pd.DataFrame, source: object, classes: Sequence[str] | None) -> pd.DataFrame:
    """Checked floats with a column named for each class; of two, the ill one last. A row without a score is NaN."""
    values = _found_probabilities(table, source, classes)
    return values[sorted(values, key=severity)] if values.shape[1] == 2 and not classes else values


def _found_probabilities(table: pd.DataFrame, source: object, classes: Sequence[str] | None) -> pd.DataFrame:
    spellings = {(PREFIX + name).upper(): PREFIX + name for name in classes or () if PREFIX + name not in table}
    table = table.rename(columns=lambda name: spellings.get(name.upper(), name))
    found = [name.removeprefix(PREFIX) for name in table.columns if name.startswith(PREFIX)]
    if missing := [PREFIX + name for name in classes or () if name not in found]:
        raise AlzooError(f"{source}: no column {missing[0]!r}, although the model has that class. Add it.")
    if not found:
        raise AlzooError(
            f"{source}: no probabilities among the columns {', '.join(table.columns[:15])}. Add a column"
            " p_<class> for each class, or p_DAT alone for a dementia score."
        )
    try:
        return _probabilities(table, list(classes or found), source)
    except AlzooError:
        # A biomarker such as p_tau looks like a class, but is never anyone's target.
        meant = {_key(name) for name in (*table.get("target", ()), *table.get("prediction", ()), "NC", "MCI", "DAT")}
        named = [name for name in found if _key(name) in meant]
        if classes or not named or named == found:
            raise
        return _probabilities(table, named, source)


def match_targets(table: pd.DataFrame, classes: list[str], source: object) -> pd.Series:
    """Each row's true class, spelt as in ``classes``, or empty. With no targets at all, the subgroups give them."""
    targets = table.get("target", pd.Series("", index=table.index, dtype=str))
    if targets.eq("").all() and "subgroup" in table and is_dementia_score(classes):
        targets = _subgroup_targets(table["subgroup"], source)
    by_key = {_key(name): name for name in classes} | {"": ""}
    spelt = targets
    if is_dementia_score(classes):
        by_key |= dict(zip(("NC", "DAT"), classes, strict=True))
        spelt = diagnoses(targets)
    matched = {cell: cell if cell in classes else by_key.get(_key(cell)) for cell in spelt.unique()}
    unknown = spelt.index[spelt.map(matched).isna()]
    if len(unknown):
        raise AlzooError(
            f"{source}, line {unknown[0]}: target is {targets[unknown[0]]!r}, but the classes are {', '.join(classes)}."
            " Write one of these, or leave the cell empty to leave the row out."
        )
    return spelt.map(matched).astype(str)


def _subgroup_targets(subgroups: pd.Series, source: object) -> pd.Series:
    unknown = ~subgroups.isin([*SUBGROUPS, ""])
    if unknown.any():
        raise AlzooError(
            f"{source}, line {unknown.idxmax()}: subgroup is {subgroups[unknown.idxmax()]!r}, which gives no target."
            f" Write one of {', '.join(SUBGROUPS)}, or add a column 'target'."
        )
    return subgroups.map(lambda name: SUBGROUP_TARGETS.get(name, ""))


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    """The form in which class names are compared: AD is DAT, and 1.0 is 1."""
    try:
        return f"{float(name):g}"
    except ValueError:
        return stage(name) if stage(name) in ("NC", "DAT") else name.casefold()


def _probabilities(table: pd.DataFrame, names: list[str], source: object) -> pd.DataFrame:
    values = pd.DataFrame({name: _shares(table[PREFIX + name], source) for name in names})
    if len(names) == 1:
        values.insert(0, _other_class(table, names[0], source), 1 - values[names[0]])
    partial = values.isna().any(axis=1) & values.notna().any(axis=1)
    if partial.any():
        raise AlzooError(f"{source}, line {partial.idxmax()}: some probabilities are empty. Give all of them or none.")
    sums = values.sum(axis=1, min_count=1)
    wrong = (sums - 1).abs() > ROUNDING * values.shape[1]
    if wrong.any():
        raise AlzooError(
            f"{source}, line {wrong.idxmax()}: {', '.join(PREFIX + name for name in names)} sum to"
            f" {sums[wrong.idxmax()]:.4g}, not 1. Give the softmax output, with a column for every class."
        )
    return values


def _shares(column: pd.Series, source: object) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        values = column.astype(float)
    else:
        text = column.map(lambda cell: "" if pd.isna(cell) else str(cell)).astype(str)
        values = to_numbers(text.str.removesuffix("%"), source)
        values = values.mask(text.str.endswith("%"), values / 100)
    outside = (values < 0) | (values > 1 + 1e-6)  # a mean of float32 softmaxes can pass 1 by a rounding error
    if outside.any():
        raise AlzooError(
            f"{source}, line {outside.idxmax()}: {column.name} is {values[outside.idxmax()]:g}, outside 0 to 1."
            " Give probabilities, not logits or percentages."
        )
    return values.clip(upper=1)


def _other_class(table: pd.DataFrame, name: str, source: object) -> str:
    """The class that a lone probability is against."""
    targets = {_key(cell): cell for cell in table.get("target", ()) if cell}
    opposite = _OPPOSITES.get(name.upper())
    if targets.pop(_key(name), None) and len(targets) == 1 and _key(opposite or "") not in targets:
        return targets.popitem()[1]
    if opposite is None:
        raise AlzooError(f"{source}: {PREFIX}{name} is the only probability. Add a p_<class> column for every class.")
    return opposite
