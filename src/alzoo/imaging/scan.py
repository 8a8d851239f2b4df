"""A volume in memory, and where its voxels lie."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from nibabel.orientations import apply_orientation, io_orientation

_DIGEST_SAMPLES = 40  # at most, along each axis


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

    @cached_property
    def minimum(self) -> float:
        return float(self.voxels.min())

    @property
    def digest(self) -> str:
        """A SHA-256 that recognises the same acquisition in another file.

        It hashes the shape and, on a lattice in RAS order, whether each voxel is brighter or darker than the next.
        So the container, the stored type, the axis order and the scale and offset of intensities do not count, unless
        their rounding merges two values. A small edit may not count either, so this is no key for a cache.
        """
        voxels = apply_orientation(self.voxels, io_orientation(self.affine))
        lattice = voxels[tuple(slice(None, None, math.ceil(size / _DIGEST_SAMPLES)) for size in voxels.shape)]
        steps = np.sign(np.diff(lattice.astype(np.float32).ravel())).astype(np.int8)
        return hashlib.sha256(str(voxels.shape).encode() + steps.tobytes()).hexdigest()
