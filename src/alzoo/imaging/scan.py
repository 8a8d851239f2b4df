"""A volume in memory, and where its voxels lie."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Grid:
    """A lattice of voxel centres. ``affine`` is 4x4, from voxel indices to RAS mm."""

    shape: tuple[int, int, int]
    affine: np.ndarray


@dataclass(frozen=True)
class Scan:
    """One 3D image.

    Attributes:
        voxels: Finite float32 values, shape (i, j, k), in the file's own axis order and any memory layout.
        affine: 4x4, from voxel indices to the scanner's RAS mm.
        name: What to call it in a message.
    """

    voxels: np.ndarray
    affine: np.ndarray
    name: str = "the scan"

    @property
    def grid(self) -> Grid:
        i, j, k = self.voxels.shape
        return Grid((i, j, k), self.affine)

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)
