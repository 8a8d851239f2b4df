"""A loaded run, and its answer for one scan."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alzoo.bundle.leakage import SeenParticipants
from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.imaging.sources import content_digest
from alzoo.networks import describe_hardware
from alzoo.reports.captions import class_in_words, decision_rule
from alzoo.scoring.explaining import Explainer
from alzoo.scoring.prediction_table import prediction_table
from alzoo.scoring.predictor import Prediction, Predictor


class Model:
    """A run as the service offers it. As text, it is its line at start-up.

    Attributes:
        description: Its entry in ``GET /models``.
    """

    def __init__(self, name: str, predictor: Predictor, *, atlas: PathLike | None = None) -> None:
        record = predictor.record
        self.name = name
        self.predictor = predictor
        self.hardware = describe_hardware(predictor.device, getattr(predictor.inferer, "precision", "float32"))
        # Now, while the file still holds the weights that were loaded.
        self.weights = predictor.weights_digest
        self.description = {
            "name": name,
            "bundle": record.bundle,
            "weights": self.weights,
            "classes": record.classes,
            "class_names": {each: class_in_words(each) for each in record.classes},
            "threshold": record.threshold,
            "decision_rule": decision_rule(record),
            "caveats": record.caveats,
        }
        self._explainer = Explainer(predictor, atlas=atlas)
        self._seen = SeenParticipants(predictor.root, record)

    def __str__(self) -> str:
        return " ".join([f"Model {self.name}, weights {self.weights[:8]}.", *self.predictor.record.caveats])

    def answer(self, address: str, row: Mapping[str, str], *, explain: bool) -> dict[str, Any]:
        """The scan's row of ``predictions.tsv``. With ``explain``, also its ranked regions and its page.

        Raises:
            ScanRefused: It cannot be scored.
        """
        prediction = self.predictor.predict(address)
        seen = {"trained_on": "yes"} if self._was_trained_on(address, row, prediction) else {}
        answer = self._row(row, list(prediction.probabilities.values()), "") | prediction.extras | seen
        if explain:
            explained = self._explainer.explain(prediction, {**row, **seen, "model": self.name})
            answer["outside_brain"] = explained.outside_brain
            answer["regions"] = None if explained.regions is None else explained.regions.to_dict("records")
            answer["report"] = self._explainer.page(explained)
        return answer

    def refusal(self, row: Mapping[str, str], reason: str) -> dict[str, Any]:
        return self._row(row, [np.nan] * len(self.predictor.record.classes), reason)

    def _was_trained_on(self, address: str, row: Mapping[str, str], prediction: Prediction) -> bool:
        scan = {**row, "digest": content_digest(address), "scan_digest": prediction.scan.digest}
        return len(self._seen.unseen_by(pd.DataFrame([scan]))[0]) < len(self._seen.folds)

    def _row(self, row: Mapping[str, str], probabilities: list[float], reason: str) -> dict[str, Any]:
        table = prediction_table(
            pd.DataFrame([row]), np.array([probabilities]), self.predictor.record, reasons=[reason]
        )
        cells = {name: None if pd.isna(value) else value for name, value in table.to_dict("records")[0].items()}
        return cells | {"model": self.name, "weights": self.weights}


def load_models(runs: Sequence[PathLike], *, atlas: PathLike | None = None, **settings: Any) -> dict[str, Model]:
    """By the name of each run's folder, in the order given."""
    names = [Path(run).expanduser().resolve().name for run in runs]
    if not names:
        raise AlzooError("There is no model to serve. Pass --model RUN.")
    if twin := next((name for name in names if names.count(name) > 1), None):
        raise AlzooError(f"Two models are in folders called {twin}, and the page shows them by that name. Rename one.")
    pairs = zip(names, runs, strict=True)
    return {name: Model(name, Predictor.load(run, **settings), atlas=atlas) for name, run in pairs}
