"""95% intervals from resampling participants. A person's scans are alike, so they are drawn together."""

from collections.abc import Callable, Mapping
from typing import TypedDict

import numpy as np
from scipy import special

REPLICATES = 2000
TAIL = 0.025
SHARE, DIFFERENCE = (0.0, 1.0), (-1.0, 1.0)
# With fewer participants than this, resampling alone understates the uncertainty.
FEW_PARTICIPANTS = 10
NO_WIDTH = 1e-12
# Rows x replicates held at once: small enough to stay in the processor's cache, whatever the table's size.
BATCH_CELLS = 500_000

Statistic = Callable[[np.ndarray], Mapping[str, np.ndarray]]


class Estimate(TypedDict):
    """A value and its 95% interval. The ends are None where the sample is too small or uniform to give any."""

    value: float
    low: float | None
    high: float | None


def resample(
    statistic: Statistic, n_participants: int, *, n_rows: int, replicates: int = REPLICATES
) -> dict[str, np.ndarray]:
    """Each output of ``statistic`` on the sample itself (element 0) and on every replicate.

    The draws depend only on ``n_participants``, so two statistics of the same people are paired.

    Args:
        statistic: Maps weights (participants, replicates) to ``{name: (replicates,)}``.
        n_participants: The number of people.
        n_rows: The number of rows behind the statistic, which sets only the batch size.
        replicates: How many to draw.
    """
    generator = np.random.default_rng(0)
    batches = [statistic(np.ones((n_participants, 1), dtype=np.int32))]
    batch_size = max(16, BATCH_CELLS // n_rows)
    for start in range(0, replicates, batch_size):
        size = min(batch_size, replicates - start)
        cells = generator.integers(n_participants, size=(size, n_participants)) * size + np.arange(size)[:, None]
        weights = np.bincount(cells.ravel(), minlength=n_participants * size)
        batches.append(statistic(weights.astype(np.int32).reshape(n_participants, size)))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def estimate(
    samples: np.ndarray, support: int, *, bounds: tuple[float, float] | None = None, comparisons: int = 1
) -> Estimate | None:
    """The expanded percentile interval of one output of ``resample``, or None if the value is undefined.

    Plain percentiles are too narrow in small samples, so the tails are set as in Student's t interval.

    Resampling knows only the kinds of participant that the sample holds. Where these are few or all alike, the
    interval also allows for the largest share of people that so many draws could have missed, lying at either of the
    ``bounds``. For a proportion of 0 or 1 that is the exact binomial interval. Without bounds there is then none.

    Args:
        samples: The value, then its replicates. Those that are NaN, having missed a class, are ignored.
        support: The number of participants that the value rests on.
        bounds: The least and greatest possible value.
        comparisons: Widen the interval so that this many all hold together (Bonferroni).
    """
    value, replicates = float(samples[0]), samples[np.isfinite(samples)]
    if not np.isfinite(value):
        return None
    tail, ends = TAIL / comparisons, [value]
    if support > 1:
        widened = special.ndtr(np.sqrt(support / (support - 1)) * special.stdtrit(support - 1, tail))
        ends += np.quantile(replicates, [widened, 1 - widened]).tolist()
    if support < FEW_PARTICIPANTS or np.ptp(ends) < NO_WIDTH:
        if bounds is None:
            return Estimate(value=value, low=None, high=None)
        ends += [value + _missed(support, tail) * (bound - value) for bound in bounds]
    return Estimate(value=value, low=min(ends), high=max(ends))


def difference(a: np.ndarray, b: np.ndarray, support: int, *, shares: bool, comparisons: int = 1) -> Estimate | None:
    """``estimate`` for ``a - b``. If only one side never varies, as a perfect score does not, its doubt is added."""
    found = estimate(a - b, support, bounds=DIFFERENCE if shares else None, comparisons=comparisons)
    if found is None or found["low"] is None or found["high"] is None or not shares:
        return found
    a_uniform, b_uniform = (np.nanmax(side) - np.nanmin(side) < NO_WIDTH for side in (a, b))
    if a_uniform == b_uniform:
        return found
    value, missed = found["value"], _missed(support, TAIL / comparisons)
    room_below = a[0] if a_uniform else 1 - b[0]
    below = np.hypot(value - found["low"], missed * room_below)
    above = np.hypot(found["high"] - value, missed * (1 - room_below))
    return Estimate(value=value, low=max(float(value - below), -1.0), high=min(float(value + above), 1.0))


def _missed(support: int, tail: float) -> float:
    return float(1 - tail ** (1 / max(support, 1)))
