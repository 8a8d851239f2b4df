"""Give a head the look of Alzheimer's disease: large ventricles, small hippocampi, wide sulci."""

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from alzoo.imaging.scan import Scan
from alzoo.imaging.template import load_brain_mask

# Centre lines on the right side, in MNI mm. The left side is their mirror image.
_LATERAL_VENTRICLE = [(11, 23, 6), (7, 10, 15), (9, -8, 22), (13, -24, 22), (22, -40, 14), (28, -48, 6)]
_HIPPOCAMPUS = [(23, -10, -23), (26, -17, -20), (27, -25, -14), (25, -33, -7)]
_TEMPORAL_HORN = [(27, -6, -21), (32, -11, -18), (33, -18, -13), (33, -26, -8), (32, -35, -2), (29, -44, 4)]
_THIRD_VENTRICLE = [(0, -4, -5), (0, -12, 0), (0, -22, 3)]


class Atrophy:
    """Draw one head at any severity. The costly geometry is worked out once.

    Args:
        head: A T1 head on any grid.
        transform: 4x4, from MNI mm to the head's mm, such as ``Alignment.affine``. Leave it out for a head in MNI.
    """

    def __init__(self, head: Scan, transform: np.ndarray | None = None) -> None:
        self._head = head
        to_mni = head.affine if transform is None else np.linalg.solve(transform, head.affine)
        mask = load_brain_mask()
        soft_mask = ndimage.gaussian_filter(mask.voxels, 1.0)
        inside = ndimage.affine_transform(
            soft_mask, np.linalg.solve(mask.affine, to_mni), output_shape=head.voxels.shape, order=1
        )
        self._brain = inside > 0.5
        indices = np.argwhere(self._brain)
        points_mm = apply_affine(to_mni, indices).astype(np.float32)
        side = np.sign(points_mm[:, 0])
        points_mm[:, 0] *= side

        shift_mm = _shift_mm(points_mm)
        shift_mm[:, 0] *= side
        self._moved = np.abs(shift_mm).max(axis=1) > 0.2
        self._origins = indices[self._moved].T.astype(np.float32)
        self._shift = (np.linalg.inv(to_mni[:3, :3]) @ shift_mm[self._moved].T).astype(np.float32)

        self._horn_mm = np.linalg.norm(_offset_mm(points_mm, _TEMPORAL_HORN), axis=1)
        self._third_mm = np.linalg.norm(_offset_mm(points_mm, _THIRD_VENTRICLE) * (1, 0.7, 0.6), axis=1)
        self._values = head.voxels[self._brain]
        self._fluid, self._white = np.percentile(self._values, [1, 90]).astype(np.float32)
        self._cortex = _cortex_weight(points_mm) * (2 * inside[self._brain] - 1)

    def at(self, severity: float) -> Scan:
        """The head at a severity from 0 (unchanged) to 1 (advanced dementia)."""
        if not 0 <= severity <= 1:
            raise ValueError(f"severity must be from 0 to 1, not {severity}")
        values = self._values.copy()
        values[self._moved] = ndimage.map_coordinates(
            self._head.voxels, self._origins + severity * self._shift, order=1, mode="nearest"
        )
        # The darker a voxel, the nearer it is to a sulcus, and the sooner fluid takes its place.
        brightness = (values - self._fluid) / (self._white - self._fluid)
        fluid_share = severity * self._cortex * np.clip((0.74 - brightness) / 0.3, 0, 1)
        for distance_mm, radius_mm in ((self._horn_mm, 6.5), (self._third_mm, 4.5)):
            fluid_share = np.maximum(fluid_share, np.clip((severity * radius_mm - distance_mm) / 2, 0, 1))
        voxels = self._head.voxels.copy()
        voxels[self._brain] = values - fluid_share * np.maximum(values - self._fluid, 0)
        return Scan(voxels, self._head.affine, self._head.name)


def add_atrophy(head: Scan, severity: float, transform: np.ndarray | None = None) -> Scan:
    """Return ``head`` with atrophy from 0 (none) to 1 (advanced dementia). ``transform`` is MNI mm to head mm."""
    return Atrophy(head, transform).at(severity)


def _shift_mm(points_mm: np.ndarray) -> np.ndarray:
    """From each point (n, 3) to where its tissue lay before, at severity 1.

    At a distance r from a centre line, tissue comes from r (1 - gain exp(-r^2 / 2 reach^2)). That magnifies for a
    positive gain, shrinks for a negative one, and never folds while the gain is between -2 and 1.
    """
    shift_mm = np.zeros_like(points_mm)
    for line, gain, reach_mm in ((_LATERAL_VENTRICLE, 0.85, 14.0), (_HIPPOCAMPUS, -0.7, 6.0)):
        offset_mm = _offset_mm(points_mm, line)
        shift_mm -= gain * offset_mm * np.exp(-(offset_mm**2).sum(axis=1, keepdims=True) / (2 * reach_mm**2))
    shift_mm[:, 0] *= np.tanh(points_mm[:, 0] / 5)  # the septum stays on the midline
    return shift_mm


def _offset_mm(points_mm: np.ndarray, line: list[tuple[int, int, int]]) -> np.ndarray:
    """The vector to each point (n, 3) from the nearest place on a line, smoothed where two places are as near."""
    corners = np.array(line, dtype=np.float32)
    places = np.concatenate([corners, (corners[1:] + corners[:-1]) / 2])
    closeness = (places @ points_mm.T - (places**2).sum(axis=1, keepdims=True) / 2) / 5**2
    weights = np.exp(np.maximum(closeness - closeness.max(axis=0), -20))
    return points_mm - (places.T @ (weights / weights.sum(axis=0))).T


def _cortex_weight(points_mm: np.ndarray) -> np.ndarray:
    """How far the sulci open: most in the temporal lobe, and not in the deep nuclei, brainstem or cerebellum."""
    _, y, z = points_mm.T
    temporal = np.exp(-(((points_mm - (42, -10, -15)) / 35) ** 2).sum(axis=1))
    above_tentorium = np.clip((z - np.interp(y, [-90, -45, -10], [-20, -14, -50])) / 8, 0, 1)
    beyond_nuclei = np.clip(np.linalg.norm((points_mm - (0, -5, 5)) / (30, 35, 22), axis=1) * 4 - 4, 0, 1)
    return ((0.55 + 0.4 * temporal) * above_tentorium * beyond_nuclei).astype(np.float32)
