"""The points of ROC and calibration curves."""

from typing import Any

import numpy as np

CALIBRATION_BINS = 10


def roc_points(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates from (0, 0) to (1, 1), one for each distinct score. Both classes must occur."""
    _, rank = np.unique(-scores, return_inverse=True)
    false, true = (np.r_[0, np.bincount(rank, weights).cumsum()] for weights in (~positive, positive))
    return false / false[-1], true / true[-1]


def reliability(targets: np.ndarray, probabilities: np.ndarray) -> list[dict[str, Any]]:
    """Predicted against observed frequency in ten equal bins; empty bins are skipped.

    With two classes the event is the positive class. With more, it is that the predicted class is right.
    """
    if probabilities.shape[1] == 2:
        predicted, happened = probabilities[:, 1], targets == 1
    else:
        predicted, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == targets
    edges = np.linspace(0, 1, CALIBRATION_BINS + 1)
    bins = np.searchsorted(edges[1:-1], predicted)
    return [
        {
            "from": round(float(edges[index]), 6),
            "to": round(float(edges[index + 1]), 6),
            "n_scans": int((bins == index).sum()),
            "predicted": float(predicted[bins == index].mean()),
            "observed": float(happened[bins == index].mean()),
        }
        for index in np.unique(bins)
    ]
