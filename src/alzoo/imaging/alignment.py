"""Find where the template's brain lies in a scan. The method is described in docs/concepts/alignment.md."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

from alzoo.imaging.fitting import Target, level_intensities, local_contrast
from alzoo.imaging.lowpass import coarsen
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import brain_centre_mm, load_head

FINE_MM = 4.0
_COARSE_MM = 8.0
_CRANIUM_HEIGHT_MM = 130.0
# Of a brain's width to the template's, which is larger than nearly everyone's.
_SIZES = (0.78, 0.86, 0.94)
_LEVEL = 10  # the first starts, which have no roll or yaw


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


def align(scan: Scan, *, any_orientation: bool = False) -> Alignment:
    """Fit the template's brain to a T1 scan. Any image gets an answer; ``check_head`` says whether to trust it.

    Args:
        scan: The image.
        any_orientation: Also look for a head that lies on its side, backwards or upside down.
    """
    fine = level_intensities(coarsen(scan, FINE_MM))
    sparse_bulk, bulk, interior, whole = _targets()

    # Many starts, on the bulk of the brain.
    contrast = Interpolator(_bulk_contrast(fine))
    coarse = coarsen(fine, _COARSE_MM)
    if any_orientation:
        turns = [from_matvec(turn) for turn in Rotation.create_group("O").as_matrix()]  # the 24 of a cube
        poses = np.vstack([turn @ _starts(Scan(coarse.voxels, turn.T @ coarse.affine))[:_LEVEL] for turn in turns])
    else:
        poses = _starts(coarse)
    poses, _ = sparse_bulk.fit(contrast, poses, steps=6, keep=16, rigid=True)
    unstretched, _ = sparse_bulk.fit(contrast, poses, steps=8, keep=4, rigid=True)
    poses, _ = bulk.fit(contrast, unstretched, steps=10, keep=2)

    # A bright scalp passes for the surface of a larger brain, so the anatomy inside chooses among several sizes.
    contrast = Interpolator(local_contrast(fine))
    resized = [_resized(rigid_part(pose), size) for pose in (unstretched[0], poses[0]) for size in _SIZES]
    poses, _ = interior.fit(contrast, np.array([*poses, *resized]), steps=14, keep=1)
    poses, correlations = whole.fit(contrast, poses, steps=30, keep=1)
    return Alignment(rigid_part(poses[0]), poses[0], float(correlations[0]))


def rigid_part(affine: np.ndarray) -> np.ndarray:
    """The nearest rotation, placed so that the centre of the template's brain goes where ``affine`` sends it."""
    left, _, right = np.linalg.svd(affine[:3, :3])
    rigid = np.eye(4)
    rigid[:3, :3] = left @ right
    rigid[:3, 3] = apply_affine(affine, brain_centre_mm()) - rigid[:3, :3] @ brain_centre_mm()
    return rigid


@cache
def _targets() -> tuple[Target, Target, Target, Target]:
    fine = level_intensities(coarsen(load_head(), FINE_MM))
    bulk, detail = _bulk_contrast(fine), local_contrast(fine)
    return (
        Target(bulk, every_mm=13, margin_mm=2),
        Target(bulk, every_mm=9, margin_mm=2),
        Target(detail, every_mm=10, margin_mm=0),
        Target(detail, every_mm=5, margin_mm=3),
    )


def _bulk_contrast(levelled: Scan) -> Scan:
    """Coarse contrast after an erosion, which wipes out the thin scalp and leaves the brain."""
    eroded = Scan(ndimage.minimum_filter(levelled.voxels, 3), levelled.affine)
    return local_contrast(coarsen(eroded, _COARSE_MM))


def _resized(pose: np.ndarray, size: float) -> np.ndarray:
    return pose @ from_matvec(size * np.eye(3), (1 - size) * brain_centre_mm())


def _cranium_centre_mm(levelled: Scan) -> np.ndarray:
    """The centroid of the top of the head, whatever length of neck was scanned."""
    # Soft weights in place of thresholds, so that a rounding error cannot move the answer.
    mass = np.clip((levelled.voxels.ravel() - 0.1) / 0.15, 0, 1) + 1e-9
    points_mm = apply_affine(levelled.affine, np.indices(levelled.voxels.shape).reshape(3, -1).T)
    order = np.argsort(points_mm[:, 2])
    top_mm = np.interp(0.99 * mass.sum(), np.cumsum(mass[order]), points_mm[order, 2])
    mass *= np.clip((points_mm[:, 2] - top_mm + _CRANIUM_HEIGHT_MM) / _COARSE_MM, 1e-9, 1)
    return np.average(points_mm, axis=0, weights=mass)


def _starts(levelled: Scan) -> np.ndarray:
    """Poses of shape (n, 4, 4) that cover the ways a head lies in a scanner."""
    return from_matvec(np.eye(3), _cranium_centre_mm(levelled)) @ _starts_at_origin()


@cache
def _starts_at_origin() -> np.ndarray:
    sideways = [(0, 0), (25, 0), (-25, 0), (0, 25), (0, -25)]
    starts = []
    for (roll, yaw), pitch, rise_mm in product(sideways, (-40, -15, 10, 35, 60), (-5, 15)):
        turn = Rotation.from_euler("xyz", (pitch, roll, yaw), degrees=True).as_matrix()
        starts.append(_resized(from_matvec(turn, np.array([0, 0, rise_mm]) - turn @ brain_centre_mm()), 0.9))
    return np.array(starts)
