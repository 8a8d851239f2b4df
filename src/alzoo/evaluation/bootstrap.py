"""95% intervals from resampling participants. A person's scans are alike, so they are drawn together."""

from collections.abc import Callable, Mapping
from typing import TypedDict

import numpy as np
from scipy import special

REPLICATES = 2000
TAIL = 0.025
# Rows x replicates held at once: small enough to stay in the processor's cache, whatever the table's size.
BATCH_CELLS = 500_000

Statistic = Callable[[np.ndarray], Mapping[str, np.ndarray]]


class Estimate(TypedDict):
    """A value and its 95% interval. The ends are None where one participant is all there is to resample."""

    value: float
    low: float | None
    high: float | None


def resample(statistic: Statistic, n_participants: int, *, n_rows: int) -> dict[str, np.ndarray]:
    """Each output of ``statistic`` on the sample itself (element 0) and on every replicate.

    The draws depend only on ``n_participants``, so two statistics of the same people are paired.

    Args:
        statistic: Maps weights (participants, replicates) to ``{name: (replicates,)}``.
        n_participants: The number of people.
        n_rows: The number of rows behind the statistic, which sets only the batch size.
    """
    generator = np.random.default_rng(0)
    batches = [statistic(np.ones((n_participants, 1), dtype=np.int32))]
    batch_size = max(16, BATCH_CELLS // n_rows)
    for start in range(0, REPLICATES, batch_size):
        size = min(batch_size, REPLICATES - start)
        cells = generator.integers(n_participants, size=(size, n_participants)) * size + np.arange(size)[:, None]
        weights = np.bincount(cells.ravel(), minlength=n_participants * size)
        batches.append(statistic(weights.astype(np.int32).reshape(n_participants, size)))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def estimate(samples: np.ndarray, support: int, *, share: bool = False) -> Estimate | None:
    """The expanded percentile interval of one output of ``resample``, or None if the value is undefined.

    Plain percentiles are too narrow in small samples, so the tails are set as in Student's t interval.

    Args:
        samples: The value, then its replicates. Those that are NaN, having missed a class, are ignored.
        support: The number of participants that the value rests on.
        share: The value is a proportion. If it is 0 or 1, every replicate agrees and the bootstrap claims certainty;
            it then gets the exact binomial interval for ``support`` trials.
    """
    value, replicates = float(samples[0]), samples[1:][np.isfinite(samples[1:])]
    if not np.isfinite(value):
        return None
    if share and (value in (0, 1) or support < 2):
        bound = TAIL ** (1 / max(support, 1))
        return Estimate(value=value, low=bound if value == 1 else 0.0, high=1 - bound if value == 0 else 1.0)
    if support < 2 or not len(replicates):
        return Estimate(value=value, low=None, high=None)
    tail = special.ndtr(np.sqrt(support / (support - 1)) * special.stdtrit(support - 1, TAIL))
    low, high = np.quantile(replicates, [tail, 1 - tail])
    return Estimate(value=value, low=min(float(low), value), high=max(float(high), value))
