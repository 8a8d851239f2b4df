"""Read a scan at new positions, interpolating once."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import torch
from nibabel.affines import apply_affine, from_matvec, voxel_sizes

from alzoo.imaging.lowpass import band_limit, in_memory_order
from alzoo.imaging.scan import Grid, Scan

_POINTS_AT_ONCE = 2**16  # few enough to stay in the processor's cache, and enough for threads to share Python


def reslice(
    scan: Scan, grid: Grid, transform: np.ndarray | None = None, *, resolution_mm: float | None = None
) -> np.ndarray:
    """Resample a scan onto a grid: a low-pass filter against aliasing, then one trilinear interpolation.

    Values fade to zero over the one voxel beyond the scan's outermost voxel centres.

    Args:
        scan: The image. Its affine may be oblique or sheared.
        grid: Where to sample.
        transform: 4x4, from the grid's mm to the scan's mm. By default they are the same space.
        resolution_mm: The finest voxel whose detail is kept. By default the grid's smallest spacing.

    Returns:
        float32, of shape ``grid.shape``.
    """
    to_scan_mm = grid.affine if transform is None else transform @ grid.affine
    if resolution_mm is None:
        resolution_mm = float(voxel_sizes(to_scan_mm).min())
    corners_mm = apply_affine(to_scan_mm, list(product(*((0, size - 1) for size in grid.shape))))
    smooth = band_limit(scan, resolution_mm, corners_mm)
    result = Interpolator(smooth).on_grid(Grid(grid.shape, to_scan_mm))
    # The filter undershoots beside sharp edges, which must not give a magnitude image negative values.
    if result.min() < 0:
        np.maximum(result, min(scan.minimum, 0), out=result)
    return result


class Interpolator:
    """Trilinear interpolation of one scan, with no low-pass filter. Zero outside the scan.

    NumPy's whole-array steps take half the time of ``grid_sample``, which has no vector code for volumes.
    """

    def __init__(self, scan: Scan) -> None:
        scan = in_memory_order(scan)
        # With a border of zeros, every position that is clipped to the border has eight neighbours.
        padded = np.pad(scan.voxels, (1, 2))
        self._voxels = padded.ravel()
        self._strides = np.array([padded[0].size, padded.shape[2], 1])
        self._neighbours = [int(self._strides @ corner) for corner in product((0, 1), repeat=3)]
        self._last = np.array(padded.shape, dtype=np.float32)[:, None] - 2
        self._from_mm = (from_matvec(np.eye(3), np.ones(3)) @ np.linalg.inv(scan.affine))[:3]

    def at_points(self, points_mm: np.ndarray, transforms: np.ndarray) -> np.ndarray:
        """Values of shape (t, n) at points of shape (n, 3), moved into the scan by transforms of shape (t, 4, 4)."""
        to_voxels = (self._from_mm @ transforms).transpose(1, 0, 2).reshape(-1, 4)
        positions = (to_voxels[:, :3] @ points_mm.T + to_voxels[:, 3:]).astype(np.float32)
        return self._sample(positions.reshape(3, -1)).reshape(len(transforms), -1)

    def on_grid(self, grid: Grid) -> np.ndarray:
        """Values of shape ``grid.shape``, on as many threads as torch may use. The grid is in the scan's mm."""
        to_voxels = self._from_mm @ grid.affine
        # Walking the grid in the scan's memory order saves a third of the time.
        order = np.argsort(-np.abs(self._strides @ to_voxels[:, :3]))
        to_voxels, (planes, rows, columns) = to_voxels[:, [*order, 3]], (grid.shape[axis] for axis in order)
        within = (to_voxels[:, 1:3] @ np.indices((rows, columns)).reshape(2, -1)).astype(np.float32)
        origins = (to_voxels[:, :1] * np.arange(planes) + to_voxels[:, 3:]).astype(np.float32)
        result = np.empty((planes, rows, columns), dtype=np.float32)
        count = math.ceil(_POINTS_AT_ONCE / (rows * columns))

        def fill(first: int) -> None:
            positions = origins[:, first : first + count, None] + within[:, None]
            result[first : first + count] = self._sample(positions.reshape(3, -1)).reshape(-1, rows, columns)

        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            list(threads.map(fill, range(0, planes, count)))
        return np.ascontiguousarray(result.transpose(np.argsort(order)))

    def _sample(self, positions: np.ndarray) -> np.ndarray:
        """From (3, n), which is overwritten, to (n,)."""
        np.clip(positions, 0, self._last, out=positions)
        corners = np.floor(positions)
        positions -= corners
        i, j, k = corners.astype(np.int32)
        index = (i * int(self._strides[0]) + j * int(self._strides[1]) + k).astype(np.intp)
        values = np.empty((8, len(index)), dtype=np.float32)
        for row, offset in zip(values, self._neighbours, strict=True):
            self._voxels[offset:].take(index, out=row, mode="wrap")  # the default mode would copy through a buffer
        for fraction in positions:
            values, far = values[: len(values) // 2], values[len(values) // 2 :]
            far -= values
            far *= fraction
            values += far
        return values[0]
