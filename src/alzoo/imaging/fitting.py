"""Gauss-Newton fitting of the template's brain to a scan, on local contrast."""

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage
from scipy.linalg import expm

from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import brain_centre_mm, load_brain_mask

_WINDOW_VOXELS = 5
_NOISE_FLOOR = 0.01


def intensity_range(coarse: Scan) -> tuple[float, float]:
    """The levels of the background and of the brightest tissue, whatever the units and a few stray voxels."""
    low, high = np.percentile(coarse.voxels, (2, 99.5))
    return float(low), float(high)


def level_intensities(scan: Scan) -> Scan:
    """Put the background at 0 and the brightest tissue at 1."""
    low, high = intensity_range(scan)
    voxels = (np.clip(scan.voxels, low, high) - low) / ((high - low) or 1)
    return Scan(voxels.astype(np.float32), scan.affine, scan.name)


def local_contrast(levelled: Scan) -> Scan:
    """Each voxel's distance from the local mean, in local mean absolute deviations. Shading cancels out."""
    detail = levelled.voxels - ndimage.uniform_filter(levelled.voxels, _WINDOW_VOXELS, mode="nearest")
    spread = ndimage.uniform_filter(np.abs(detail), _WINDOW_VOXELS, mode="nearest")
    return Scan(detail / (spread + _NOISE_FLOOR), levelled.affine, levelled.name)


def brain_points_mm(every_mm: float, *, margin_mm: float = 0.0) -> np.ndarray:
    """A lattice of shape (n, 3) in MNI mm, over the template's brain and a margin around it."""
    axis = every_mm * np.arange(-(120 // every_mm), 120 // every_mm + 1)
    # Turned against the anatomy, or whole sheets of points would lie in the midline or miss it together.
    turn = expm(np.cross(np.eye(3), (0.3, 0.4, 0.5)))
    points_mm = np.stack(np.meshgrid(axis, axis, axis), axis=-1).reshape(-1, 3) @ turn + brain_centre_mm()
    inside = Interpolator(load_brain_mask()).at_points(points_mm, _nudges(margin_mm)).max(axis=0) > 0.5
    return points_mm[inside]


def _nudges(distance_mm: float) -> np.ndarray:
    """Shifts of shape (6, 4, 4): forward along x, y and z, then back."""
    shifts = np.tile(np.eye(4), (6, 1, 1))
    shifts[:, :3, 3] = distance_mm * np.vstack([np.eye(3), -np.eye(3)])
    return shifts


def _motions() -> np.ndarray:
    """Shape (12, 4, 4): three shifts and three turns, then six strains, about the brain's centre."""
    motions = np.zeros((12, 4, 4))
    motions[:3, :3, 3] = np.eye(3)
    for axis in range(3):
        motions[3 + axis, :3, :3] = np.cross(np.eye(3), np.eye(3)[axis])
        motions[6 + axis, :3, :3] = np.abs(motions[3 + axis, :3, :3])
        motions[9 + axis, axis, axis] = 1
    motions[:, :3, 3] -= motions[:, :3, :3] @ brain_centre_mm()
    return motions


class Target:
    """The template's contrast at fixed points in its brain.

    The fit is inverse-compositional (Baker and Matthews, 2004): the Jacobian belongs to the template, so it is
    inverted once, and a step is one interpolation and one small matrix product.
    """

    def __init__(self, contrast: Scan, *, every_mm: float, margin_mm: float) -> None:
        self._voxel_mm = float(contrast.spacing_mm.mean())
        self._points_mm = brain_points_mm(every_mm, margin_mm=margin_mm)
        self._motions = _motions()
        template = Interpolator(contrast)
        values = template.at_points(self._points_mm, np.eye(4)[None])[0].astype(np.float64)
        self._values = (values - values.mean()) / values.std()
        around = template.at_points(self._points_mm, _nudges(self._voxel_mm / 2))
        gradients = (around[:3] - around[3:]).T / (self._voxel_mm * values.std())
        velocities = np.array([apply_affine(motion, self._points_mm) for motion in self._motions])
        # Two more columns, for the gain and offset between the scan's contrast and the template's.
        columns = np.vstack([self._values, np.ones(len(values)), (velocities * gradients).sum(axis=2)])
        self._solvers = {6: np.linalg.pinv(columns[:8]), 12: np.linalg.pinv(columns)}
        self._squared_distance = np.einsum("anx,bnx->ab", velocities, velocities) / len(values)

    def fit(
        self, contrast: Interpolator, poses: np.ndarray, *, steps: int, keep: int, rigid: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Improve poses of shape (n, 4, 4), and return the ``keep`` best with their correlations, best first.

        The number of steps is fixed: a stopping rule would make the answer jump with a rounding error in a header.
        """
        count = 6 if rigid else 12
        for _ in range(steps):
            solution = contrast.at_points(self._points_mm, poses) @ self._solvers[count]
            move = solution[:, 2:] / np.maximum(solution[:, :1], 0.05)
            distance_mm = np.sqrt(((move @ self._squared_distance[:count, :count]) * move).sum(axis=1))
            move /= np.maximum(distance_mm / self._voxel_mm, 1)[:, None]
            # exp(-motion) to second order, which keeps a turn from changing the size.
            motion = np.tensordot(move, self._motions[:count], axes=1)
            poses = poses @ (np.eye(4) - motion + motion @ motion / 2)
        values = contrast.at_points(self._points_mm, poses)
        correlations = values @ self._values / (len(self._values) * np.maximum(values.std(axis=1), 1e-6))
        best = np.argsort(-correlations, kind="stable")[:keep]
        return poses[best], correlations[best]
