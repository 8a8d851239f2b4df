"""What age and sex, or other columns, achieve without the scan. A network that does no better may know only those."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from alzoo.evaluation.columns import (
    DEFAULT_BASELINE,
    Names,
    baseline_columns,
    is_numeric,
    number_column,
    text_column,
)
from alzoo.evaluation.formatting import joined
from alzoo.evaluation.leakage import other_participants
from alzoo.evaluation.metrics import Scores, centred_logits, point_metrics
from alzoo.evaluation.scored import Scored

FOLDS = 10
# A predictor known for fewer of the scored rows than this would make the baseline look weaker than it is.
MIN_KNOWN_SHARE = 0.5


class Baseline:
    """A logistic regression on some of the table's columns, fitted without the participants whom it scores.

    After a single split, or on an outside cohort, it is fitted on the run's other participants. Otherwise it is
    cross-validated on the scored rows alone, so that the same scans get the same baseline from every command.

    Args:
        scored: The rows.
        columns: Numbers or categories.
        splits: The ``splits.tsv``, as text, of each run that scored the rows.

    Attributes:
        scores: None if no baseline can be fitted.
        method: Its ``predictors``, and a ``description`` of what was done.
    """

    def __init__(self, scored: Scored, columns: Names = DEFAULT_BASELINE, splits: Sequence[pd.DataFrame] = ()) -> None:
        self._scored = scored
        named = baseline_columns(scored.rows, columns)
        self._predictors = [name for name in named if _is_known(scored.rows, name)]
        others = (other_participants(scored, table) for table in splits)
        usable = [rows for rows in others if all(_is_known(rows, name) for name in ("target", *self._predictors))]
        self.scores: Scores | None = None
        self._features = np.empty((len(scored), 0))
        sentences = [self._fit(max(usable, key=len, default=None)) if self._predictors else "Not available."]
        if sparse := [name for name in named if name not in self._predictors]:
            sentences.append(f"Most rows lack {joined(sparse)}, which the baseline therefore leaves out.")
        self.method: dict[str, Any] = {"predictors": self._predictors, "description": " ".join(sentences)}

    def combined_with(self, model: Scores) -> Scores | None:
        """The same regression with a model's log odds added, always cross-validated on the scored rows."""
        if self.scores is None:
            return None
        scores = _cross_validated(np.c_[self._features, centred_logits(model.probabilities)], self._scored)
        return scores and _at_least_chance(scores, self._scored)

    def _fit(self, others: pd.DataFrame | None) -> str:
        scored, n_classes = self._scored, len(self._scored.classes)
        if others is not None:
            features = _features(pd.concat([scored.rows[self._predictors], others[self._predictors]]))
            targets = np.r_[np.full(len(scored), -1), pd.Index(scored.classes).get_indexer(others["target"])]
            if (probabilities := _fit_predict(features, targets, n_classes)) is not None:
                self.scores = Scores.of(probabilities[: len(scored)])
                self._features = centred_logits(self.scores.probabilities)
        how = "fitted on the run's training and validation participants"
        if self.scores is None:
            self._features = _features(scored.rows[self._predictors])
            self.scores = _cross_validated(self._features, scored)
            how = f"cross-validated in up to {FOLDS} folds of the evaluated participants"
        if self.scores is None:
            return "Not available: there are too few participants of two classes to fit it."
        text = f"Logistic regression on {joined(self._predictors)}, with the classes weighted equally, {how}."
        if (scores := _at_least_chance(self.scores, scored)) is not self.scores:
            self.scores = scores
            text += " It did worse than chance, which would flatter the model, so equal odds for everyone stand in."
        return text


def participant_folds(scored: Scored, strata: np.ndarray) -> Iterator[np.ndarray]:
    """A mask of the rows of each of up to ``FOLDS`` folds, which share out each stratum's participants evenly."""
    highest = np.zeros(scored.n_participants, dtype=int)
    np.maximum.at(highest, scored.participants, strata)
    order = np.lexsort((np.random.default_rng(0).random(len(highest)), highest))
    folds = (order.argsort() % FOLDS)[scored.participants]
    return (folds == fold for fold in np.unique(folds))


def _at_least_chance(scores: Scores, scored: Scored) -> Scores:
    """In a matched study, whatever goes with the class in one part must go against it in the rest."""
    auc = point_metrics(scored.targets, scores.ranking)["auc"]
    return scores if auc is None or auc >= 0.5 else Scores.of(np.full_like(scores.ranking, 1 / len(scored.classes)))


def _cross_validated(features: np.ndarray, scored: Scored) -> Scores | None:
    """Each fold's regression has a level and slope of its own, which bias a pooled AUC downwards.

    So a row is ranked by its place among all rows under the regression that held it out. That uses no label.
    """
    probabilities, ranking = np.zeros((2, *scored.probabilities.shape))
    for test in participant_folds(scored, scored.targets):
        of_all = _fit_predict(features, np.where(test, -1, scored.targets), len(scored.classes))
        if of_all is None:
            return None
        probabilities[test], ranking[test] = of_all[test], pd.DataFrame(of_all).rank().to_numpy()[test] / len(scored)
    return Scores.of(probabilities, ranking=ranking)


def _fit_predict(features: np.ndarray, targets: np.ndarray, n_classes: int) -> np.ndarray | None:
    """The probabilities of all rows, from a fit on those whose target is not -1."""
    # scikit-learn takes a second to import, which those who only need `decide` should not pay.
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    known = targets >= 0
    if len(np.unique(targets[known])) < 2:
        return None
    model = make_pipeline(
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    ).fit(features[known], targets[known])
    probabilities = np.zeros((len(features), n_classes))
    probabilities[:, model.classes_] = model.predict_proba(features)
    # The solver's last digits depend on the order of the rows, and would break ties between equal ages.
    return probabilities.round(9)


def _is_known(rows: pd.DataFrame, name: str) -> bool:
    return name in rows and len(rows) > 0 and (~np.isnan(_encoded(rows, name)).all(axis=1)).mean() >= MIN_KNOWN_SHARE


def _features(rows: pd.DataFrame) -> np.ndarray:
    return np.hstack([_encoded(rows, name) for name in rows])


def _encoded(rows: pd.DataFrame, name: str) -> np.ndarray:
    """A column of numbers, or an indicator for each category; NaN where the value is missing."""
    if name == "age" or is_numeric(rows, name):
        return number_column(rows, name, signed=name != "age")[:, None]
    cells = text_column(rows, name)
    categories = np.array(sorted(set(cells) - {""}), dtype=object)
    indicators = cells[:, None] == categories[len(categories) == 2 :]
    return np.where((cells == "")[:, None], np.nan, indicators)
