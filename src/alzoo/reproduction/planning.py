"""Decide which of a protocol's trainings a cohort allows, on which rows and with which settings. No scan is read."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from alzoo.bundle.configs import PASSING_SETTINGS, Recipes, configured, recipe_list
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.bundle.references import Config, references
from alzoo.cohorts import load_cohort, without_results
from alzoo.cohorts.identity import people
from alzoo.data.labels import paper_map
from alzoo.errors import AlzooError
from alzoo.evaluation.columns import check_columns, text_column
from alzoo.files import PathLike
from alzoo.reproduction.protocol import Protocol, Training
from alzoo.training.launch import train_config

FIXED_SETTINGS = ("label", "classes", "paper_tasks", "fold")
REPORTING_SETTINGS = ("baseline", "by")  # changing them writes the reports again, and keeps the weights


@dataclass(frozen=True)
class Planned:
    """A training that will run. ``differences`` says why its results cannot be compared with the paper's."""

    rows: pd.DataFrame
    recipes: list[str]
    settings: dict[str, Any]
    config: Config
    epochs_in_all: int
    differences: list[str]


class NotRun(AlzooError):
    """Why the cohort or the user's recipe does not allow a training."""


class Plan:
    """The user's recipes and settings apply to every training, on top of the training's own recipe.

    Attributes:
        trainings: Those that will run, by name.
        not_run: The reason for each of the others.
        chosen: The user's settings that shape the weights.
        reporting: The baseline and groups of every report.
    """

    def __init__(self, name: PathLike, *, cohort: Any, recipe: Recipes, settings: dict[str, Any]) -> None:
        self.bundle: Path = find_bundle(name)
        self.recipes, self.settings = recipe_list(recipe), settings
        self.recipe_names = ", ".join(Path(recipe).name for recipe in self.recipes)
        self.chosen = _lasting(settings)
        config = train_config(self.bundle, ".", self.recipes, settings)
        self.reporting: Config = {name: settings.get(name, config[name]) for name in REPORTING_SETTINGS}
        self.name = config["bundle_name"]
        self.protocol = Protocol.read(self.bundle, self.name)
        given = [name for name in (*FIXED_SETTINGS, *self.protocol.fixed) if name in settings]
        if given := given or [name for name in ("label", "classes") if config[name] is not None]:
            raise AlzooError(f"--{given[0]} is set by the paper's experiments. To choose it, use `alzoo train`.")
        if not config["test_fraction"]:
            raise AlzooError("--test_fraction 0 leaves no result to report. For a final model, use `alzoo train`.")
        if config.get("tuned_split"):
            raise AlzooError("An overlay from `alzoo tune` holds for one split of one task. Use it with `alzoo train`.")
        cohort_table = load_cohort(cohort, participant_pattern=config.get("participant_pattern"))
        self.cohort = without_results(cohort_table).reset_index(drop=True)
        check_columns(self.cohort, **self.reporting)
        if self.protocol.datasets:
            self.cohort["dataset"] = list(map(self._paper_name, text_column(self.cohort, "dataset")))

        self.trainings: dict[str, Planned] = {}
        self.not_run: dict[str, str] = {}
        ran: list[Training] = []
        for name, training in self.protocol.trainings.items():
            if training.run == "as_fallback" and any(earlier.run != "as_fallback" for earlier in ran):
                continue
            if training.like_first and ran:
                training = replace(ran[0], settings=ran[0].settings | training.settings)
            try:
                self.trainings[name] = self._planned(training)
                ran.append(training)
            except NotRun as reason:
                self.not_run[name] = str(reason)
        if not ran:
            raise AlzooError(" ".join(["No training can run.", *(f"{k}: {why}" for k, why in self.not_run.items())]))

    def _paper_name(self, dataset: str) -> str:
        matches = (name for name, pattern in self.protocol.datasets.items() if re.fullmatch(pattern, dataset, re.I))
        return next(matches, dataset or "Unnamed")

    def _planned(self, training: Training) -> Planned:
        own = recipe_list(training.recipe)
        recipes, settings = own + self.recipes, self.settings | training.settings
        paper, config = configured(self.bundle, "train", own), configured(self.bundle, "train", recipes, settings)
        for name, value in training.settings.items():
            if value != paper[name] and name not in references(config):
                raise NotRun(f"The recipe {self.recipe_names} has no use for {name}, which this training varies.")
        strict, tasks, paper_tasks = training.run == "with_every_class", _tasks(config), _tasks(paper)
        if strict and tasks != paper_tasks:
            raise NotRun(f"The recipe {self.recipe_names} replaces the classes of this task with its own.")

        source, rows = self._training_dataset(training.dataset, config) if training.dataset else (None, self.cohort)
        try:
            label, rows, classes, folds = _trainable(rows, config)
        except AlzooError as error:
            if not strict:
                raise
            raise NotRun(f"The cohort has too few labels in the column {' or '.join(tasks)}.") from error
        missing = [name for name in tasks.get(label, ()) if name not in classes]
        if missing and strict:
            raise NotRun(f"The column {label} has too few participants of {', '.join(missing)}.")
        if missing and len(classes) > 1:  # with fewer, the training itself says what is wrong
            settings["classes"] = classes

        differences = []
        if source != training.dataset:
            differences.append(f"the paper trains on {training.dataset}, and this training on {source}")
        paper_label, paper_classes = next(iter(paper_tasks.items()))
        if (label, set(classes)) != (paper_label, set(paper_classes)):
            differences.append(
                f"the paper learns {', '.join(paper_classes)} from the column {paper_label}, and this training"
                f" {', '.join(classes)} from {label}"
            )
        return Planned(rows, recipes, settings, _lasting(config), folds * config["epochs"], differences)

    def _training_dataset(self, preferred: str, config: Config) -> tuple[str, pd.DataFrame]:
        """The paper's data set if it can be split, or else the largest that can, or else all together."""
        found = {}
        for name, rows in self.cohort.groupby(text_column(self.cohort, "dataset")):
            with suppress(AlzooError):
                _, rows, classes, _ = _trainable(rows, config)
                if len(classes) > 1:
                    found[name == preferred, people(rows).nunique(), str(name)] = rows
        return (max(found)[2], found[max(found)]) if found else ("all data sets together", self.cohort)


def _lasting(settings: Config) -> Config:
    return {name: value for name, value in settings.items() if name not in (*PASSING_SETTINGS, *REPORTING_SETTINGS)}


def _tasks(config: Config) -> dict[str, list[str]]:
    """The classes that a config takes from each column."""
    with parsed(config) as parser:
        tasks = parser.get_parsed_content("paper_tasks")
    return {label: list(dict.fromkeys(paper_map(task).values())) for label, task in tasks.items()}


def _trainable(rows: pd.DataFrame, config: Config) -> tuple[str, pd.DataFrame, list[str], int]:
    """The column that a config would learn, the rows that it labels, the classes large enough to split, and folds."""
    with parsed(config) as parser:
        parser["study#source"], parser["study#cache"] = rows, None
        study = parser.get_parsed_content("study")
    task, plan, classes = study.task, study.plan, []
    targets = rows[task.label].map(task.label_map).dropna()
    rows = rows.loc[targets.index]
    for name in task.classes:
        with suppress(AlzooError):
            if plan.unit != "slice":
                plan.check_counts(people(rows) if plan.unit == "participant" else rows["image"], targets, [name])
            classes.append(name)
    return task.label, rows, classes, plan.folds
