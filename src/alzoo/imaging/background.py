"""Make the air around a head dark, and put it at zero. An ordinary magnitude image passes through untouched."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy import ndimage

from alzoo.imaging.scan import Scan

_SAMPLES = 32  # at least, along each axis
# Of the range of intensities.
_BRIGHT_AIR, _NOISY_AIR, _ABOUT_ZERO = 0.2, 0.08, 0.01
# A minimum is stray if it lies this many times further below the 2nd percentile than that does below the 10th.
_STRAY = 10
# Local means of the roughness, as a share of that of air, and how far a local mean of air strays, in its deviations.
_ROUGH, _FAIRLY_ROUGH, _ALIKE = 0.52, 0.38, 0.6

Box = tuple[slice, ...]


def remove_offset(scan: Scan) -> Scan:
    """Subtract the level of no signal, since zero is what reslicing puts outside the field of view.

    That level is the minimum. The few voxels that interpolation or a fault leave far below the air do not count.
    """
    level = scan.minimum
    if level == 0:
        return scan
    low, air, bright = np.percentile(_sample(scan.voxels), (2, 10, 99.5))
    if low - level > _STRAY * (air - low) and np.mean(scan.voxels == level) < 1e-4:
        level = 0 if abs(air) < _ABOUT_ZERO * (bright - air) else air
    return replace(scan, voxels=scan.voxels - np.float32(level)) if level else scan


def darken_air(scan: Scan) -> Scan:
    """Set bright air to the darkest value: the noise of an MP2RAGE uniform image, or a flat grey fill."""
    sample = _sample(scan.voxels)
    low, high = np.percentile(sample, (0.1, 99.5))
    corners = _corners(sample, sample > low)
    # Shoulders, a nose or a wrapped ear may fill some of the corners.
    if not corners or sorted(sample[corner].mean() for corner in corners)[2] - low <= _BRIGHT_AIR * (high - low):
        return scan
    seen = np.concatenate([sample[corner].ravel() for corner in corners])
    values, counts = np.unique(seen, return_counts=True)
    if counts.max() > len(seen) / 2 and (fill := values[counts.argmax()]) > low:
        air = _spread(scan.voxels == fill, within=scan.voxels == fill, steps=0)
        return replace(scan, voxels=np.where(air, np.float32(scan.minimum), scan.voxels))
    if seen.std() > _NOISY_AIR * (high - low):
        return replace(scan, voxels=_without_noise(scan.voxels - scan.minimum, corners) + scan.minimum)
    return scan


def _without_noise(voxels: np.ndarray, corners: list[Box]) -> np.ndarray:
    """Set to zero the regions that are as rough and as bright as the corners."""
    roughness = _roughness(voxels)
    noise = [(_sample(voxels)[corner], _sample(roughness)[corner]) for corner in corners]
    mean, deviation, rough = np.median([(one.mean(), one.std(), other.mean()) for one, other in noise], axis=0)
    roughness = ndimage.uniform_filter(np.minimum(roughness, rough), 3) / rough
    certain = (roughness > _ROUGH) & (np.abs(ndimage.uniform_filter(voxels, 3) - mean) < _ALIKE * deviation)
    air = _spread(certain, within=(roughness > _FAIRLY_ROUGH) & (np.abs(voxels - mean) < 4 * deviation), steps=2)
    voxels = np.where(air, np.float32(0), voxels)
    # Specks of noise are left on the skin.
    return np.where(ndimage.maximum_filter(air, 3), ndimage.grey_opening(voxels, 2), voxels)


def _spread(seeds: np.ndarray, *, within: np.ndarray, steps: int) -> np.ndarray:
    """Drop the seeds that form no solid block, and grow the rest by so many voxels; by 0, as far as they can."""
    solid = ndimage.maximum_filter(ndimage.minimum_filter(seeds, 3), 3)
    return ndimage.binary_dilation(solid, np.ones((3, 3, 3)), iterations=steps, mask=within)


def _roughness(voxels: np.ndarray) -> np.ndarray:
    """The least curvature along any axis. An edge is smooth along some axis, and noise along none."""
    return np.minimum.reduce(
        [np.abs(ndimage.correlate1d(voxels, [1, -2, 1], axis, mode="mirror")) for axis in range(3)]
    )


def _sample(voxels: np.ndarray) -> np.ndarray:
    return voxels[tuple(slice(None, None, max(size // _SAMPLES, 1)) for size in voxels.shape)].copy()


def _corners(sample: np.ndarray, filled: np.ndarray) -> list[Box]:
    """The eight corners of the box around ``filled``, which leaves out any padding."""
    ends = []
    for box in ndimage.find_objects(filled.view(np.uint8)):
        for side in box:
            width = max((side.stop - side.start) // 8, 1)
            ends.append((slice(side.start, side.start + width), slice(side.stop - width, side.stop)))
    return list(product(*ends)) if ends else []
