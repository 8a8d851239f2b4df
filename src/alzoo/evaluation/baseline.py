"""What age and sex alone achieve. A network that does no better may have learnt only those."""

from dataclasses import replace

import numpy as np
import pandas as pd

from alzoo.evaluation.columns import DEFAULT_BASELINE, Names, baseline_columns
from alzoo.evaluation.scored import Scored, number_column, text_column

CROSS_VALIDATION_FOLDS = 5
# A predictor known for fewer of the scored rows than this would make the baseline look weaker than it is.
MIN_KNOWN_SHARE = 0.5


def with_baseline(
    scored: Scored, splits: pd.DataFrame | None, baseline: Names = DEFAULT_BASELINE
) -> tuple[Scored, dict[str, object]]:
    """Add the probabilities of a logistic regression on age and sex, with the classes weighted equally.

    With ``splits`` (cells of text), it is fitted on each fold's training rows and scores the rows which that fold
    scored; rows of no fold get the mean of all folds, as the ensemble does. Without, it is cross-validated by
    participant on the scored rows themselves.

    Returns:
        The rows, with no baseline if none can be fitted, and the ``predictors`` and a ``description`` of what was done.
    """
    predictors = [
        name for name in baseline_columns(scored.rows, baseline) if _known(scored.rows, name).mean() >= MIN_KNOWN_SHARE
    ]
    if not predictors:
        return scored, {"predictors": [], "description": "Not available: most rows have neither an age nor a sex."}
    if splits is not None:
        training = splits[splits["role"] == "train"]
        if usable := [name for name in predictors if _known(training, name).any()]:
            return _described(
                scored, _on_splits(scored, training, usable), usable, "fitted on each fold's training rows"
            )
    how = f"cross-validated by participant in up to {CROSS_VALIDATION_FOLDS} folds of the evaluated rows"
    return _described(scored, _cross_validated(scored, predictors), predictors, how)


def _described(
    scored: Scored, probabilities: np.ndarray | None, predictors: list[str], how: str
) -> tuple[Scored, dict[str, object]]:
    if probabilities is None:
        return scored, {"predictors": [], "description": "Not available: too few participants to fit on two classes."}
    description = f"Logistic regression on {' and '.join(predictors)}, with the classes weighted equally, {how}."
    return replace(scored, baseline=probabilities), {"predictors": predictors, "description": description}


def _on_splits(scored: Scored, training: pd.DataFrame, predictors: list[str]) -> np.ndarray | None:
    features, folds = _features(scored.rows, predictors), scored.column("fold")
    by_ensemble = ~np.isin(folds, training["fold"].unique())
    total, members = np.zeros_like(scored.probabilities), np.zeros((len(scored), 1))
    for fold, rows in training.groupby("fold"):
        chosen = by_ensemble | (folds == fold)
        if chosen.any():
            targets = pd.Index(scored.classes).get_indexer(rows["target"])
            probabilities = _fit_predict(_features(rows, predictors), targets, features[chosen], len(scored.classes))
            if probabilities is None:
                return None
            total[chosen] += probabilities
            members[chosen] += 1
    return total / members


def _cross_validated(scored: Scored, predictors: list[str]) -> np.ndarray | None:
    # Deal the participants, shuffled within their highest class, into the folds in turn.
    highest = np.zeros(scored.n_participants, dtype=int)
    np.maximum.at(highest, scored.participants, scored.targets)
    order = np.lexsort((np.random.default_rng(0).random(len(highest)), highest))
    folds = (order.argsort() % CROSS_VALIDATION_FOLDS)[scored.participants]

    features, held_out = _features(scored.rows, predictors), np.zeros_like(scored.probabilities)
    for fold in np.unique(folds):
        test = folds == fold
        probabilities = _fit_predict(features[~test], scored.targets[~test], features[test], len(scored.classes))
        if probabilities is None:
            return None
        held_out[test] = probabilities
    return held_out


def _fit_predict(features: np.ndarray, targets: np.ndarray, unseen: np.ndarray, n_classes: int) -> np.ndarray | None:
    # scikit-learn takes a second to import, which those who only need `decide` should not pay.
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    features, targets = features[targets >= 0], targets[targets >= 0]
    if len(np.unique(targets)) < 2:
        return None
    model = make_pipeline(
        SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression(class_weight="balanced")
    ).fit(features, targets)
    probabilities = np.zeros((len(unseen), n_classes))
    probabilities[:, model.classes_] = model.predict_proba(unseen)
    # The solver's last digits depend on the order of the rows, and would break ties between equal ages.
    return probabilities.round(9)


def _known(rows: pd.DataFrame, name: str) -> np.ndarray:
    return ~np.isnan(_features(rows, [name])[:, 0])


def _features(rows: pd.DataFrame, predictors: list[str]) -> np.ndarray:
    sex = text_column(rows, "sex")
    # A numeric code serves as well as F and M, whichever way round it is.
    columns = {
        "age": number_column(rows, "age"),
        "sex": np.select([sex == "F", sex == "M"], [0.0, 1.0], number_column(rows, "sex")),
    }
    return np.column_stack([columns.get(name, number_column(rows, name, signed=True)) for name in predictors])
