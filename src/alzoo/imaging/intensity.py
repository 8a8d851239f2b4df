"""Make a brain's intensities comparable between scanners."""

import numpy as np
from numpy.polynomial.legendre import legvander

# Percentiles of the brain's log intensity, and the values that they are moved to: about grey and white matter.
_LANDMARKS, _LEVELS = (30, 90), (0.45, 0.8)
# The shading is fitted to voxels between these percentiles, which are mostly white matter.
_FITTED = (60, 97)
_DEGREE, _ROUNDS, _SAMPLES = 2, 5, 40_000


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
