"""Preprocess a cohort's scans, and mark the rows that cannot be trained on with a ``kind`` and a ``reason``."""

import json

import numpy as np
import pandas as pd
from tqdm import tqdm

from alzoo.cohorts.identity import DIGESTS, same_scans
from alzoo.data.cache import InputCache
from alzoo.data.parallel import attempt, map_scans
from alzoo.errors import AlzooError, ScanRefused
from alzoo.imaging.reading import read_scan
from alzoo.jobs.ranks import rank, world_size

NO_LABEL, OTHER_CLASS, NO_SPLIT = "no label", "not a class of this task", "in no part of the given split"
REFUSED, COPY = "scan refused", "copy of another image"


def preprocess(rows: pd.DataFrame, cache: InputCache, *, prepared: bool) -> None:
    """Fill the cache, and give each row that is still in use its ``DIGESTS`` or its refusal."""
    images = rows.loc[rows["kind"] == "", "image"]
    if images.empty:
        raise AlzooError(f"No scan is left to train on. The first is {rows['image'].iloc[0]}: {rows['reason'].iloc[0]}")
    # Each process starts at its own place in the list, and later finds the others' work in the cache.
    images = images.loc[np.roll(images.index, -(len(images) * rank() // world_size()))]
    entries = map_scans(cache.entry, images.tolist())
    rows[[*DIGESTS, "grid"]] = ""
    rows.loc[images.index, ["kind", "reason", *DIGESTS, "grid"]] = [
        (REFUSED, entry.reason, "", "", "", "")
        if isinstance(entry, ScanRefused)
        else ("", "", entry.file_digest, entry.scan_digest, entry.input_digest, entry.source_grid)
        for entry in tqdm(entries, "Preparing", total=len(images), unit="scan", disable=rank() > 0 or None)
    ]
    if not (rows["kind"] == "").any():
        image, reason = rows.loc[images.index[0], ["image", "reason"]]
        if not prepared and "--prepared" not in reason and not isinstance(attempt(read_scan, image), ScanRefused):
            reason += " If these are slabs or volumes that are already in a standard space, pass --prepared."
        raise AlzooError(f"Every scan was refused. The first is {image}: {reason}")
    if prepared:
        usual = rows.loc[rows["kind"] == "", "grid"].mode().iloc[0]
        odd = (rows["kind"] == "") & (rows["grid"] != usual)
        rows.loc[odd, "reason"] = rows.loc[odd, "grid"] + f", but the other prepared images have {usual}."
        rows.loc[odd, "kind"] = REFUSED


def leave_out_copies(rows: pd.DataFrame, source: str) -> None:
    """Keep the first row of each scan."""
    usable = rows[rows["kind"] == ""]
    usable = usable.assign(scan=same_scans(usable))
    for _, copies in usable[usable.duplicated("scan", keep=False)].groupby("scan"):
        first = copies.iloc[0]
        for line, other in copies[copies["target"] != first["target"]].iterrows():
            raise AlzooError(
                f"{source}, lines {first.name} and {line}: {first['image']} and {other['image']} are the same scan, but"
                f" one is {first['target']} and the other {other['target']}. Remove the wrong row."
            )
        rows.loc[copies.index[1:], ["kind", "reason"]] = COPY, f"The same image as {first['image']}"


def aliases(rows: pd.DataFrame) -> list[str]:
    """For each row, as JSON, the ids and datasets that its ``person`` has only in rows that are left out."""
    ids = rows.sort_values("kind").drop_duplicates(["participant_id", "dataset"])
    lost = ids[(ids["kind"] != "") & ids["person"].isin(ids.loc[ids["kind"] == "", "person"])].groupby("person")
    found = {name: json.dumps(sorted(group[["participant_id", "dataset"]].to_numpy().tolist())) for name, group in lost}
    return [found.get(name, "") for name in rows["person"]]
