"""Read a scan at new positions, interpolating once."""

from itertools import product

import numpy as np
import torch
from nibabel.affines import apply_affine, voxel_sizes
from torch.nn.functional import grid_sample

from alzoo.imaging.lowpass import band_limit, in_memory_order
from alzoo.imaging.scan import Grid, Scan

_PLANES_AT_ONCE = 8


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
        np.maximum(result, min(scan.voxels.min(), 0), out=result)
    return result


class Interpolator:
    """Trilinear interpolation of one scan, with no low-pass filter. Zero outside the scan."""

    def __init__(self, scan: Scan) -> None:
        scan = in_memory_order(scan)
        # Nothing is written to the voxels, but torch warns about read-only memory.
        self._voxels = torch.from_numpy(np.require(scan.voxels, requirements="W"))
        # grid_sample wants the last axis first, and -1 and 1 at the volume's outer faces.
        size = np.array(scan.voxels.shape)
        to_unit = np.column_stack([np.diag(2 / size), 1 / size - 1])[::-1]
        self._from_mm = to_unit @ np.linalg.inv(scan.affine)

    def at_points(self, points_mm: np.ndarray, transforms: np.ndarray) -> np.ndarray:
        """Values of shape (t, n) at points of shape (n, 3), moved into the scan by transforms of shape (t, 4, 4)."""
        to_unit = self._from_mm @ transforms
        positions = to_unit[:, :, :3] @ points_mm.T + to_unit[:, :, 3:]
        return self._sample(positions.astype(np.float32))

    def on_grid(self, grid: Grid) -> np.ndarray:
        """Values of shape ``grid.shape``. The grid is in the scan's mm."""
        to_unit = self._from_mm @ grid.affine
        planes, rows, columns = grid.shape
        within = (to_unit[:, 1:3] @ np.indices((rows, columns)).reshape(2, -1)).astype(np.float32)
        origins = (np.arange(planes)[:, None] * to_unit[:, 0] + to_unit[:, 3]).astype(np.float32)
        result = np.empty((planes, rows * columns), dtype=np.float32)
        for plane in range(0, planes, _PLANES_AT_ONCE):
            batch = slice(plane, plane + _PLANES_AT_ONCE)
            result[batch] = self._sample(origins[batch, :, None] + within)
        return result.reshape(grid.shape)

    def _sample(self, positions: np.ndarray) -> np.ndarray:
        """From (batch, 3, n) to (batch, n). torch spreads its threads over the batch only."""
        where = torch.from_numpy(positions).transpose(1, 2)[:, None, None]
        volume = self._voxels.expand(len(positions), 1, -1, -1, -1)
        return grid_sample(volume, where, align_corners=False)[:, 0, 0, 0].numpy()
