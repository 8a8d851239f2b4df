"""Decide what is to be learnt from a cohort: the column, the classes and their order."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from alzoo.cohorts.added_columns import own_name
from alzoo.cohorts.vocabulary import BY_SEVERITY, severity
from alzoo.errors import AlzooError

MAX_NUMBERED_CLASSES = 10
PaperTasks = Mapping[str, Mapping[str, str] | Sequence[str]]


@dataclass(frozen=True)
class Task:
    """``label_map`` gives the class of each value of the column ``label`` that is trained on."""

    label: str
    classes: list[str]
    label_map: dict[str, str]


def choose_task(
    cohort: pd.DataFrame, *, label: str | None, classes: Sequence[str] | None, paper_tasks: PaperTasks
) -> Task:
    """Match the settings to the cohort.

    Args:
        label: A column, each of whose values is a class. None takes the first of ``paper_tasks`` that is filled in.
        classes: Keep only these, in this order.
        paper_tasks: For each column, its classes, or the class of each value.
    """
    if classes is not None:
        named = classes if isinstance(classes, list | tuple) else str(classes).split(",")
        classes = list(dict.fromkeys(str(name) for name in named))
    column = _filled_column(cohort, list(paper_tasks) if label is None else [str(label)])
    values = sorted(set(cohort[column]) - {""}, key=_stage)
    asked = bare if own_name(bare := column.removeprefix("cohort_")) == column else column
    if classes is None:
        _refuse_measurement(asked, values, cohort[column].ne("").sum())
    label_map = {value: value for value in values}
    if label is None and set(values) & set(BY_SEVERITY) and not _has_own_labels(column, values):
        paper = paper_map(paper_tasks[column])
        if classes is None or not set(classes) <= set(values):
            label_map = {value: name for value, name in paper.items() if value in values}
    found = list(dict.fromkeys(label_map.values()))
    if classes is not None:
        if missing := [name for name in classes if name not in found]:
            raise AlzooError(
                f"The column {column} has no {', '.join(missing)}, only {', '.join(values[:12])}."
                " Name classes that it has with --classes, or another column with --label."
            )
        found = list(classes)
    if len(found) < 2:
        raise AlzooError(
            f"Training needs two classes, and the column {column} gives only {', '.join(found) or 'none'}"
            f" (its values are {', '.join(values[:12])}). Add scans, or name the column to learn with --label."
        )
    if len(found) == 2 and (classes is None or set(found) <= set(BY_SEVERITY)):
        found.sort(key=severity)
        if severity(found[0]) == severity(found[1]):
            logging.getLogger(__name__).info(
                "The positive class is %s. To make it %s, pass --classes %s,%s.", *found[::-1], *found[::-1]
            )
    return Task(asked, found, {value: name for value, name in label_map.items() if name in found})


def find_column(cohort: pd.DataFrame, name: str) -> str | None:
    """The column that the user means by ``name``, in any letter case."""
    by_lower_case = {column.lower(): column for column in cohort.columns}
    return own_name(name) if own_name(name) in cohort else by_lower_case.get(own_name(name).lower())


def paper_map(task: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    return dict(task) if isinstance(task, Mapping) else {name: name for name in task}


def _refuse_measurement(column: str, values: Sequence[str], n_rows: int) -> None:
    is_numeric = all(re.fullmatch(r"[-+\d.,]+", value) for value in values)
    if is_numeric and len(values) > max(min(MAX_NUMBERED_CLASSES, n_rows / 2), 2):
        raise AlzooError(
            f"The column {column} holds {len(values)} different numbers, such as {values[0]}, and the networks learn"
            " classes, not measurements. Add a column that sorts the scans into a few groups, and name it with --label."
        )


def _has_own_labels(column: str, values: Sequence[str]) -> bool:
    """Two diagnoses such as NC and ``patient`` are a task of their own, not the paper's with one class missing."""
    return column == "diagnosis" and len(values) == 2 and not set(values) <= set(BY_SEVERITY)


def _filled_column(cohort: pd.DataFrame, names: Sequence[str]) -> str:
    for name in names:
        column = find_column(cohort, name)
        if column is not None and (cohort[column] != "").any():
            return column
    nearest = get_close_matches(names[0], [column for column in cohort.columns if column not in names], n=1)
    raise AlzooError(
        f"The cohort has no labels in a column named {' or '.join(names)}. Its columns are"
        f" {', '.join(cohort.columns)}. Name the one to learn, as in --label {nearest[0] if nearest else 'COLUMN'}."
    )


def _stage(value: str) -> tuple[int, str]:
    return BY_SEVERITY.index(value) if value in BY_SEVERITY else len(BY_SEVERITY), value
