"""Predictions as a user hands them over: a run, a folder of scores, a table or a DataFrame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from alzoo.errors import AlzooError
from alzoo.evaluation.predictions import read_predictions
from alzoo.evaluation.scored import Scored
from alzoo.files import PathLike
from alzoo.record import RECORD_FILE, SPLITS_FILE, TrainingRecord
from alzoo.tables import read_table

TABLE = "predictions.tsv"


@dataclass(frozen=True)
class Source:
    """A predictions table, with whatever its folder says about how it was made. A DataFrame has no ``path``."""

    table: pd.DataFrame
    scored: Scored
    path: Path | None = None
    splits: pd.DataFrame | None = None

    @classmethod
    def read(cls, given: PathLike | pd.DataFrame) -> Self:
        if isinstance(given, pd.DataFrame):
            table = read_predictions(given)
            return cls(table, Scored.of(table))
        path = Path(given)
        if path.is_dir() and not (path := path / TABLE).is_file():
            raise AlzooError(f"{given} holds no {TABLE}. Name a table, or a run that has held-out predictions.")
        run = path.parent
        record = TrainingRecord.load(run) if path.name == TABLE and (run / RECORD_FILE).is_file() else None
        splits = read_table(run / SPLITS_FILE) if record and (run / SPLITS_FILE).is_file() else None
        table = read_predictions(path)
        return cls(table, Scored.of(table, record, source=path), path.resolve(), splits)

    def beside(self, name: str) -> pd.DataFrame | None:
        """Another table of the same run or folder of scores, if there is one."""
        if self.path is None or self.path.name != TABLE or not self.path.with_name(name).is_file():
            return None
        return read_table(self.path.with_name(name))
