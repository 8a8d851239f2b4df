"""From a user's downloads to one cohort table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from alzoo.cohorts.identity import look_alike_note, people
from alzoo.cohorts.ids import IdRule
from alzoo.cohorts.inventory import Inventory, Omission
from alzoo.cohorts.joining import join
from alzoo.cohorts.layouts import adni, aibl, bids, folders, labels, miriad, oasis, oasis3, plain
from alzoo.cohorts.sources import Sources, read_source_table
from alzoo.cohorts.subgroups import CENSORED, FollowUp
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.tables import DateOrder

WINDOW_DAYS = 180


@dataclass(frozen=True)
class Cohort:
    """A cohort table (all cells ``str``, ``image`` absolute), what was left out of it, and remarks for the user."""

    table: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]


def build_cohort(
    paths: Sequence[PathLike],
    *,
    window_days: float = WINDOW_DAYS,
    follow_up: FollowUp = FollowUp(),  # noqa: B008
    participant_pattern: str | None = None,
    date_order: DateOrder | None = None,
    keep_unlabelled: bool = False,
    require_participants: bool = True,
    ignore: Collection[Path] = (),
) -> Cohort:
    """Read folders, zips and tables into one cohort, from names and tables alone. See ``alzoo.api.cohort.cohort``.

    ``ignore`` names tables inside the sources that are not input, such as the output of an earlier run.
    """
    inventory = Inventory()
    sources = Sources(paths, inventory, date_order=date_order, ignore=ignore)
    ids = IdRule(participant_pattern, required=require_participants)
    # The order matters: a user's own table overrules file names, and AIBL's tables have the columns of ADNI's.
    plain.read_named(sources, inventory, ids)
    for study in (bids, oasis3, oasis, miriad, aibl, adni):
        study.read(sources, inventory)
    plain.read_found(sources, inventory, ids)
    classes = folders.read(sources, inventory, ids)
    labels.read(sources, inventory)
    folders.label(classes, inventory)
    _report_unused_tables(sources, inventory)

    table = join(inventory, window_days=window_days, follow_up=follow_up, keep_unlabelled=keep_unlabelled)
    left_out = pd.DataFrame(inventory.left_out, columns=list(Omission._fields), dtype=str)
    if table.empty:
        raise AlzooError(f"{', '.join(map(str, paths))}: {_why_empty(inventory.left_out)}")
    _remark(table, inventory)
    return Cohort(table, left_out, inventory.notes)


def _report_unused_tables(sources: Sources, inventory: Inventory) -> None:
    for address in (address for address, named in sources.tables.items() if named):
        columns = read_source_table(address).columns
        raise AlzooError(
            f"{address}: not a table that alzoo reads (its columns: {', '.join(columns[:12])}). Expected a study's "
            "list of images, diagnoses or demographics, or your own table with the columns image and participant_id."
        )
    if names := [address.rpartition("/")[2] for address in sources.tables]:
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        inventory.note(f"Tables that were not used, as their columns are not known: {', '.join(names[:3])}{more}.")


def _why_empty(left_out: list[Omission]) -> str:
    if not left_out:
        return "no scans and no diagnoses found. Give the folders or zips of a download, and its tables."
    examples: dict[str, Omission] = {}
    for omission in left_out:
        examples.setdefault(omission.reason, omission)
    lines = [f"  {first.reason}, as {first.item}. {first.detail}".rstrip() for first in examples.values()]
    return "\n".join(["no usable scan. Everything was left out:", *lines])


def _remark(table: pd.DataFrame, inventory: Inventory) -> None:
    if not inventory.images:
        inventory.note(
            "No images were found, so the table has a row for each visit and an empty image column. To train or score, "
            "run the command again with the images' folder or zip as a further source."
        )
    if note := look_alike_note(table, people(table)):
        inventory.note(f"{note} Each id has a history of its own, so spell them alike if they are one person.")
    if "subgroup" in table and (count := table["subgroup"].eq(CENSORED).sum()):
        inventory.note(f"Scans that are censored, as follow-up is too short or conversion too late: {count}.")
    datasets = table.get("dataset", pd.Series("", index=table.index))
    labelled = table.filter(["diagnosis", "subgroup"]).ne("").any(axis=1)
    for dataset in sorted(set(datasets) - set(datasets[labelled])):
        wanted = {"ADNI": "DXSUM or ADNIMERGE", "AIBL": "aibl_pdxconv"}.get(dataset, "a table of diagnoses")
        inventory.note(f"{dataset or 'The cohort'} has no diagnoses. To get them, add {wanted} as a source.")
