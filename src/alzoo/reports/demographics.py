"""Who was studied: the "Table 1" of a paper."""

from collections.abc import Sequence

import pandas as pd

from alzoo.cohorts import identity
from alzoo.evaluation.columns import number_column, text_column


def demographics(rows: pd.DataFrame, by: Sequence[str], *, measures: Sequence[str] = ()) -> pd.DataFrame:
    """Scans, participants, sex and age in each group, in order of appearance. What no row gives has no column.

    Args:
        rows: A cohort's rows, as text.
        by: The columns that make the groups.
        measures: More columns of numbers, such as MMSE. Like age, they are averaged over scans.
    """
    headings = {"age": "Age in years"} | {name: name for name in measures}
    people, sex = identity.people(rows).to_numpy(), text_column(rows, "sex")
    groups = pd.DataFrame({name.replace("_", " ").capitalize(): text_column(rows, name) for name in by})
    shown = []
    for labels, group in groups.groupby(list(groups), sort=False):
        at = group.index.to_numpy()
        row = dict(zip(groups, labels, strict=True)) | {"Scans": len(at), "Participants": len(set(people[at]))}
        if {"F", "M"} & set(sex):
            row |= {name: len(set(people[at][sex[at] == name[0]])) for name in ("Female", "Male")}
        for name, heading in headings.items():
            values = pd.Series(number_column(rows.iloc[at], name)).dropna()
            spread = f" ({values.std():.1f})" if len(values) > 1 else ""
            row[f"{heading}, mean (SD)"] = f"{values.mean():.1f}{spread}" if len(values) else ""
        shown.append(row)
    table = pd.DataFrame(shown)
    return table.loc[:, (table != "").any() | table.columns.isin(groups.columns)]
