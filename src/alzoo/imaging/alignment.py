"""Find where the template's brain lies in a scan. The method is described in docs/alignment.md."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from nibabel.affines import apply_affine
from scipy.spatial.transform import Rotation

from alzoo.imaging.fitting import Target, level_intensities, local_contrast
from alzoo.imaging.lowpass import coarsen
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import brain_centre_mm, load_head

FINE_MM = 4.0
_COARSE_MM = 8.0
_CRANIUM_HEIGHT_MM = 130.0


@dataclass(frozen=True)
class Alignment:
    """The pose of a head.

    Attributes:
        rigid: 4x4, from MNI mm to the scan's mm, both RAS. It keeps the size and shape of the brain.
        affine: The same with scale and shear, which lays the template's regions on the scan's.
        correlation: Of local contrast between the scan and the template, over the brain, from -1 to 1.
    """

    rigid: np.ndarray
    affine: np.ndarray
    correlation: float


def align(scan: Scan) -> Alignment:
    """Fit the template's brain to a T1 scan. Any image gets an answer; ``check_head`` says whether to trust it."""
    fine = level_intensities(coarsen(scan, FINE_MM))
    coarse = coarsen(fine, _COARSE_MM)
    search, rough, exact = _targets()

    contrast = Interpolator(local_contrast(coarse))
    poses = _starts(_cranium_centre_mm(coarse))
    poses, _ = search.fit(contrast, poses, steps=6, keep=16, rigid=True)
    poses, _ = search.fit(contrast, poses, steps=8, keep=4, rigid=True)
    poses, _ = rough.fit(contrast, poses, steps=10, keep=2)

    contrast = Interpolator(local_contrast(fine))
    poses, _ = exact.fit(contrast, poses, steps=5, keep=1)
    poses, correlations = exact.fit(contrast, poses, steps=20, keep=1)
    return Alignment(rigid_part(poses[0]), poses[0], float(correlations[0]))


def rigid_part(affine: np.ndarray) -> np.ndarray:
    """The nearest rotation, placed so that the centre of the template's brain goes where ``affine`` sends it."""
    left, _, right = np.linalg.svd(affine[:3, :3])
    rigid = np.eye(4)
    rigid[:3, :3] = left @ right
    rigid[:3, 3] = apply_affine(affine, brain_centre_mm()) - rigid[:3, :3] @ brain_centre_mm()
    return rigid


@cache
def _targets() -> tuple[Target, Target, Target]:
    fine = level_intensities(coarsen(load_head(), FINE_MM))
    coarse = local_contrast(coarsen(fine, _COARSE_MM))
    return Target(coarse, every_mm=13.0), Target(coarse, every_mm=9.0), Target(local_contrast(fine), every_mm=5.5)


def _cranium_centre_mm(levelled: Scan) -> np.ndarray:
    """The centroid of the top of the head, whatever length of neck was scanned."""
    # Soft weights in place of thresholds, so that a rounding error cannot move the answer.
    mass = np.clip((levelled.voxels.ravel() - 0.1) / 0.15, 0, 1) + 1e-9
    points_mm = apply_affine(levelled.affine, np.indices(levelled.voxels.shape).reshape(3, -1).T)
    order = np.argsort(points_mm[:, 2])
    top_mm = np.interp(0.99 * mass.sum(), np.cumsum(mass[order]), points_mm[order, 2])
    mass *= np.clip((points_mm[:, 2] - top_mm + _CRANIUM_HEIGHT_MM) / _COARSE_MM, 1e-9, 1)
    return np.average(points_mm, axis=0, weights=mass)


def _starts(centre_mm: np.ndarray) -> np.ndarray:
    """Poses of shape (n, 4, 4) that cover the ways a head lies in a scanner."""
    turns = [(0, 0), (25, 0), (-25, 0), (0, 25), (0, -25)]
    starts = []
    for pitch, (roll, yaw), (rise_mm, scale) in product((-40, -15, 10, 35, 60), turns, ((0, 0.95), (15, 0.88))):
        start = np.eye(4)
        start[:3, :3] = scale * Rotation.from_euler("xyz", (pitch, roll, yaw), degrees=True).as_matrix()
        start[:3, 3] = centre_mm + np.array([0, 0, rise_mm]) - start[:3, :3] @ brain_centre_mm()
        starts.append(start)
    return np.array(starts)
