"""A cohort made ready for training: labelled, preprocessed, free of copies, and split."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from alzoo.cohorts import CohortSource, identity, load_cohort, use_prepared, without_results
from alzoo.cohorts.added_columns import own_name
from alzoo.cohorts.loading import source_name
from alzoo.data.cache import Entry, InputCache
from alzoo.data.fingerprint import digest
from alzoo.data.given_split import GivenSplit
from alzoo.data.labels import PaperTasks, Task, choose_task, find_column, paper_map
from alzoo.data.splits import TEST, SplitPlan, check_no_overlap
from alzoo.data.triage import NO_LABEL, NO_SPLIT, OTHER_CLASS, REFUSED, aliases, leave_out_copies, preprocess
from alzoo.errors import AlzooError
from alzoo.jobs.ranks import rank

NO_DATA = (
    "There is no data to train on. Pass --dataset_dir DIR, where DIR holds cohort.tsv or a study's download."
    " To try it out, make a synthetic cohort with `alzoo simulate --out DIR`."
)
BATCH_COLUMNS = ["image", "participant_id", "subgroup", "dataset", "slice"]
_ORDER = ("participant_id", "date", "session_id", "digest")  # so that the order of the cohort's rows changes nothing
_log = logging.getLogger(__name__)


class Study:
    """Nothing is read until it is needed, so a config that holds a study can be parsed without data.

    Args:
        source: Anything that ``load_cohort`` reads, with ``participant_pattern`` if it names no participants.
        label: See ``choose_task``; so too ``classes`` and ``paper_tasks``.
        by_slice: Each slice of an input is one sample.
        prepared: The images are in a standard space, so they must all have one size.
        split_column: The column of the cohort that gives the split, in place of ``plan``. None ignores it.

    Attributes:
        notes: What was decided for the user so far. They are logged too, and may name participants.
    """

    def __init__(
        self,
        *,
        source: CohortSource | None,
        cache: InputCache,
        plan: SplitPlan,
        paper_tasks: PaperTasks,
        label: str | None = None,
        classes: Sequence[str] | None = None,
        by_slice: bool = False,
        prepared: bool = False,
        split_column: str | None = "split",
        participant_pattern: str | None = None,
    ) -> None:
        if plan.unit == "slice" and not by_slice:
            raise AlzooError("--split slice needs a bundle that learns from slices. Use participant or image.")
        self.source = source if isinstance(source, pd.DataFrame) else source or None
        self._name = "" if self.source is None else source_name(self.source)
        self.cache = cache
        self.by_slice = by_slice
        self.prepared = prepared
        self.notes: list[str] = []
        self._asked_plan = plan
        self._split_column = None if split_column in (None, "None") else str(split_column)
        self._pattern = None if participant_pattern == "None" else participant_pattern
        self._task_settings: dict[str, Any] = {"label": label, "classes": classes, "paper_tasks": paper_tasks}

    @cached_property
    def cohort(self) -> pd.DataFrame:
        """Indexed by line."""
        if self.source is None:
            raise AlzooError(NO_DATA)
        table = load_cohort(self.source, participant_pattern=self._pattern, line_index=True)
        return without_results(table, keep=self._task_settings["label"])

    @cached_property
    def task(self) -> Task:
        return choose_task(self.cohort, **self._task_settings)

    @property
    def classes(self) -> list[str]:
        """The cohort's classes or, with no cohort, the paper's."""
        if self.source is not None:
            return self.task.classes
        first = next(iter(self._task_settings["paper_tasks"].values()))
        return list(self._task_settings["classes"] or dict.fromkeys(paper_map(first).values()))

    @property
    def plan(self) -> SplitPlan:
        """The plan that was asked for or, where the cohort gives the split, one that describes that."""
        return self._given.plan if self._given else self._asked_plan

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
        scans = self.cohort.loc[usable.index]
        scans = use_prepared(scans) if self.prepared else scans
        scans = scans.assign(**usable[["target", "digest", "scan_digest", "person", "aliases"]])
        scans = scans.sort_values([name for name in _ORDER if name in scans])
        units = scans["person" if self.plan.unit == "participant" else "digest"]
        if self.plan.unit == "slice":
            scans = self._by_slice(scans)
            units = scans["digest"] + "#" + scans["slice"].astype(str)
        if self._given:
            roles = self._given.roles(units, scans["target"], self.classes)
        else:
            self.plan.check_counts(units, scans["target"], self.classes)
            roles = self.plan.roles(units, scans["target"])
        splits = pd.concat([scans.assign(fold=k, role=role) for k, role in enumerate(roles)], ignore_index=True)
        if self.plan.unit == "participant":
            check_no_overlap(splits)
        return splits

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
        """The samples as a MONAI data list, with the class's index under ``label``. Empty with no cohort.

        All of a person's samples carry one ``participant_id``, however the cohort spells it.
        """
        if self.source is None:
            return []
        rows = self.samples(role, fold)
        labels = rows["target"].map({name: index for index, name in enumerate(self.classes)})
        return rows.filter(BATCH_COLUMNS).assign(participant_id=rows["person"], label=labels).to_dict("records")

    def _by_slice(self, scans: pd.DataFrame) -> pd.DataFrame:
        count = self.cache.entry(scans["image"].iloc[0]).input_shape[1]
        return scans.merge(pd.DataFrame({"slice": range(count)}), how="cross")

    @cached_property
    def _given(self) -> GivenSplit | None:
        if self.source is None or self._split_column is None:
            return None
        name, source = self._split_column, self._name
        if (column := find_column(self.cohort, name)) is None:
            if name == "split":
                return None
            raise AlzooError(f"--split_column {name}: {source} has only the columns {', '.join(self.cohort)}.")
        given = GivenSplit.read(source, name, self.cohort[column], self._asked_plan)
        self._note(
            f"The split follows the cohort's column {name}, not --folds. For a new one, pass --split_column None."
            if given
            else f"The cohort's column {name} is not followed: it is empty, or --split or --test_fraction rules it out."
        )
        return given

    def _note(self, note: str) -> None:
        if note and note not in self.notes:
            self.notes.append(note)
            _log.log(logging.DEBUG if rank() else logging.INFO, note)

    @cached_property
    def _triage(self) -> pd.DataFrame:
        """For each row of the cohort, why it is left out or else its target, digests and person."""
        rows = self._labelled()
        self._check_people(rows)  # before the slow part
        preprocess(rows, self.cache, prepared=self.prepared)
        self._check_people(rows)
        leave_out_copies(rows, self._name)
        return rows.assign(aliases=aliases(rows))

    def _labelled(self) -> pd.DataFrame:
        values = self.cohort[own_name(self.task.label)]
        rows = self.cohort.reindex(columns=["image", "participant_id", "dataset"], fill_value="")
        rows = rows.assign(kind="", reason="", target=values.map(self.task.label_map))
        if self._given:
            rows.loc[self._given.parts == "", ["kind", "reason"]] = NO_SPLIT, f"{self._given.column} is empty"
        if self.prepared:
            prepared = use_prepared(self.cohort)["image"]
            rows.loc[prepared.index, "image"] = prepared
            rows.loc[~rows.index.isin(prepared.index), ["kind", "reason"]] = REFUSED, "`alzoo prepare` refused it."
        other = rows["target"].isna()
        rows.loc[other, "kind"] = OTHER_CLASS
        rows.loc[other, "reason"] = f"{self.task.label} is " + values[other].replace("", "empty")
        rows.loc[values == "", "kind"] = NO_LABEL
        return rows

    def _check_people(self, rows: pd.DataFrame) -> None:
        rows["person"] = identity.people(rows)
        self._note(identity.look_alike_note(rows, rows["person"]))
        usable = rows[rows["kind"] == ""]
        if self._given:
            self._given.refuse_dividing(usable)
        elif self.plan.unit != "slice":
            units = usable["person" if self.plan.unit == "participant" else "image"]
            self.plan.check_counts(units, usable["target"], self.classes)
