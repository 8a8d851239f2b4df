"""Agreement between repeat scans of one person."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from alzoo.evaluation.bootstrap import SHARE, estimate, resample
from alzoo.evaluation.metrics import ratio
from alzoo.evaluation.scored import Scored

# Scores are kept this far from 0 and 1, where the logit is infinite.
SCORE_MARGIN = 1e-6


def repeat_agreement(scored: Scored, *, same: str | None = None) -> dict[str, Any] | None:
    """How alike the results are within each series: a participant's two or more scans with one true class.

    Args:
        scored: The rows.
        same: A column, such as ``date``, that the scans of a series must also share.

    Returns:
        None if there is no series. ``same_prediction`` is the share of series whose scans all get one class. ``icc``
        is the one-way intraclass correlation of the score's logit, for two classes. ``consistency`` counts each
        class's series as Yee et al. count MIRIAD's participants.
    """
    if same is not None:
        scored = scored[scored.column(same) != ""]
    keys = pd.DataFrame({"who": scored.participants, "target": scored.targets, "when": scored.column(same or "")})
    repeated = keys.duplicated(keep=False).to_numpy()
    if not repeated.any():
        return None
    scored = scored[repeated]
    series = keys[repeated].groupby(list(keys)).ngroup().to_numpy()
    first = np.unique(series, return_index=True)[1]
    owners, targets, sizes = scored.participants[first], scored.targets[first], np.bincount(series)

    predicted = scored.predicted
    right = np.bincount(series, predicted == scored.targets)
    unanimous = np.bincount(series, predicted != predicted[first][series]) == 0
    logits = special.logit(scored.probabilities[:, -1].clip(SCORE_MARGIN, 1 - SCORE_MARGIN))

    def statistic(weights: np.ndarray) -> dict[str, np.ndarray]:
        drawn = weights[owners].astype(float)
        return {"same_prediction": unanimous @ drawn / drawn.sum(axis=0), "icc": _icc(logits, series, drawn)}

    support = scored.n_participants
    samples = resample(statistic, support, n_rows=len(sizes))
    outcomes = {
        "always_right": right == sizes,
        "sometimes_right": (right > 0) & (right < sizes),
        "never_right": right == 0,
    }
    return {
        "n_scans": len(scored),
        "n_participants": support,
        "n_series": len(sizes),
        "same_prediction": estimate(samples["same_prediction"], support, bounds=SHARE),
        "icc": estimate(samples["icc"], support) if len(scored.classes) == 2 and support > 1 else None,
        "consistency": {
            scored.classes[k]: {name: int(hit[targets == k].sum()) for name, hit in outcomes.items()}
            for k in np.unique(targets)
        },
    }


def _icc(values: np.ndarray, series: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """ICC(1) for series of unequal length, under each column of weights (series, replicates).

    ICC = (MSB - MSW) / (MSB + (k0 - 1) MSW), with k0 = (N - sum(k^2) / N) / (series - 1).
    """
    # Taking off one of the values leaves exact zeros for a constant score, whose ICC is undefined.
    values = values - values[0]
    sizes = np.bincount(series)
    means = np.bincount(series, values) / sizes
    n_series, n_values = weights.sum(axis=0), sizes @ weights
    within = ratio(np.bincount(series, (values - means[series]) ** 2) @ weights, n_values - n_series)
    between = ratio((sizes * means**2) @ weights - ((sizes * means) @ weights) ** 2 / n_values, n_series - 1)
    k0 = ratio(n_values - sizes**2 @ weights / n_values, n_series - 1)
    with np.errstate(invalid="ignore"):
        return ratio(between - within, between + (k0 - 1) * within)
