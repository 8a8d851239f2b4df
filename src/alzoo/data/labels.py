"""Decide what is to be learnt from a cohort: the column, the classes and their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from alzoo.errors import AlzooError

# Known labels from health to dementia, so that the second of two classes is the positive one.
BY_SEVERITY = (
    "NC",
    "CN",
    "sNC",
    "SMC",
    "uNC",
    "EMCI",
    "MCI",
    "sMCI",
    "LMCI",
    "pNC",
    "pMCI",
    "eDAT",
    "DAT",
    "AD",
    "sDAT",
)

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
    if len(found) == 2 and set(found) <= set(BY_SEVERITY):
        found.sort(key=_stage)
    return Task(column, found, {value: name for value, name in label_map.items() if name in found})


def paper_map(task: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    return dict(task) if isinstance(task, Mapping) else {name: name for name in task}


def _has_own_labels(column: str, values: Sequence[str]) -> bool:
    """Two diagnoses such as NC and ``patient`` are a task of their own, not the paper's with one class missing."""
    return column == "diagnosis" and len(values) == 2 and not set(values) <= set(BY_SEVERITY)


def _filled_column(cohort: pd.DataFrame, names: Sequence[str]) -> str:
    by_lower_case = {column.lower(): column for column in cohort.columns}
    for name in names:
        column = name if name in cohort else by_lower_case.get(name.lower())
        if column is not None and (cohort[column] != "").any():
            return column
    nearest = get_close_matches(names[0], [column for column in cohort.columns if column not in names], n=1)
    raise AlzooError(
        f"The cohort has no labels in a column named {' or '.join(names)}. Its columns are"
        f" {', '.join(cohort.columns)}. Name the one to learn, as in --label {nearest[0] if nearest else 'COLUMN'}."
    )


def _stage(value: str) -> tuple[int, str]:
    return BY_SEVERITY.index(value) if value in BY_SEVERITY else len(BY_SEVERITY), value
