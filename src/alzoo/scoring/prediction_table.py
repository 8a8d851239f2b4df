"""The layout of ``predictions.tsv``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from alzoo.cohorts.added_columns import RESULT_COLUMNS, own_name
from alzoo.cohorts.subgroups import SUBGROUP_TARGETS
from alzoo.evaluation.metrics import decide
from alzoo.record import TrainingRecord


def prediction_table(
    scans: pd.DataFrame, probabilities: np.ndarray, record: TrainingRecord, *, reasons: Sequence[str] | None = None
) -> pd.DataFrame:
    """The scans' own columns, then the results.

    Args:
        scans: A cohort that has been through ``without_results``, or rows of a study's splits.
        probabilities: (scans, classes), NaN where a scan was refused.
        reasons: Why each was refused; empty for the others.
    """
    table = scans.drop(columns=[*RESULT_COLUMNS, *(f"p_{name}" for name in record.classes)], errors="ignore")
    scored = ~np.isnan(probabilities).any(axis=1)
    table["status"] = np.where(scored, "ok", "refused")
    table["reason"] = "" if reasons is None else list(reasons)
    table["target"] = true_classes(scans, record)
    table["prediction"] = np.where(scored, np.array(record.classes)[decide(probabilities, record.threshold)], "")
    table[[f"p_{name}" for name in record.classes]] = probabilities.round(8)
    if record.threshold is not None:
        table["threshold"] = str(record.threshold)
    if record.caveats:
        table["caveat"] = " ".join(record.caveats)
    return table.reset_index(drop=True)


def true_classes(scans: pd.DataFrame, record: TrainingRecord) -> pd.Series:
    """The true class, where the table gives one.

    The column that the model learnt comes first. For a dementia model the subgroup, by which a person with MCI who
    later converts counts as DAT, and then the diagnosis fill the gaps.
    """
    sources = [(own_name(record.label), record.label_map)]
    if set(record.classes) == {"NC", "DAT"}:
        sources += [("subgroup", dict(SUBGROUP_TARGETS)), ("diagnosis", {"NC": "NC", "DAT": "DAT"})]
    targets = pd.Series("", index=scans.index, dtype=object)
    undecided = pd.Series(True, index=scans.index)
    for column, classes in sources:
        if column in scans:
            targets[undecided] = scans.loc[undecided, column].map(classes).fillna("")
            undecided &= targets == ""
    if "subgroup" in scans and record.label == "subgroup":  # such as reverters, who belong to neither class
        targets[~scans["subgroup"].isin(["", *SUBGROUP_TARGETS])] = ""
    return targets
