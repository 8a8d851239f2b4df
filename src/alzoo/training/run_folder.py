"""The folder of a run while it is trained: what it is a training of, and where each fold is kept."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from monai.bundle import ConfigParser

from alzoo.bundle.configs import PASSING_SETTINGS, literal, read_config
from alzoo.bundle.contents import PARTICIPANT_FILES, RESULT_FILES
from alzoo.bundle.references import Config, copied
from alzoo.bundle.writing import CARD, bundle_files, bundle_outputs, standard_files
from alzoo.cohorts import write_cohort
from alzoo.data.fingerprint import digest
from alzoo.data.study import Study
from alzoo.errors import AlzooError
from alzoo.jobs import Job
from alzoo.jobs.ranks import world_size
from alzoo.record import RECORD_FILE, SPLITS_FILE, WEIGHTS_FILE, TrainingRecord
from alzoo.training.fine_tuning import InitialWeights

# The weights do not depend on these, so a training resumes whatever they are.
_INCIDENTAL = (
    *("dataset_dir", "baseline", "by", "search_space", "members", "class_names", "init"),
    *("tracking_uri", "experiment_name", "run_name", "save_execute_config"),
)


class RunFolder:
    """Several jobs, each with its own ``fold``, may share one.

    Attributes:
        source: The bundle that is trained.
        root: Gets the bundle, the weights and the splits.
        out: Gets the folds, the tables and the report. As a rule it is ``root``.
        config: The effective train config, without what belongs to this one command.
    """

    def __init__(self, parser: ConfigParser) -> None:
        part = parser.get_parsed_content
        self.root, self.out = Path(part("bundle_root")).resolve(), Path(part("output_dir")).resolve()
        self.source = Path(part("source_bundle")).resolve() if "source_bundle" in parser else self.root
        self.fold, self.overwrite = part("fold"), part("overwrite") is True
        self.config = _lasting(parser, read_config(self.source, "train"))
        settings = {f"--{name}": value for name, value in self.config.items() if name not in _INCIDENTAL}
        outputs = {self.root: [*bundle_outputs(self.source), *PARTICIPANT_FILES]}
        outputs.setdefault(self.out, []).extend(RESULT_FILES)
        own_files = [self.root / path for path in (*bundle_files(self.root), CARD)] if self.source == self.root else []
        inputs = [path for path in (part("dataset_dir"), part("init")) if isinstance(path, str | Path)]
        inputs += [Path(part("init"), WEIGHTS_FILE)] if part("init") else []
        self.jobs = [
            Job(
                folder,
                "training",
                overwrite=self.overwrite,
                settings=settings | {"the number of processes": world_size()},
                outputs=patterns,
                inputs=inputs,
                edits=own_files,
                part=None if self.fold is None else f"fold{self.fold}",
                repeatable=True,
            )
            for folder, patterns in outputs.items()
        ]
        self.jobs[0].adopt(_files_of_format_1(self.root))

    def check(self) -> None:
        for job in self.jobs:
            job.check()

    @contextmanager
    def opened(self, study: Study, initial: InitialWeights | None) -> Iterator[None]:
        """Own the folder, and clear it of another training's results if that was asked for."""
        samples = study.splits.filter(["digest", "person", "slice", "target", "fold", "role"])
        for job in self.jobs:
            job.settings["the cohort"] = digest(sorted(samples.astype(str).to_numpy().tolist()))
            job.settings["--init"] = initial and digest(initial.members)
        others = set(self.out.glob("folds/fold*.pt")) - {self.result(self.fold), self.checkpoint(self.fold)}
        if self.fold is not None and self.overwrite and others and self.jobs[-1].changes() != []:
            raise AlzooError(
                f"--fold {self.fold} --overwrite replaces that fold alone, and the others in {self.out} are of another"
                " training. Choose another --out, or leave out --fold to replace them all."
            )
        with ExitStack() as stack:
            for job in self.jobs:
                stack.enter_context(job)
            with self.jobs[0].exclusive():
                self._clear()
                write_cohort(study.splits, self.root / SPLITS_FILE)
            yield

    def checkpoint(self, fold: int) -> Path:
        return self.out / "folds" / f"fold{fold}.checkpoint.pt"

    def result(self, fold: int) -> Path:
        return self.out / "folds" / f"fold{fold}.pt"

    def curves(self, fold: int) -> Path:
        return self.out / "folds" / "tensorboard" / f"fold{fold}"

    def _clear(self) -> None:
        for job in self.jobs:
            if not job.resumed:
                job.remove_stale()  # now, lest old weights stand beside new splits
        if not self.jobs[-1].resumed:
            for path in self.out.glob("folds/tensorboard/fold*/events.out.tfevents.*"):
                path.unlink()
        trained = TrainingRecord.load(self.root).trained_folds if (self.root / RECORD_FILE).is_file() else []
        if self.overwrite and self.fold is not None:
            self.result(self.fold).unlink(missing_ok=True)
        elif trained and not self.overwrite and not (self.out / "folds").is_dir():
            raise AlzooError(
                f"{self.root / WEIGHTS_FILE} already exists, without the folder folds that resuming needs."
                " Choose another --out, or pass --overwrite to train again."
            )


def _lasting(parser: ConfigParser, defaults: Config) -> Config:
    config, cohort = copied(parser.get()), parser.get_parsed_content("dataset_dir")
    passing = (*PASSING_SETTINGS, "initialize", "finalize", "source_bundle", "_meta_")
    config |= {name: defaults[name] for name in passing if name in defaults}
    config["dataset_dir"] = literal(Path(cohort).absolute()) if isinstance(cohort, str | Path) else None
    return {name: value for name, value in config.items() if name in defaults or name not in passing}


def _files_of_format_1(root: Path) -> list[Path]:
    if not (files := standard_files(root)) or not (root / SPLITS_FILE).is_file():
        return files
    patterns = [*RESULT_FILES, *PARTICIPANT_FILES, "folds/job.json"]
    report = (root / "report.html").read_text(encoding="utf-8") if (root / "report.html").is_file() else ""
    parts = (path for folder in ("figures", "tables") for path in root.glob(f"{folder}/*.*"))
    linked = [path for path in parts if path.relative_to(root).as_posix() in report]
    return [*files, *linked, *(path for pattern in patterns for path in root.glob(pattern))]
