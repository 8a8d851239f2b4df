"""Train and score for a reproduction, through the configs that ``alzoo train`` and ``alzoo evaluate`` run."""

import json
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from alzoo.bundle.configs import (
    Config,
    Recipes,
    apply_overlay,
    build_overlay,
    parsed,
    read_config,
    recipe_list,
    run_workflow,
)
from alzoo.bundle.folders import find_bundle
from alzoo.cohorts import load_cohort, write_cohort
from alzoo.data.fingerprint import digest
from alzoo.data.labels import choose_task
from alzoo.data.study import without_results
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.reproduction.results import Run, Scores
from alzoo.reproduction.workspace import Workspace
from alzoo.scoring.journal import file_digest
from alzoo.scoring.predictor import scoring_config
from alzoo.training.launch import PASSING_SETTINGS, check_destination, train_bundle


class Experiments:
    """The user's recipes and settings apply to every training, on top of the experiment's own recipe.

    Attributes:
        runs: Each distinct training so far.
        scores: Each scoring so far.
    """

    def __init__(
        self, name: PathLike, *, cohort: PathLike, out: Path, recipe: Recipes, overwrite: bool, settings: dict[str, Any]
    ) -> None:
        check_destination(out, settings)
        self.bundle = find_bundle(name)
        self.source = cohort
        self.settings = settings
        self.recipes = recipe_list(recipe)
        self.runs: dict[str, Run] = {}
        self.scores: list[Scores] = []
        self._digests: dict[str, str] = {}
        self.workspace = Workspace(out, self.config()["bundle_name"], overwrite=overwrite)

    @cached_property
    def cohort(self) -> pd.DataFrame:
        return without_results(load_cohort(self.source))

    def config(self, recipe: str | None = None, **settings: Any) -> Config:
        """The train config of an experiment, without what only says where it runs."""
        config = read_config(self.bundle, "train")
        overlay = build_overlay(self.bundle, config, self._recipes(recipe), self.settings | settings)
        return apply_overlay(config, {k: v for k, v in overlay.items() if k not in PASSING_SETTINGS})

    def uses(self, setting: str) -> bool:
        """Whether the training depends on a setting. A recipe may have replaced the part that did."""
        return f'"@{setting}"' in json.dumps(self.config() | {"settings": None})

    def trainable_classes(self, rows: pd.DataFrame, recipe: str | None = None) -> list[str]:
        """The classes of an experiment of which ``rows`` has enough to split. No scan is read."""
        with parsed(self.config(recipe)) as parser:
            plan, tasks = (parser.get_parsed_content(name) for name in ("study#plan", "paper_tasks"))
        try:
            task = choose_task(rows, label=None, classes=None, paper_tasks=tasks)
        except AlzooError:
            return []
        targets = rows[task.label].map(task.label_map).dropna()
        units = rows.loc[targets.index, "participant_id" if plan.unit == "participant" else "image"]
        classes = []
        for name in task.classes:
            try:
                if plan.unit != "slice":
                    plan.check_counts(units, targets, [name])
            except AlzooError:
                continue
            classes.append(name)
        return classes

    def train(self, name: str, rows: pd.DataFrame, recipe: str | None = None, **settings: Any) -> Run:
        """Train into ``runs/name``, unless another experiment has had the same config and rows."""
        config = json.loads(json.dumps(self.config(recipe, **settings)), parse_int=float)  # 0 and 0.0 are the same
        key = digest(config, self._content(rows))

        def work(folder: Path) -> None:
            tqdm.write(f"Training {name}", file=sys.stderr)
            train_bundle(
                self.bundle,
                cohort=self._table(name, rows),
                out=folder,
                recipe=self._recipes(recipe),
                overwrite=self.workspace.overwrite,
                settings=self.settings | settings,
            )

        if key not in self.runs:
            self.runs[key] = Run(self.workspace.step(f"runs/{name}", key, work), key)
        return self.runs[key]

    def train_what_there_is(self, name: str, **settings: Any) -> Run:
        """Train the bundle's own task on the whole cohort, less any class that is too small to split."""
        classes = self.trainable_classes(self.cohort)  # with fewer than two, the training says what is wrong
        return self.train(name, self.cohort, None, **settings, classes=classes if len(classes) > 1 else None)

    def score(self, name: str, run: Run, rows: pd.DataFrame, *, held_out: bool) -> Scores:
        """Score into ``scores/name``, as ``alzoo evaluate`` does if ``held_out`` and otherwise as ``alzoo predict``."""

        def work(folder: Path) -> None:
            (folder / "metrics.json").unlink(missing_ok=True)
            given = {"dataset_dir": self._table(name, rows), "output_dir": folder, "overwrite": True}
            config = scoring_config(run.folder, "evaluate" if held_out else "inference", self.placement | given)
            with parsed(config) as parser:
                run_workflow(parser)

        self.scores.append(Scores(self.workspace.step(f"scores/{name}", digest(run.key, self._content(rows)), work)))
        return self.scores[-1]

    @property
    def placement(self) -> dict[str, Any]:
        """The settings that scoring takes from the command, not from the run."""
        return {name: value for name, value in self.settings.items() if name == "device"}

    @property
    def refused(self) -> list[str]:
        """A line for each scan that a training or a scoring refused."""
        tables = [run.refused for run in self.runs.values()] + [scores.refused for scores in self.scores]
        lines = (f"{row.image}: {row.reason}" for rows in tables for row in rows.itertuples())
        return list(dict.fromkeys(lines))

    def digests(self, images: Sequence[str]) -> list[str]:
        self._digests |= {image: file_digest(image) for image in images if image not in self._digests}
        return [self._digests[image] for image in images]

    def _content(self, rows: pd.DataFrame) -> str:
        return rows.assign(image=self.digests(rows["image"].tolist())).to_csv(index=False)

    def _table(self, name: str, rows: pd.DataFrame) -> Path:
        path = self.workspace.out / "cohorts" / f"{name}_{digest(self._content(rows))[:8]}.tsv"
        write_cohort(rows, path)
        return path

    def _recipes(self, recipe: str | None) -> list[PathLike]:
        return [*([recipe] if recipe else []), *self.recipes]
