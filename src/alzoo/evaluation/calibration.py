"""Calibrate each member of an ensemble on scans that it was not trained on, and choose an operating threshold.

Example::

    scored = Scored.of(predictions)
    calibration = calibrate(scored, scored.probabilities[:, None], sensitivity=0.9)
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from alzoo.errors import AlzooError
from alzoo.evaluation.baseline import participant_folds
from alzoo.evaluation.classes import PREFIX
from alzoo.evaluation.formatting import counted
from alzoo.evaluation.metrics import SMALLEST_PROBABILITY, Scores, point_metrics
from alzoo.evaluation.platt import AffineMap, apply_maps, no_maps, own_maps, shared_maps, smoothed
from alzoo.evaluation.scored import Scored

MIN_PARTICIPANTS_IN_A_CLASS = 5
METHODS = {
    "no rescaling": no_maps,
    "Platt scaling with one map for all folds": shared_maps,
    "Platt scaling with a map for each fold": own_maps,
}


@dataclass(frozen=True)
class Calibration:
    """What to ship, and how well the procedure that made it does on participants whom it has not seen.

    Attributes:
        maps: One for each member, fitted on all rows.
        method: The one of ``METHODS`` that made them.
        threshold: For the mean of the members' calibrated probabilities. None with more than two classes.
        goal: What the threshold was chosen for, in words.
        before: The rows as they were given.
        after: The same rows, each judged by maps and a threshold that were fitted without its participant.
    """

    maps: list[AffineMap]
    method: str
    threshold: float | None
    goal: str
    before: Scored
    after: Scored

    @property
    def predictions(self) -> pd.DataFrame:
        """The table of ``after``, with each row's own ``threshold``: the calibrated run's held-out predictions."""
        return self.after.rows


def calibrate(
    scored: Scored, by_member: np.ndarray, *, sensitivity: float | None = None, specificity: float | None = None
) -> Calibration:
    """Choose a method, fit its maps and the threshold, and cross-validate all three steps by participant.

    Args:
        scored: Rows with a true class.
        by_member: (rows, members, classes) probabilities, NaN where the member has seen that participant.
        sensitivity: Take the highest threshold that reaches this.
        specificity: Take the lowest that reaches this. With neither, that of the best balanced accuracy.
    """
    check_goal(scored.classes, sensitivity, specificity)
    _check_rows(scored, by_member)
    binary = len(scored.classes) == 2

    def fitted(rows: np.ndarray) -> tuple[str, list[AffineMap], np.ndarray, float]:
        known = scored[rows]
        method = _choose_method(known, by_member[rows])
        maps = METHODS[method](by_member[rows], known.targets, known.n_participants)
        calibrated = apply_maps(maps, by_member)
        threshold = choose_threshold(known.targets == 1, calibrated[rows, 1], sensitivity, specificity)
        return method, maps, calibrated, threshold

    probabilities, thresholds = np.zeros_like(scored.probabilities), np.zeros(len(scored))
    for test in _parts(scored, by_member):
        *_, calibrated, thresholds[test] = fitted(~test)
        probabilities[test] = calibrated[test]
    method, maps, _, threshold = fitted(np.ones(len(scored), dtype=bool))

    scores = Scores.of(probabilities, thresholds)
    columns = {PREFIX + name: probabilities[:, k] for k, name in enumerate(scored.classes)}
    columns |= {"prediction": np.array(scored.classes)[scores.predicted]}
    columns |= {"threshold": thresholds.astype(str)} if binary else {}
    after = replace(scored, rows=scored.rows.assign(**columns), scores=scores, threshold=threshold if binary else None)
    target = f"a {'sensitivity' if sensitivity else 'specificity'} of {100 * (sensitivity or specificity or 0):g}%"
    goal = target if sensitivity or specificity else "the best balanced accuracy"
    return Calibration(maps, method, after.threshold, goal, scored, after)


def _parts(scored: Scored, by_member: np.ndarray) -> Iterator[np.ndarray]:
    first_member = np.isnan(by_member[..., 0]).argmin(axis=1)
    return participant_folds(scored, scored.targets * by_member.shape[1] + first_member)


def _choose_method(scored: Scored, by_member: np.ndarray) -> str:
    """The simplest within a standard error of the best, since each map that is fitted adds noise."""
    losses = {method: _held_out_losses(method, scored, by_member) for method in METHODS}
    best = min(losses.values(), key=np.sum)
    return next(name for name, own in losses.items() if (own - best).mean() <= (own - best).std() / len(own) ** 0.5)


def _held_out_losses(method: str, scored: Scored, by_member: np.ndarray) -> np.ndarray:
    """The log loss of each participant."""
    probabilities = np.zeros_like(scored.probabilities)
    for test in _parts(scored, by_member):
        maps = METHODS[method](by_member[~test], scored.targets[~test], len(set(scored.participants[~test])))
        probabilities[test] = apply_maps(maps, by_member[test])
    wanted = smoothed(scored.targets, len(scored.classes), scored.n_participants)
    return np.bincount(scored.participants, -(wanted * np.log(probabilities.clip(SMALLEST_PROBABILITY))).sum(axis=1))


def choose_threshold(
    positive: np.ndarray, scores: np.ndarray, sensitivity: float | None = None, specificity: float | None = None
) -> float:
    """Midway between two neighbouring scores, so that rounding moves no scan across it."""
    edges = np.r_[0, np.unique(scores), 1]
    candidates = (edges[1:] + edges[:-1]) / 2
    missed, cleared = (
        np.searchsorted(np.sort(scores[rows]), candidates) / rows.sum() for rows in (positive, ~positive)
    )
    if sensitivity is not None:
        return float(candidates[1 - missed >= sensitivity - 1e-9][-1])
    if specificity is not None:
        return float(candidates[np.argmax(cleared >= specificity - 1e-9)])
    best = candidates[np.isclose(cleared - missed, (cleared - missed).max())]
    return float(best[len(best) // 2])


def describe(calibration: Calibration) -> str:
    """For the terminal."""
    before, after = (
        point_metrics(rows.targets, rows.probabilities) for rows in (calibration.before, calibration.after)
    )
    text = f"Calibration: {calibration.method}. Brier score {before['brier']:.3f} before, {after['brier']:.3f} after."
    return text + ("" if calibration.threshold is None else f" The threshold was chosen for {calibration.goal}.")


def check_goal(classes: Sequence[str], sensitivity: float | None, specificity: float | None) -> None:
    goals = {n: value for n, value in (("sensitivity", sensitivity), ("specificity", specificity)) if value is not None}
    if len(goals) > 1:
        raise AlzooError("One threshold cannot set both --sensitivity and --specificity. Give one of them.")
    for name, value in goals.items():
        if len(classes) != 2:
            raise AlzooError(f"--{name} needs two classes, and this model has {len(classes)}. Leave it out.")
        if not 0 < value <= 1:
            raise AlzooError(f"--{name} is {value:g}. Give a proportion above 0 and up to 1, such as 0.9.")


def _check_rows(scored: Scored, by_member: np.ndarray) -> None:
    for k, name in enumerate(scored.classes):
        if (count := scored[scored.targets == k].n_participants) < MIN_PARTICIPANTS_IN_A_CLASS:
            raise AlzooError(
                f"The class {name} has {counted(count, 'held-out participant')}, and calibration needs"
                f" {MIN_PARTICIPANTS_IN_A_CLASS} in each class. Give a larger --cohort."
            )
    if len(unscored := scored.column("participant_id")[np.isnan(by_member[..., 0]).all(axis=1)]):
        raise AlzooError(f"No member of the ensemble held out {unscored[0]}. Leave that participant out.")
