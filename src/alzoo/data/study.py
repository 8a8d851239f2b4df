"""A cohort made ready for training: labelled, preprocessed, free of copies, and split."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from tqdm import tqdm

from alzoo.cohorts import load_cohort
from alzoo.data.cache import Entry, InputCache
from alzoo.data.fingerprint import digest
from alzoo.data.labels import PaperTasks, Task, choose_task, paper_map
from alzoo.data.parallel import map_scans
from alzoo.data.splits import TEST, SplitPlan, check_no_overlap
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.jobs.ranks import rank, world_size

NO_DATA = (
    "There is no data to train on. Pass --dataset_dir DIR, where DIR holds cohort.tsv or a study's download."
    " To try it out, make a synthetic cohort with `alzoo simulate --out DIR`."
)
NO_LABEL, OTHER_CLASS, REFUSED, COPY = "no label", "not a class of this task", "scan refused", "copy of another image"
BATCH_COLUMNS = ["image", "participant_id", "subgroup", "dataset", "slice"]
# Added to the cohort's columns in a run's tables.
RESULT_COLUMNS = (
    *("fold", "role", "target", "digest", "slice", "status", "reason", "prediction", "caveat", "trained_on"),
    *("explanation", "saliency_outside_brain"),
)


class Study:
    """Nothing is read until it is needed, so a config that holds a study can be parsed without data.

    Args:
        source: A cohort table, a folder that holds ``cohort.tsv``, or a study's download.
        label: See ``choose_task``; so too ``classes`` and ``paper_tasks``.
        by_slice: Each slice of an input is one sample.
        prepared: The images are in a standard space, so they must all have one size.
    """

    def __init__(
        self,
        *,
        source: PathLike | None,
        cache: InputCache,
        plan: SplitPlan,
        paper_tasks: PaperTasks,
        label: str | None = None,
        classes: Sequence[str] | None = None,
        by_slice: bool = False,
        prepared: bool = False,
    ) -> None:
        if plan.unit == "slice" and not by_slice:
            raise AlzooError("--split slice needs a bundle that learns from slices. Use participant or image.")
        self.source = source
        self.cache = cache
        self.plan = plan
        self.by_slice = by_slice
        self.prepared = prepared
        self._task_settings: dict[str, Any] = {"label": label, "classes": classes, "paper_tasks": paper_tasks}

    @cached_property
    def cohort(self) -> pd.DataFrame:
        if not self.source:
            raise AlzooError(NO_DATA)
        return load_cohort(self.source).reset_index(drop=True)

    @cached_property
    def task(self) -> Task:
        return choose_task(self.cohort, **self._task_settings)

    @property
    def classes(self) -> list[str]:
        """The cohort's classes or, with no cohort, the paper's."""
        if self.source:
            return self.task.classes
        first = next(iter(self._task_settings["paper_tasks"].values()))
        return list(self._task_settings["classes"] or dict.fromkeys(paper_map(first).values()))

    @property
    def left_out(self) -> pd.DataFrame:
        """``image``, ``participant_id``, the ``kind`` of reason and the ``reason``."""
        return self._triage.loc[self._triage["kind"] != "", ["image", "participant_id", "kind", "reason"]]

    @property
    def synthetic(self) -> bool:
        return bool(self.splits.filter(["synthetic"]).isin(["yes"]).any(axis=None))

    @property
    def example(self) -> Entry:
        return self.cache.entry(self.splits["image"].iloc[0])

    @cached_property
    def splits(self) -> pd.DataFrame:
        """One row for each usable scan, or each slice if those are split, in each fold."""
        usable = self._triage[self._triage["kind"] == ""]
        scans = without_results(self.cohort).loc[usable.index].assign(target=usable["target"], digest=usable["digest"])
        units = usable["person"] if self.plan.unit == "participant" else usable["digest"]
        if self.plan.unit == "slice":
            scans = self._by_slice(scans)
            units = scans["digest"] + "#" + scans["slice"].astype(str)
        self.plan.check_counts(units, scans["target"], self.classes)
        roles = self.plan.roles(units, scans["target"])
        splits = pd.concat([scans.assign(fold=k, role=role) for k, role in enumerate(roles)], ignore_index=True)
        if self.plan.unit == "participant":
            check_no_overlap(splits)
        return splits

    @property
    def people(self) -> dict[str, str]:
        """The real person behind each participant id."""
        return dict(self._triage[["participant_id", "person"]].dropna().to_numpy().tolist())

    def seen_by(self, fold: int) -> str:
        """A digest of who trains or validates in a fold. It names nobody, so a config can carry it."""
        rows = self.splits[(self.splits["fold"] == fold) & (self.splits["role"] != TEST)]
        return digest(self.plan.unit, sorted(set(rows["participant_id"])))

    def samples(self, role: str, fold: int | None) -> pd.DataFrame:
        """The rows of ``splits`` with a role in a fold (None: the first), one for each slice of a slice model."""
        if (fold or 0) not in range(self.plan.folds):
            raise AlzooError(f"--fold {fold} does not exist. The folds are numbered 0 to {self.plan.folds - 1}.")
        rows = self.splits[(self.splits["fold"] == (fold or 0)) & (self.splits["role"] == role)]
        return self._by_slice(rows) if self.by_slice and "slice" not in rows and len(rows) else rows

    def data(self, role: str, fold: int | None) -> list[dict[str, Any]]:
        """The samples as a MONAI data list, with the class's index under ``label``. Empty with no cohort."""
        if not self.source:
            return []
        rows = self.samples(role, fold)
        labels = rows["target"].map({name: index for index, name in enumerate(self.classes)})
        return rows.filter(BATCH_COLUMNS).assign(label=labels).to_dict("records")

    def _by_slice(self, scans: pd.DataFrame) -> pd.DataFrame:
        count = self.cache.entry(scans["image"].iloc[0]).input_shape[1]
        return scans.merge(pd.DataFrame({"slice": range(count)}), how="cross")

    @cached_property
    def _triage(self) -> pd.DataFrame:
        """For each row of the cohort, why it is left out or else its target, digest and person."""
        values = self.cohort[self.task.label]
        rows = self.cohort[["image", "participant_id"]].assign(kind="", reason="", digest="", content="", grid="")
        rows["target"] = values.map(self.task.label_map)
        other = rows["target"].isna()
        rows.loc[other, "kind"] = OTHER_CLASS
        rows.loc[other, "reason"] = f"{self.task.label} is " + values[other].replace("", "empty")
        rows.loc[values == "", "kind"] = NO_LABEL
        labelled = rows[rows["kind"] == ""]
        if self.plan.unit != "slice":  # before the slow part
            units = labelled["participant_id" if self.plan.unit == "participant" else "image"]
            self.plan.check_counts(units, labelled["target"], self.classes)
        self._preprocess(rows, labelled["image"])
        if not (rows["kind"] == "").any():
            first = rows[rows["kind"] == REFUSED].iloc[0]
            raise AlzooError(f"Every scan was refused. The first is {first['image']}: {first['reason']}")
        if self.prepared:
            usual = rows.loc[rows["kind"] == "", "grid"].mode().iloc[0]
            odd = (rows["kind"] == "") & (rows["grid"] != usual)
            rows.loc[odd, "reason"] = rows.loc[odd, "grid"] + f", but the other prepared images have {usual}."
            rows.loc[odd, "kind"] = REFUSED
        read = rows[rows["kind"] == ""]
        rows.loc[read.index, "person"] = _people(read["participant_id"], read["content"])
        copies = read.index[read["content"].duplicated()]
        rows.loc[copies, "kind"] = COPY
        rows.loc[copies, "reason"] = "The same image as " + read.groupby("content")["image"].transform("first")[copies]
        return rows

    def _preprocess(self, rows: pd.DataFrame, images: pd.Series) -> None:
        # Each process starts at its own place in the list, and later finds the others' work in the cache.
        images = images.loc[np.roll(images.index, -(len(images) * rank() // world_size()))]
        entries = map_scans(self.cache.entry, images.tolist())
        found = [
            (REFUSED, entry.reason, "", "", "")
            if isinstance(entry, ScanRefused)
            else ("", "", entry.file_digest, entry.input_digest, entry.source_grid)
            for entry in tqdm(entries, "Preparing", total=len(images), unit="scan", disable=rank() > 0 or None)
        ]
        rows.loc[images.index, ["kind", "reason", "digest", "content", "grid"]] = found


def without_results(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that an earlier run added, when its table serves as a cohort."""
    stale = [*RESULT_COLUMNS, *(name for name in table if name.startswith("p_") and "prediction" in table)]
    return table.drop(columns=stale, errors="ignore")


def _people(participants: pd.Series, contents: pd.Series) -> pd.Series:
    """One name for each real person: ids that share an image are taken to be the same."""
    ids, images = pd.factorize(participants)[0], pd.factorize(contents)[0] + len(participants)
    links = coo_array((np.ones(len(ids)), (ids, images)), shape=(2 * len(ids), 2 * len(ids)))
    return participants.groupby(connected_components(links, directed=False)[1][ids]).transform("min")
