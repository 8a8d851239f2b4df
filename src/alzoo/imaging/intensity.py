"""Make a brain's intensities comparable between scanners."""

import numpy as np
import torch
from numpy.polynomial.legendre import legvander
from scipy import ndimage, special
from torch.nn import functional

# Percentiles of the brain's log intensity, and the values that they are moved to: about grey and white matter.
_LANDMARKS, _LEVELS = (30, 90), (0.45, 0.8)
# The shading is fitted to voxels between these percentiles, which are mostly white matter.
_FITTED = (60, 97)
_DEGREE, _ROUNDS, _SAMPLES = 2, 5, 40_000
# A stripped brain is sampled as the mean of 2x2x2 voxels, which hardly depends on noise, in steps of this many.
_STEP = 4


def normalise(voxels: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """Remove smooth shading, then fix the gain and gamma by two percentiles of the brain, and clip to [0, 1].

    In the log domain all three are linear: ``out = a * (log(voxels) - field) + b``, with a quadratic ``field``.
    No single voxel can move a percentile.

    Args:
        voxels: A volume of magnitudes.
        brain: A boolean mask of the same shape.
    """
    logs = np.log(np.maximum(voxels, 1e-3 * np.median(voxels[brain]), dtype=np.float32))
    where = np.argwhere(brain)[:: max(1, int(brain.sum()) // _SAMPLES)]
    samples = logs[tuple(where.T)]
    bases = [legvander(np.linspace(-1, 1, size), _DEGREE) for size in voxels.shape]
    orders = np.argwhere(np.indices((_DEGREE + 1,) * 3).sum(axis=0) <= _DEGREE)
    design = np.prod([bases[axis][where[:, axis]][:, orders[:, axis]] for axis in range(3)], axis=0)
    chosen = np.ones(len(samples), dtype=bool)  # a first fit to all, so that the shading cannot sway the choice
    for _ in range(_ROUNDS):
        weights = np.linalg.lstsq(design[chosen], samples[chosen], rcond=None)[0]
        flat = samples - design @ weights
        low, high = np.percentile(flat, _FITTED)
        chosen = (flat >= low) & (flat <= high)
    coefficients = np.zeros((_DEGREE + 1,) * 3)
    coefficients[tuple(orders.T)] = weights
    field = np.einsum("abc,ia,jb,kc->ijk", *(x.astype(np.float32) for x in (coefficients, *bases)), optimize=True)
    grey, white = np.percentile(flat, _LANDMARKS)
    gamma = np.log(_LEVELS[1] / _LEVELS[0]) / max(white - grey, 1e-3)
    scaled = (logs - field - np.float32(white)) * np.float32(gamma) + np.float32(np.log(_LEVELS[1]))
    return np.exp(np.minimum(scaled, 0))


def remove_bias_field(brain: np.ndarray, *, sigma_voxels: float, rounds: int = 6) -> np.ndarray:
    """Divide a stripped brain, which is zero outside, by its bias field.

    The method is that of Wells et al. 1996, on which FSL's FAST builds. It fits fluid, grey and white matter to the log
    intensities as three Gaussians, takes the smoothed residual for the field, and repeats.
    """
    samples, inside = _sampled(brain)
    logs = np.log(np.maximum(samples[inside], 0.05 * np.median(samples[inside])))
    means, variances = np.percentile(logs, [[10], [45], [85]]), np.full((3, 1), logs.var() / 6)
    field, sums = np.zeros(samples.shape), np.zeros((2, *samples.shape))
    for _ in range(rounds):
        flat = logs - field[inside]
        for _ in range(2):
            tissues = special.softmax(-((flat - means) ** 2 / variances + np.log(variances)) / 2, axis=0)
            shares = tissues / tissues.sum(axis=1, keepdims=True)
            means = shares @ flat[:, None]
            variances = (shares * (flat - means) ** 2).sum(axis=1, keepdims=True) + 1e-6
        sums[:, inside] = (tissues / variances * (logs - means)).sum(axis=0), (tissues / variances).sum(axis=0)
        residual, weight = ndimage.gaussian_filter(sums, sigma_voxels / _STEP, mode="constant", axes=(1, 2, 3))
        field = residual / (weight + 1e-6)
    gain = torch.from_numpy(np.exp(-field)).float()[None, None]
    return brain * functional.interpolate(gain, brain.shape, mode="trilinear")[0, 0].numpy()


def limit_contrast(brain: np.ndarray, limit: float) -> np.ndarray:
    """Bring a stripped brain's 90th percentile down to at most ``limit`` times its 30th, by a gamma."""
    samples, inside = _sampled(brain)
    grey, white = np.percentile(samples[inside], _LANDMARKS)
    return brain ** np.float32(np.log(limit) / np.log(white / grey)) if white > limit * grey else brain


def _sampled(brain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples, and which of them lie wholly in the brain."""
    i, j, k = (size - 1 for size in brain.shape)
    corners = np.array(
        [brain[a : i + a : _STEP, b : j + b : _STEP, c : k + c : _STEP] for a, b, c in np.ndindex(2, 2, 2)]
    )
    return corners.mean(axis=0, dtype=float), (corners > 0).min(axis=0)
