"""Calibrate each member of an ensemble on scans that it was not trained on, and choose an operating threshold.

Example::

    scored = Scored.of(predictions)
    calibration = calibrate(scored, scored.probabilities[:, None], sensitivity=0.9)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import optimize, special

from alzoo.errors import AlzooError
from alzoo.evaluation.baseline import participant_folds
from alzoo.evaluation.classes import PREFIX
from alzoo.evaluation.formatting import counted
from alzoo.evaluation.metrics import Scores, centred_logits, point_metrics
from alzoo.evaluation.scored import Scored

MIN_PARTICIPANTS_IN_A_CLASS = 5
# Standard deviations of the Gaussian priors, on standardised logits: of the map that all members share, and of each
# member's departure from it.
SHARED_SD, MEMBER_SD = 2.5, 0.25
# A map never reverses or erases the order of a member's scores.
MIN_SLOPE = 0.01


@dataclass(frozen=True)
class AffineMap:
    """Calibrated logits are ``scale * logits + bias``. The scale is positive, and there is a bias for each class."""

    scale: float
    bias: list[float]

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        return special.softmax(self.scale * centred_logits(probabilities) + self.bias, axis=-1)


@dataclass(frozen=True)
class Calibration:
    """What to ship, and how well the procedure that made it does on participants whom it has not seen.

    Attributes:
        maps: One for each member, fitted on all rows.
        threshold: For the mean of the members' calibrated probabilities. None with more than two classes.
        goal: What the threshold was chosen for, in words.
        before: The rows as they were given.
        after: The same rows, each judged by maps and a threshold that were fitted without its participant.
    """

    maps: list[AffineMap]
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
    """Fit the maps and the threshold, and cross-validate both by participant.

    Args:
        scored: Rows with a true class.
        by_member: (rows, members, classes) probabilities, NaN where the member has seen that participant.
        sensitivity: Take the highest threshold that reaches this.
        specificity: Take the lowest that reaches this. With neither, that of the best balanced accuracy.
    """
    check_goal(scored.classes, sensitivity, specificity)
    _check_rows(scored, by_member)
    binary = len(scored.classes) == 2

    def fitted(rows: np.ndarray) -> tuple[list[AffineMap], np.ndarray, float]:
        targets = scored.targets[rows]
        maps = fit_maps(by_member[rows], targets, len(set(scored.participants[rows])))
        calibrated = np.nanmean([fit(by_member[:, member]) for member, fit in enumerate(maps)], axis=0)
        return maps, calibrated, choose_threshold(targets == 1, calibrated[rows, 1], sensitivity, specificity)

    probabilities, thresholds = np.zeros_like(scored.probabilities), np.zeros(len(scored))
    first_member = np.isnan(by_member[..., 0]).argmin(axis=1)
    for test in participant_folds(scored, scored.targets * by_member.shape[1] + first_member):
        _, calibrated, thresholds[test] = fitted(~test)
        probabilities[test] = calibrated[test]
    maps, _, threshold = fitted(np.ones(len(scored), dtype=bool))

    scores = Scores.of(probabilities, thresholds)
    columns = {PREFIX + name: probabilities[:, k] for k, name in enumerate(scored.classes)}
    columns |= {"prediction": np.array(scored.classes)[scores.predicted]}
    columns |= {"threshold": thresholds.astype(str)} if binary else {}
    after = replace(scored, rows=scored.rows.assign(**columns), scores=scores, threshold=threshold if binary else None)
    target = f"a {'sensitivity' if sensitivity else 'specificity'} of {100 * (sensitivity or specificity or 0):g}%"
    goal = target if sensitivity or specificity else "the best balanced accuracy"
    return Calibration(maps, after.threshold, goal, scored, after)


def fit_maps(by_member: np.ndarray, targets: np.ndarray, n_participants: int) -> list[AffineMap]:
    """Platt scaling for each member, which borrows from the others so that a small fold gets a sound map.

    Each member's logits are standardised, so the priors suit timid and overconfident networks alike. The targets are
    smoothed as Platt's are, which keeps the probabilities of separable classes away from 0 and 1.
    """
    _, n_members, n_classes = by_member.shape
    rows, members = np.nonzero(~np.isnan(by_member[..., 0]))
    logits = centred_logits(by_member[rows, members])
    # A member with only a few rows is standardised by all the rows.
    samples = [own if len(own := logits[members == member]) > 3 else logits for member in range(n_members)]
    centres = np.array([sample.mean(axis=0) for sample in samples])
    spreads = np.array([np.sqrt(sample.var(axis=0).mean()) for sample in samples])
    spreads[spreads < 1e-7] = 1
    standard = (logits - centres[members]) / spreads[members, None]

    # A person's scans are alike, so together the rows weigh as much as their participants.
    weight = n_participants / len(targets)
    doubt = 1 / (weight * np.bincount(targets)[targets[rows], None] + n_classes)
    wanted = np.eye(n_classes)[targets[rows]] * (1 - n_classes * doubt) + doubt

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        """Of a slope and the biases for each member, then the shared ones."""
        *own_rows, shared = flat.reshape(n_members + 1, -1)
        own = np.array(own_rows)
        logs = special.log_softmax(own[members, :1] * standard + own[members, 1:], axis=1)
        errors, departures = weight * (np.exp(logs) - wanted), (own - shared) / MEMBER_SD
        gradient = np.vstack([departures / MEMBER_SD, shared / SHARED_SD**2 - departures.sum(axis=0) / MEMBER_SD])
        np.add.at(gradient, members, np.c_[(errors * standard).sum(axis=1), errors])
        penalty = ((departures**2).sum() + (shared**2).sum() / SHARED_SD**2) / 2
        return penalty - weight * (wanted * logs).sum(), gradient.ravel()

    start = np.tile([0.5] + [0.0] * n_classes, n_members + 1)
    bounds = ([(MIN_SLOPE, None)] + [(None, None)] * n_classes) * (n_members + 1)
    best = optimize.minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x.reshape(n_members + 1, -1)[:-1]
    scales = best[:, 0] / spreads
    biases = best[:, 1:] - scales[:, None] * centres
    return [AffineMap(float(scale), bias.tolist()) for scale, bias in zip(scales, biases, strict=True)]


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
    text = f"Calibration, cross-validated: Brier score {before['brier']:.3f} before, {after['brier']:.3f} after."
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
