"""A MONAI Label app. Its ``main.py`` is one line: ``from alzoo.integrations.label import AlzooApp``."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from fastapi import HTTPException
from monailabel.interfaces.app import MONAILabelApp
from monailabel.interfaces.datastore import Datastore
from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType
from monailabel.interfaces.tasks.train import TrainTask

import alzoo
from alzoo.bundle.configs import read_config
from alzoo.bundle.folders import find_bundle
from alzoo.cohorts import write_cohort
from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import read_json
from alzoo.integrations.label_cohort import class_column, labelled_cohort
from alzoo.record import RESEARCH_ONLY, TrainingRecord
from alzoo.scoring.predictor import Predictor

# What a training request may set, and the bundle's name for each.
TRAIN_OPTIONS = {"max_epochs": "epochs", "folds": "folds", "seed": "seed"}


@contextmanager
def _readable() -> Iterator[None]:
    """Label answers any other exception with a bare 500."""
    try:
        yield
    except ScanRefused as refusal:
        raise HTTPException(422, f"The scan was refused: {refusal.reason}") from None
    except AlzooError as error:
        raise HTTPException(422, str(error)) from None


class Scoring(InferTask):
    """Answers as Label's own classifiers do, with the decision and the caveats added."""

    def __init__(self, root: Path) -> None:
        self.root = root
        record = TrainingRecord.load(root)
        self.caveats = [RESEARCH_ONLY, *record.caveats]
        labels = {name: index for index, name in enumerate(record.classes)}
        super().__init__(InferType.CLASSIFICATION, labels, 3, " ".join([f"{record.bundle}.", *self.caveats]))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor.load(self.root)

    def is_valid(self) -> bool:
        return True

    def __call__(self, request: dict[str, Any]) -> tuple[None, dict[str, Any]]:
        with _readable():
            if not request["image"]:
                raise AlzooError("The datastore has no image with that id.")
            prediction = self.predictor.predict(request["image"])
        scores = [
            {"idx": index, "label": name, "score": score}
            for index, (name, score) in enumerate(prediction.probabilities.items())
        ]
        result = {"prediction": scores, "label_names": self.labels, "decision": prediction.label, **prediction.extras}
        return None, {**result, "threshold": prediction.threshold, "caveats": self.caveats}


class Training(TrainTask):
    """Trains the bundle's protocol afresh on the datastore, into a new numbered run. The bundle is only read."""

    def __init__(self, root: Path, *, runs: Path, cohort: str | None) -> None:
        super().__init__(f"Train {root.name} afresh, split by participant, into a new model.")
        self.root = root
        self.runs = runs
        self.cohort = cohort

    def config(self) -> dict[str, Any]:
        defaults = read_config(self.root, "train")
        return {option: defaults[setting] for option, setting in TRAIN_OPTIONS.items()}

    def finished(self) -> list[Path]:
        """Oldest first. The card is the last file that a training writes."""
        return sorted(card.parents[1] for card in self.runs.glob("*/docs/README.md"))

    def stats(self) -> dict[str, Any]:
        if not (runs := self.finished()):
            return {}
        metadata = read_json(runs[-1] / "configs" / "metadata.json")
        return {"model": runs[-1].name, "held_out": metadata["eval_metrics"], "caveats": metadata["caveats"]}

    def __call__(self, request: dict[str, Any], datastore: Datastore) -> dict[str, Any]:
        settings = {setting: request[option] for option, setting in TRAIN_OPTIONS.items() if option in request}
        with _readable():
            record = TrainingRecord.load(self.root)
            table = labelled_cohort(datastore, record, cohort=self.cohort)
            run = self._new_run()
            write_cohort(table, run / "cohort.tsv")
            settings |= {"label": class_column(record), "classes": record.classes, "split": "participant"}
            outcome = alzoo.train(self.root, cohort=run / "cohort.tsv", out=run, **settings)
        return {"model": run.name, "summary": outcome.summary, "refused": outcome.refused}

    def _new_run(self) -> Path:
        for number in itertools.count(1):
            with suppress(FileExistsError):
                (run := self.runs / f"{self.root.name}-{number:03d}").mkdir(parents=True)
                break
        return run


class AlzooApp(MONAILabelApp):
    """Takes ``--conf models DIR[,DIR]`` and, for labels and participant ids from a table, ``--conf cohort FILE``."""

    _infers: dict[str, InferTask]

    def __init__(self, app_dir: str, studies: str, conf: dict[str, str]) -> None:
        if not conf.get("models"):
            raise AlzooError("Name a run or an exported bundle with --conf models DIR. Separate several with commas.")
        self.roots = [find_bundle(path.strip()).resolve() for path in conf["models"].split(",")]
        if len({root.name for root in self.roots}) < len(self.roots):
            raise AlzooError(
                "Two of the --conf models have the same folder name, by which Label calls them. Rename one."
            )
        super().__init__(app_dir, studies, conf, name="alzoo", description=RESEARCH_ONLY, version=version("alzoo"))

    def init_infers(self) -> dict[str, InferTask]:
        tasks = {root.name: Scoring(root) for root in self.roots}
        for task in tasks.values():
            _ = task.predictor  # weights that do not fit stop the server from starting
        return dict(tasks)

    def init_trainers(self) -> dict[str, TrainTask]:
        return {
            root.name: Training(root, runs=Path(self.app_dir, "model", root.name), cohort=self.conf.get("cohort"))
            for root in self.roots
        }

    def init_remote_datastore(self) -> NoReturn:
        raise AlzooError("This app reads a local folder of scans. Give --studies one.")

    def info(self) -> dict[str, Any]:
        """Label calls this before each inference too, so a model that another process has trained appears at once."""
        runs = [run for trainer in self._trainers.values() for run in trainer.finished()]
        self._infers = self._infers | {run.name: Scoring(run) for run in runs if run.name not in self._infers}
        return super().info()
