"""Who was studied: the "Table 1" of a paper."""

from collections.abc import Sequence

import pandas as pd

from alzoo.cohorts import identity
from alzoo.evaluation.columns import number_column, text_column


def demographics(rows: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Scans, participants, sex and age in each group, in order of appearance. What no row gives has no column.

    Args:
        rows: A cohort's rows, as text.
        by: The columns that make the groups.
    """
    people, sex = identity.people(rows).to_numpy(), text_column(rows, "sex")
    groups = pd.DataFrame({name.replace("_", " ").capitalize(): text_column(rows, name) for name in by})
    shown = []
    for labels, group in groups.groupby(list(groups), sort=False):
        at = group.index.to_numpy()
        row = dict(zip(groups, labels, strict=True)) | {"Scans": len(at), "Participants": len(set(people[at]))}
        if {"F", "M"} & set(sex):
            row |= {name: len(set(people[at][sex[at] == name[0]])) for name in ("Female", "Male")}
        ages = pd.Series(number_column(rows.iloc[at], "age")).dropna()
        spread = f" ({ages.std():.1f})" if len(ages) > 1 else ""
        row["Age in years, mean (SD)"] = f"{ages.mean():.1f}{spread}" if len(ages) else ""
        shown.append(row)
    table = pd.DataFrame(shown)
    return table.loc[:, (table != "").any() | table.columns.isin(groups.columns)]
