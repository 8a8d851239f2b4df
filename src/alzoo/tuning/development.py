"""The part of a study that a search for settings may see: one fold, without its test participants."""

from functools import cached_property

import pandas as pd

from alzoo.cohorts import read_cohort
from alzoo.data.splits import TEST, TRAIN, VALIDATION, SplitPlan
from alzoo.data.study import Study

CARVED_FRACTION = 0.25


def development_rows(study: Study, fold: int) -> pd.DataFrame:
    """The fold's training and validation rows of ``splits``.

    Where the protocol has no validation, some training participants validate. Who is tested does not change.
    """
    study.samples(TRAIN, fold)  # refuses a fold that does not exist
    rows = study.splits[(study.splits["fold"] == fold) & (study.splits["role"] != TEST)]
    if (rows["role"] == VALIDATION).any():
        return rows
    plan = SplitPlan(test_fraction=CARVED_FRACTION, seed=study.plan.seed)
    people = rows["person"]
    plan.check_counts(people, rows["target"], study.classes)
    return rows.assign(role=plan.roles(people, rows["target"])[0].replace(TEST, VALIDATION))


class DevelopmentStudy(Study):
    """A study of one fold, whose ``source`` is a table of ``development_rows``. It knows of no test scan."""

    @property
    def classes(self) -> list[str]:
        return list(self._task_settings["classes"])

    @cached_property
    def _given(self) -> None:
        return None

    @cached_property
    def splits(self) -> pd.DataFrame:
        return read_cohort(self._name).assign(fold=0)
