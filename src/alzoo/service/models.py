"""A loaded run, and its answer for one scan."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzoo.errors import AlzooError, ScanRefused
from alzoo.files import PathLike
from alzoo.imaging.reading import read_scan
from alzoo.scoring.explaining import Explainer
from alzoo.scoring.prediction_table import prediction_table
from alzoo.scoring.predictor import Predictor


class Model:
    def __init__(self, predictor: Predictor, *, atlas: PathLike | None = None) -> None:
        self.predictor = predictor
        self.explainer = Explainer(predictor, atlas=atlas)

    def answer(self, address: str, row: Mapping[str, str], *, explain: bool) -> dict[str, Any]:
        """The scan's row of ``predictions.tsv``. With ``explain``, also its ranked regions and its page."""
        try:
            scan = read_scan(address)
            prediction = self.predictor.predict(scan)
        except ScanRefused as refusal:
            return self.refusal(row, refusal.reason)
        answer = self._row(row, list(prediction.probabilities.values()), "")
        if trained_on := self.explainer.was_trained_on(row, address):
            answer["trained_on"] = "yes"
        if explain:
            findings = self.explainer.findings(scan, prediction, row)
            answer["outside_brain"] = findings.outside_brain
            answer["regions"] = None if findings.regions is None else findings.regions.round(5).to_dict("records")
            answer["report"] = self.explainer.page(findings, trained_on=trained_on)
        return answer

    def refusal(self, row: Mapping[str, str], reason: str) -> dict[str, Any]:
        return self._row(row, [np.nan] * len(self.predictor.record.classes), reason)

    def _row(self, row: Mapping[str, str], probabilities: list[float], reason: str) -> dict[str, Any]:
        table = prediction_table(
            pd.DataFrame([row]), np.array([probabilities]), self.predictor.record, reasons=[reason]
        )
        return {name: None if pd.isna(value) else value for name, value in table.to_dict("records")[0].items()}


def load_models(runs: Sequence[PathLike], *, atlas: PathLike | None = None, **settings: Any) -> dict[str, Model]:
    """By the name of each run's folder, in the order given."""
    names = [Path(run).expanduser().resolve().name for run in runs]
    if not names:
        raise AlzooError("There is no model to serve. Pass --model RUN.")
    if twin := next((name for name in names if names.count(name) > 1), None):
        raise AlzooError(f"Two models are in folders called {twin}, and the page shows them by that name. Rename one.")
    return {name: Model(Predictor.load(run, **settings), atlas=atlas) for name, run in zip(names, runs, strict=True)}
