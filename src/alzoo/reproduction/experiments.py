"""Run a plan's trainings and evaluations into one folder. Each is a step, which is skipped once it has finished."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from alzoo.bundle.leakage import SeenParticipants
from alzoo.cohorts import read_cohort, use_prepared, without_results, write_cohort
from alzoo.data.fingerprint import digest
from alzoo.data.triage import REFUSED
from alzoo.evaluation import evaluate_predictions
from alzoo.evaluation.formatting import counted
from alzoo.evaluation.scored import Scored
from alzoo.files import read_json, write_json
from alzoo.jobs import Job
from alzoo.jobs.output import STATE
from alzoo.record import SPLITS_FILE, TrainingRecord
from alzoo.reproduction.planning import Plan
from alzoo.reproduction.progress import forecasting, log
from alzoo.reproduction.protocol import FIRST, Evaluation
from alzoo.reproduction.results import Result, find, in_parts, read_result, with_rows
from alzoo.scoring.journal import file_digest
from alzoo.scoring.launch import score_scans
from alzoo.training.launch import train_bundle


class Experiments:
    """The trainings and evaluations of a plan.

    Attributes:
        results: By the name of each training and evaluation that ran.
        origin: The training behind each of those.
        used: The scans that were trained or tested on, in a table for each step.
        refused: The reason for each scan that a step refused.
    """

    def __init__(self, plan: Plan, out: Path, *, overwrite: bool) -> None:
        self.plan, self.out, self.overwrite = plan, out, overwrite
        self.results: Result = {}
        self.origin: dict[str, str] = {}
        self.used: list[pd.DataFrame] = []
        self.refused: dict[str, str] = {}
        # Trainings with the same config and scans share a key and one run. 0 and 0.0 are the same setting.
        self.keys = {
            name: digest(json.loads(json.dumps(planned.config), parse_int=float), self._content(planned.rows))
            for name, planned in plan.trainings.items()
        }
        self._steps: dict[str, str | None] = {}  # None marks a folder of an earlier reproduction
        self._visited: set[str] = set()

    def folder(self, training: str) -> Path:
        return self.out / "runs" / next(name for name, key in self.keys.items() if key == self.keys[training])

    def record(self, result: str) -> TrainingRecord:
        return TrainingRecord.load(self.folder(self.origin[result]))

    def scoring_settings(self, training: str) -> dict[str, Any]:
        prepared = self.plan.trainings[training].config["prepared"]
        return {"prepared": prepared, "device": self.plan.settings.get("device", "auto")}

    @contextmanager
    def owning_folder(self) -> Iterator[None]:
        settings = {f"--{name}": value for name, value in self.plan.chosen.items()}
        settings = {"the paper": self.plan.protocol.title, **settings, "the recipe or the training scans": self.keys}
        with Job(self.out, "reproduction", overwrite=self.overwrite, settings=settings, repeatable=True) as job:
            (job.work / "begun").touch()  # so that other settings are refused by name
            listed = self.out / "reproduction.json"
            steps = read_json(listed).get("steps", {}) if listed.is_file() else {}
            self._note(steps if job.resumed else dict.fromkeys(steps))
            yield
            for name in self._steps.keys() - self._visited:
                _discard(self.out, name)
            self._note({name: key for name, key in self._steps.items() if name in self._visited})

    def run(self) -> None:
        distinct = {self.folder(name).name: self.plan.trainings[name] for name in self.keys}
        left = {name: planned for name, planned in distinct.items() if not self._steps.get(f"runs/{name}")}
        epochs = {name: planned.epochs_in_all for name, planned in left.items()}
        done = f", and {len(distinct) - len(left)} finished earlier" if len(left) < len(distinct) else ""
        log.info(
            "%s to run (%s in all)%s.", counted(len(left), "training"), counted(sum(epochs.values()), "epoch"), done
        )
        work = sum(epochs[name] * len(planned.rows) for name, planned in left.items())
        for name, planned in self.plan.trainings.items():
            with forecasting(work / len(planned.rows)) if name == next(iter(left), None) else nullcontext():
                self._train(name)
        first = next(iter(self.results))
        self.results[FIRST], self.origin[FIRST] = self.results[first], first
        for name, evaluation in self.plan.protocol.evaluations.items():
            if source := find(self.results, evaluation.of):
                self.origin[name] = self.origin[evaluation.of.split("/")[0]]
                self.results[name] = self._evaluate(name, evaluation, source)

    def step(self, name: str, key: str, work: Callable[[Path, bool], object]) -> Path:
        """Call ``work`` with the step's folder and whether to overwrite it, unless it has finished with this key."""
        self._visited.add(name)
        key = digest(key, self.plan.reporting)
        if self._steps.get(name) != key or not (self.out / name).is_dir():
            if self._steps.get(name):  # a run keeps its weights, because only its report can have changed
                others = {other: done for other, done in self._steps.items() if other != name}
                self._note(others if name.startswith("runs/") else others | {name: None})
            work(self.out / name, self.overwrite or name in self._steps)
            self._note(self._steps | {name: key})
        return self.out / name

    def _train(self, name: str) -> None:
        planned, folder = self.plan.trainings[name], self.folder(name)

        def work(out: Path, overwrite: bool) -> None:
            log.info("Training %s", name)
            cohort, recipe, settings = self._table(name, planned.rows), planned.recipes, planned.settings
            train_bundle(
                self.plan.bundle, cohort=cohort, out=out, recipe=recipe, overwrite=overwrite, settings=settings
            )

        self.step(f"runs/{folder.name}", self.keys[name], work)
        self.origin[name] = name
        self.results[name] = read_result(folder, self.record(name))
        self.used.append(read_cohort(folder / SPLITS_FILE))
        if self.record(name).left_out.get(REFUSED):
            left_out = read_cohort(folder / "left_out.tsv")
            self.refused |= left_out[left_out["kind"] == REFUSED].set_index("image")["reason"].to_dict()

    def _evaluate(self, name: str, evaluation: Evaluation, source: Result) -> Result | None:
        record, result = self.record(name), source if evaluation.scans == "test" else self._score(name, evaluation)
        if result and evaluation.where:
            rows = result["scored"].rows
            rows = rows[(rows.reindex(columns=list(evaluation.where)) == pd.Series(evaluation.where)).all(axis=1)]
            if rows.empty:
                return None
            metrics = evaluate_predictions(rows, record=record, baseline=())
            result = with_rows(metrics | {"warnings": []}, Scored.of(rows, record))  # a chosen group may have one class
        if result and evaluation.parts != "whole":
            return in_parts(result["scored"], evaluation, seed=record.seed)
        return result

    def _score(self, name: str, evaluation: Evaluation) -> Result | None:
        """``unseen``: everyone outside the training. ``all``: the training's own scans, those trained on too."""
        training, record, held_out = self.origin[name], self.record(name), evaluation.scans == "unseen"
        run, given = self.folder(training), self.scoring_settings(training)
        if held_out:
            rows, given = self.plan.cohort.drop(self.plan.trainings[training].rows.index), given | self.plan.reporting
        else:
            rows = without_results(read_cohort(run / SPLITS_FILE)).drop_duplicates("image")

        def work(out: Path, overwrite: bool) -> None:
            chosen = rows
            if held_out:
                seen, scans = SeenParticipants(run, record), use_prepared(rows) if given["prepared"] else rows
                unseen_by = seen.unseen_by(seen.with_digests(scans))
                chosen = rows.drop(scans.index[[len(members) < len(seen.folds) for members in unseen_by]])
            if chosen.empty:
                _discard(self.out, f"scores/{name}")
            else:
                places = {"dataset_dir": self._table(name, chosen), "output_dir": out, "overwrite": overwrite}
                score_scans(run, "evaluate" if held_out else "inference", given | places)

        if rows.empty:
            return None
        folder = self.step(f"scores/{name}", digest(self.keys[training], held_out and self._content(rows)), work)
        if not (folder / "predictions.tsv").is_file():
            return None
        table = read_cohort(folder / "predictions.tsv")
        self.refused |= table[table["status"] != "ok"].set_index("image")["reason"].to_dict()
        if not held_out:
            return with_rows({}, Scored.of(table.drop(columns="trained_on", errors="ignore"), record))
        if not (folder / "metrics.json").is_file():
            return None
        result = read_result(folder, record)
        self.used.append(result["scored"].rows)
        return result

    @cached_property
    def _digests(self) -> pd.Series:
        return self.plan.cohort["image"].map(file_digest)

    def _content(self, rows: pd.DataFrame) -> str:
        """Columns that only other rows fill, such as those of a data set that was added, change nothing."""
        return rows.loc[:, (rows != "").any()].assign(image=self._digests).sort_index(axis=1).to_csv(index=False)

    def _table(self, name: str, rows: pd.DataFrame) -> Path:
        write_cohort(rows, path := self.out / "cohorts" / f"{name}.tsv")
        return path

    def _note(self, steps: dict[str, Any]) -> None:
        self._steps = steps
        write_json(self.out / "reproduction.json", {"paper": self.plan.name, "steps": steps})


def _discard(out: Path, step: str) -> None:
    """Remove the files that alzoo's own jobs wrote in a step's folder, and no others."""
    folder = (out / step).resolve()
    if out.resolve() in folder.parents:
        for state in folder.glob(f"{STATE}/*/job.json"):
            with Job(folder, unquote(state.parent.name), overwrite=True, settings={"discarded": True}):
                pass
