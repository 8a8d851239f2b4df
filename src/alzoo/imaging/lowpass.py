"""Blur and thin a scan along its own axes.

The samples are laid out symmetrically about the middle of the volume, so the result does not depend on the order or
direction in which a file stores its axes.
"""

from collections.abc import Callable

import numpy as np

from alzoo.imaging.scan import Scan

Kernel = Callable[[np.ndarray], np.ndarray]

# Just above 1, so that a spacing rounded to float32 in a header still counts as the one that was meant.
_SAME_SPACING = 1.01
# Fine scans are thinned to no fewer than this many samples per wanted voxel. No usual spacing lands on a multiple.
_OVERSAMPLING = 1.45
_ROWS_AT_ONCE = 16


def in_memory_order(scan: Scan) -> Scan:
    """The same image as a view whose last axis runs fastest and whose strides are all positive."""
    voxels, affine = np.asarray(scan.voxels, dtype=np.float32), np.array(scan.affine, dtype=np.float64)
    for axis in range(3):
        if voxels.strides[axis] < 0:
            voxels = np.flip(voxels, axis)
            affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
            affine[:, axis] *= -1
    order = sorted(range(3), key=lambda axis: -voxels.strides[axis])
    return Scan(voxels.transpose(order), affine[:, [*order, 3]], scan.name)


def coarsen(scan: Scan, spacing_mm: float) -> Scan:
    """Average the scan into voxels of ``spacing_mm``. An axis that is already as coarse is kept."""
    scan = in_memory_order(scan)
    for axis, ratio in enumerate(spacing_mm / scan.spacing_mm):
        if ratio > _SAME_SPACING:
            middle = (scan.voxels.shape[axis] - 1) / 2
            # The odd allowance keeps the count from hanging on the rounding of a usual field of view.
            reach = int(middle / ratio + 0.313)
            scan = _filter(scan, axis, middle - reach * ratio, ratio, 2 * reach + 1, _triangle, ratio)
    return scan


def band_limit(scan: Scan, resolution_mm: float, corners_mm: np.ndarray) -> Scan:
    """Remove the detail that voxels of ``resolution_mm`` cannot hold, with a Lanczos filter.

    Args:
        scan: The image.
        resolution_mm: The voxel edge that the result will be sampled at.
        corners_mm: Shape (n, 3). Only the box around these points is sure to be kept.
    """
    scan = in_memory_order(scan)
    ratios = resolution_mm / scan.spacing_mm
    if (ratios <= _SAME_SPACING).all():
        return scan
    corners = (corners_mm - scan.affine[:3, 3]) @ np.linalg.inv(scan.affine[:3, :3]).T
    steps = np.maximum(ratios // _OVERSAMPLING, 1)
    counts = np.ceil(scan.voxels.shape / steps)
    starts = (np.array(scan.voxels.shape) - 1 - (counts - 1) * steps) / 2
    first = np.clip(np.floor((corners.min(axis=0) - starts) / steps), 0, counts - 1)
    last = np.clip(np.ceil((corners.max(axis=0) - starts) / steps), 0, counts - 1)
    starts += first * steps

    low = np.maximum(starts - 2 * ratios, 0).astype(int)
    high = (starts + (last - first) * steps + 2 * ratios).astype(int) + 1
    affine = scan.affine.copy()
    affine[:3, 3] += affine[:3, :3] @ low
    scan = Scan(scan.voxels[tuple(map(slice, low, high))], affine, scan.name)
    for axis in np.flatnonzero(ratios > _SAME_SPACING):
        count = int(last[axis] - first[axis]) + 1
        scan = _filter(scan, int(axis), starts[axis] - low[axis], steps[axis], count, _lanczos, ratios[axis])
    return scan


def _triangle(distance: np.ndarray) -> np.ndarray:
    return np.maximum(1 - np.abs(distance), 0)


def _lanczos(distance: np.ndarray) -> np.ndarray:
    return np.sinc(distance) * np.sinc(distance / 2) * (np.abs(distance) < 2)


def _filter(scan: Scan, axis: int, start: float, step: float, count: int, kernel: Kernel, width: float) -> Scan:
    """Weighted means along one axis, centred on ``count`` positions from ``start``. Lengths are in voxels."""
    centres = start + step * np.arange(count)
    weights = kernel((np.arange(scan.voxels.shape[axis]) - centres[:, None]) / width)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    shape = list(scan.voxels.shape)
    shape[axis] = count
    result = np.empty(shape, dtype=np.float32)
    source, target = np.moveaxis(scan.voxels, axis, 1), np.moveaxis(result, axis, 1)
    # The weights are a band matrix. Multiplying by its blocks is several times faster than a convolution.
    for row in range(0, count, _ROWS_AT_ONCE):
        rows = slice(row, row + _ROWS_AT_ONCE)
        used = np.flatnonzero(weights[rows].any(axis=0))
        columns = slice(used[0], used[-1] + 1)
        np.matmul(weights[rows, columns], source[:, columns], out=target[:, rows])
    affine = scan.affine.copy()
    affine[:, 3] += affine[:, axis] * start
    affine[:, axis] *= step
    return Scan(result, affine, scan.name)
