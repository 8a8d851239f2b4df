"""The ``folds`` folder of a run: what is being trained, each unfinished fold's checkpoint, each finished fold."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from filelock import FileLock, Timeout

from alzoo.cohorts import write_cohort
from alzoo.errors import AlzooError
from alzoo.files import PathLike, atomic, read_json, refuse_existing, write_json
from alzoo.record import INHERITED_FILE, RECORD_FILE, SPLITS_FILE, WEIGHTS_FILE

RESULTS = ("predictions.tsv", "slice_predictions.tsv", "history.tsv", "left_out.tsv", "metrics.json", "report.html")


def save_tensors(content: Any, path: Path) -> None:
    buffer = io.BytesIO()
    torch.save(content, buffer)  # in memory, so that a full disk is a plain OSError
    with atomic(path) as partial:
        partial.write_bytes(buffer.getbuffer())


class FoldStore:
    """Several jobs, each with its own fold, may share one store.

    Args:
        bundle_root: Gets the weights, their record and the splits.
        output_dir: Gets the folds, the tables and the report.
        settings: Those that shape the result. A run is resumed only with the same.
        overwrite: Discard an earlier run in these folders.
    """

    def __init__(
        self, *, bundle_root: PathLike, output_dir: PathLike, settings: dict[str, Any], overwrite: bool = False
    ) -> None:
        self.bundle_root = Path(bundle_root)
        self.output_dir = Path(output_dir)
        self.folder = self.output_dir / "folds"
        self.settings = {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
        self.overwrite = overwrite is True  # monai.bundle passes --overwrite false as a string
        self._job_file = self.folder / "job.json"
        self._results = [
            *(self.bundle_root / name for name in (WEIGHTS_FILE, RECORD_FILE, SPLITS_FILE, INHERITED_FILE)),
            *(self.output_dir / name for name in RESULTS),
        ]

    def check(self, **job: str) -> None:
        """Refuse to replace another run's results, or to resume with other settings or another ``job``."""
        if self.overwrite:
            return
        if not self._job_file.is_file():
            refuse_existing(*self._results, overwrite=False)
            return
        before = read_json(self._job_file)
        changes = [
            f"--{name} was {before['settings'][name]}, now {value}"
            for name, value in self.settings.items()
            if before["settings"].get(name, value) != value
        ]
        changes = changes or [f"the {name} changed" for name, value in job.items() if before.get(name) != value]
        if changes:
            raise AlzooError(
                f"{self.output_dir} holds another training: {'; '.join(changes)}. Repeat its command to resume it,"
                " choose another folder, or pass --overwrite to start again."
            )

    def begin(self, splits: pd.DataFrame, **job: str) -> None:
        with self.locked():
            self.check(**job)
            if self.overwrite:
                for path in (*self._results, *self.folder.glob("*.pt")):
                    path.unlink(missing_ok=True)
                shutil.rmtree(self.folder / "tensorboard", ignore_errors=True)
            write_json(self._job_file, {"settings": self.settings, **job})
            write_cohort(splits, self.bundle_root / SPLITS_FILE)

    def locked(self) -> FileLock:
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock")

    @contextmanager
    def claiming(self, fold: int) -> Iterator[None]:
        try:
            lock = FileLock(self.folder / f".fold{fold}.lock").acquire(timeout=0)
        except Timeout:
            raise AlzooError(
                f"Another process is training fold {fold} in {self.output_dir}. Give each job its own --fold."
            ) from None
        with lock:
            for leftover in self.folder.glob(f".*.fold{fold}.*pt"):  # from a process killed while it wrote
                leftover.unlink()
            yield

    def checkpoint(self, fold: int) -> Path:
        return self.folder / f"fold{fold}.checkpoint.pt"

    def result(self, fold: int) -> Path:
        """Holds the fold's ``weights``, its ``history`` and the ``logits`` of its test samples."""
        return self.folder / f"fold{fold}.pt"
