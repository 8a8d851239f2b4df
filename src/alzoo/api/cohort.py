"""``alzoo cohort``: from study downloads to one cohort table."""

import glob
from pathlib import Path
from typing import Literal

from alzoo.api.outcome import Outcome
from alzoo.errors import AlzooError
from alzoo.files import PathLike


def cohort(
    *sources: PathLike,
    out: PathLike,
    window_days: float = 180,
    min_follow_up_years: float = 0,
    conversion_window_years: float | None = None,
    participant_pattern: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    keep_unlabelled: bool = False,
    overwrite: bool = False,
) -> Outcome:
    """Build one cohort table from downloads of ADNI, AIBL, OASIS or MIRIAD, or from your own data.

    Each scan is joined to the nearest diagnosis and given its subgroup. Whatever is left out is listed, with the
    reason, in a file beside the table whose name ends in .left_out.tsv. No pixels are read.

    Args:
        sources: Folders, zips and tables, in any order. Besides the studies, BIDS, Clinica CAPS, a table with an image
            column, a Decathlon datalist and one folder for each class are recognised.
        out: The table to write, ending in .tsv or .csv.
        window_days: The longest gap between a scan and the diagnosis that it takes.
        min_follow_up_years: A scan is stable (sNC or sMCI) only if the last diagnosis is at least this long after it.
            Otherwise its subgroup is censored.
        conversion_window_years: A scan is progressive (pNC or pMCI) only if dementia is diagnosed within this long
            after it. Otherwise its subgroup is censored.
        participant_pattern: A regular expression that finds the participant's id, as its first group, in the path of a
            scan below its source. Needed only where no table or known naming scheme gives the ids.
        date_order: dmy or mdy, for tables whose dates, such as 03/04/2011, could be either.
        keep_unlabelled: Keep the scans for which no diagnosis is found.
        overwrite: Replace a table that this command wrote earlier.
    """
    from alzoo.cohorts import write_cohort
    from alzoo.cohorts.building import build_cohort
    from alzoo.cohorts.sources import LEFT_OUT_SUFFIX
    from alzoo.cohorts.subgroups import FollowUp
    from alzoo.cohorts.summary import describe
    from alzoo.jobs import Job
    from alzoo.tables import write_table

    path = Path(out)
    if not sources:
        raise AlzooError("No source given. Name the folders, zips and tables of the download before --out.")
    if path.suffix.lower() not in (".tsv", ".csv") or path.is_dir():
        raise AlzooError(f"--out {path} must name a file that ends in .tsv or .csv.")
    if any(Path(source).resolve() == path.resolve() for source in sources):
        raise AlzooError(f"--out {path} is one of the sources. Choose another name.")
    if date_order not in (None, "dmy", "mdy"):
        raise AlzooError(f"--date_order is {date_order!r}. It must be dmy or mdy.")
    for name, value in (
        ("window_days", window_days),
        ("min_follow_up_years", min_follow_up_years),
        ("conversion_window_years", conversion_window_years or 0),
    ):
        if isinstance(value, bool) or not isinstance(value, int | float) or not value >= 0:
            raise AlzooError(f"--{name} is {value!r}. It must be a number, 0 or more.")

    built = build_cohort(
        sources,
        window_days=window_days,
        follow_up=FollowUp(min_follow_up_years, conversion_window_years),
        participant_pattern=participant_pattern,
        date_order=date_order,
        keep_unlabelled=keep_unlabelled,
        ignore=[path],
    )
    left_out_path = path.with_suffix(f".{LEFT_OUT_SUFFIX}")
    outputs = [glob.escape(file.name) for file in (path, left_out_path)]
    with Job(path.parent, f"cohort table {path.name}", overwrite=overwrite, outputs=outputs, inputs=sources):
        write_table(built.left_out, left_out_path)
        write_cohort(built.table, path)
    description = describe(built.table, built.left_out, left_out_name=str(left_out_path))
    return Outcome(path=path, summary="\n\n".join([f"{path}: {description}", *built.notes]), table=built.table)
