"""Maps from each member's logits to calibrated ones.

Each way to fit them takes probabilities (rows, members, classes) that are NaN where a member has seen the participant,
the rows' true classes, and the number of participants.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from alzoo.evaluation.metrics import centred_logits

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


def apply_maps(maps: list[AffineMap], by_member: np.ndarray) -> np.ndarray:
    """The mean of the members' calibrated probabilities, (rows, classes)."""
    return np.nanmean([fit(by_member[:, member]) for member, fit in enumerate(maps)], axis=0)


def smoothed(targets: np.ndarray, n_classes: int, n_participants: int) -> np.ndarray:
    """Platt's targets, (rows, classes), which keep the probabilities of separable classes away from 0 and 1."""
    doubt = 1 / (n_participants / len(targets) * np.bincount(targets)[targets, None] + n_classes)
    return np.eye(n_classes)[targets] * (1 - n_classes * doubt) + doubt


def no_maps(by_member: np.ndarray, targets: np.ndarray, n_participants: int) -> list[AffineMap]:
    _, n_members, n_classes = by_member.shape
    return [AffineMap(1.0, [0.0] * n_classes)] * n_members


def shared_maps(by_member: np.ndarray, targets: np.ndarray, n_participants: int) -> list[AffineMap]:
    """Platt scaling with one map for all members."""
    rows, members = np.nonzero(~np.isnan(by_member[..., 0]))
    return own_maps(by_member[rows, members, None], targets[rows], n_participants) * by_member.shape[1]


def own_maps(by_member: np.ndarray, targets: np.ndarray, n_participants: int) -> list[AffineMap]:
    """Platt scaling for each member, which borrows from the others so that a small fold gets a sound map.

    Each member's logits are standardised, so the priors suit timid and overconfident networks alike.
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
    wanted = smoothed(targets, n_classes, n_participants)[rows]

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
