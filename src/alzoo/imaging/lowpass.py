"""Blur and thin a scan along its own axes.

The samples are laid out symmetrically about the middle of the volume, so the result does not depend on the order or
direction in which a file stores its axes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from nibabel.affines import from_matvec

from alzoo.imaging.scan import Scan

Kernel = Callable[[np.ndarray], np.ndarray]

# Just above 1, so that a spacing rounded to float32 in a header still counts as the one that was meant.
_SAME_SPACING = 1.01
# Fine scans are thinned to no fewer than this many samples per wanted voxel. No usual spacing lands on a multiple.
_OVERSAMPLING = 1.45
_ROWS_AT_ONCE = 8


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
    passes = {}
    for axis, ratio in enumerate(spacing_mm / scan.spacing_mm):
        if ratio > _SAME_SPACING:
            middle = (scan.voxels.shape[axis] - 1) / 2
            # The odd allowance keeps the count from hanging on the rounding of a usual field of view.
            reach = int(middle / ratio + 0.313)
            passes[axis] = _Pass(middle - reach * ratio, ratio, 2 * reach + 1, _triangle, ratio)
    return _filter(scan, passes) if passes else scan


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
    passes = {
        axis: _Pass(starts[axis] - low[axis], steps[axis], int(last[axis] - first[axis]) + 1, _lanczos, ratios[axis])
        for axis in range(3)
        if ratios[axis] > _SAME_SPACING
    }
    return _filter(scan, passes)


def _triangle(distance: np.ndarray) -> np.ndarray:
    return np.maximum(1 - np.abs(distance), 0)


def _lanczos(distance: np.ndarray) -> np.ndarray:
    return np.sinc(distance) * np.sinc(distance / 2)


@dataclass(frozen=True)
class _Pass:
    """Weighted means along one axis, centred on ``count`` positions from ``start``. Lengths are in voxels."""

    start: float
    step: float
    count: int
    kernel: Kernel
    width: float

    def blocks(self, size: int) -> list[tuple[slice, slice, np.ndarray]]:
        """The weights are a band matrix. Multiplying by its blocks is several times faster than a convolution."""
        distances = (np.arange(size) - self.start - self.step * np.arange(self.count)[:, None]) / self.width
        near, weights = np.abs(distances) < 2, np.zeros(distances.shape)
        weights[near] = self.kernel(distances[near])
        weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        blocks = []
        for row in range(0, self.count, _ROWS_AT_ONCE):
            rows = slice(row, row + _ROWS_AT_ONCE)
            used = np.flatnonzero(weights[rows].any(axis=0))
            columns = slice(used[0], used[-1] + 1)
            blocks.append((rows, columns, weights[rows, columns].copy()))
        return blocks


def _filter(scan: Scan, passes: dict[int, _Pass]) -> Scan:
    """Filter a few planes along all axes before the next few, so that only the result leaves the cache."""
    sizes = scan.voxels.shape
    i, j, k = (passes.get(axis, _Pass(0, 1, size, _triangle, 1)) for axis, size in enumerate(sizes))
    result = np.empty((i.count, j.count, k.count), dtype=np.float32)
    row_blocks, column_blocks = j.blocks(sizes[1]), k.blocks(sizes[2])
    for planes, sources, weights in i.blocks(sizes[0]):
        slab = np.matmul(weights, scan.voxels[sources].transpose(1, 0, 2))  # (rows, planes, columns)
        thinned = np.empty((len(weights), j.count, sizes[2]), dtype=np.float32)
        for rows, used, block in row_blocks:
            np.matmul(block, slab[used].transpose(1, 0, 2), out=thinned[:, rows])
        lines, finished = thinned.reshape(-1, sizes[2]), result[planes].reshape(-1, k.count)
        for columns, used, block in column_blocks:
            np.matmul(lines[:, used], block.T, out=finished[:, columns])
    moved = from_matvec(np.diag([i.step, j.step, k.step]).astype(float), [i.start, j.start, k.start])
    return Scan(result, scan.affine @ moved, scan.name)
