"""Describe a cohort in words, with Table 1 of Yee et al. (2021) for the user's own data."""

import pandas as pd

from alzoo.cohorts.subgroups import SUBGROUPS

_ORDER = {name: position for position, name in enumerate(SUBGROUPS)}


def demographics(table: pd.DataFrame) -> pd.DataFrame:
    """Participants, scans, sex (of participants) and age (at the scans) for each dataset and subgroup.

    A scan without a subgroup is counted under its diagnosis. As in the paper, someone who converts is counted in each
    subgroup in which they have a scan.
    """
    table = table.reindex(columns=["participant_id", "dataset", "subgroup", "diagnosis", "sex", "age"], fill_value="")
    groups = table["subgroup"].mask(table["subgroup"] == "", table["diagnosis"]).replace("", "unlabelled")
    rows = []
    for (dataset, group), scans in table.groupby([table["dataset"], groups]):
        sexes = scans.drop_duplicates(["participant_id", "sex"])["sex"]
        ages = pd.to_numeric(scans["age"], errors="coerce").dropna()
        spread = f" ± {ages.std():.1f}" if len(ages) > 1 else ""
        rows.append(
            {
                "Dataset": dataset or "-",
                "Subgroup": group,
                "Participants": scans["participant_id"].nunique(),
                "Scans": len(scans),
                "Sex (F/M)": f"{sexes.eq('F').sum()}/{sexes.eq('M').sum()}" if sexes.isin(["F", "M"]).any() else "-",
                "Age": f"{ages.mean():.1f}{spread}" if len(ages) else "-",
            }
        )
    return pd.DataFrame(sorted(rows, key=lambda row: (row["Dataset"], _ORDER.get(row["Subgroup"], len(_ORDER)))))


def describe(table: pd.DataFrame, left_out: pd.DataFrame, *, left_out_name: str) -> str:
    """The counts, the demographics and how much was left out for each reason."""
    unit = "scans" if table["image"].ne("").any() else "visits"
    lines = [f"{len(table):,} {unit} of {table['participant_id'].nunique():,} participants"]
    if "synthetic" in table and table["synthetic"].eq("yes").any():
        lines[0] += f"; {table['synthetic'].eq('yes').sum():,} of the {unit} are synthetic"
    lines += ["", demographics(table).rename(columns={"Scans": unit.title()}).to_string(index=False), ""]
    if left_out.empty:
        return "\n".join([*lines, "Nothing was left out."])
    lines.append(f"Left out, and listed in {left_out_name}:")
    lines += [f"{count:>8,}  {reason}" for reason, count in left_out["reason"].value_counts().items()]
    return "\n".join(lines)
