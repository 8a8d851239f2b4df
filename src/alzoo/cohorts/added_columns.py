"""The columns that alzoo's commands add to a cohort, for when one of their tables serves as a cohort again."""

import logging

import pandas as pd

# A user may have columns of these names too.
_COMMON = (
    "threshold",
    "fold",
    "role",
    "target",
    "person",
    "aliases",
    "slice",
    "status",
    "reason",
    "prediction",
    "explanation",
)
_EXPLANATION = ("saliency_outside_brain", "attribution_sum", "log_odds_difference")
RESULT_COLUMNS = (*_COMMON, "digest", "scan_digest", "caveat", "trained_on", *_EXPLANATION)
# Of predictions.tsv, splits.tsv and the table of `alzoo prepare`.
_SIGNATURES = ({"prediction", "status"}, {"role", "digest"}, {"prepared", "status"})


def own_name(column: str) -> str:
    """What a user's column is called in alzoo's tables: ``status``, which they also have, is ``cohort_status``."""
    return f"cohort_{column}" if column.lower() in _COMMON else column


def without_results(table: pd.DataFrame, *, keep: str | None = None) -> pd.DataFrame:
    """Drop the columns that an earlier command added, except ``keep``. The user's own get their ``own_name``."""
    is_ours = any(signature <= set(table) for signature in _SIGNATURES)
    own = [name for name in table if (name == keep or not is_ours) and own_name(name) not in table]
    scores = [name for name in table if name.startswith("p_") and "prediction" in table]
    return table.rename(columns={name: own_name(name) for name in own}).drop(
        columns=[*RESULT_COLUMNS, *scores], errors="ignore"
    )


def names_prepared_files(table: pd.DataFrame) -> bool:
    return "prepared" in table and any(str(cell).endswith((".nii", ".nii.gz")) for cell in table["prepared"])


def use_prepared(table: pd.DataFrame) -> pd.DataFrame:
    """For ``--prepared``: in the table of ``alzoo prepare``, make each ``image`` the prepared file.

    The raw scan becomes ``source_image``. Rows without a prepared file, which it refused, are dropped. Any
    other table is returned as it is.
    """
    if not names_prepared_files(table):
        return table
    if len(refused := table.loc[table["prepared"] == "", "image"]):
        logging.getLogger(__name__).warning(
            "Scans that `alzoo prepare` refused are left out (%d in all), such as %s.", len(refused), refused.iloc[0]
        )
    rows = table[table["prepared"] != ""]
    return rows.assign(image=rows["prepared"], source_image=rows["image"]).drop(columns="prepared")
