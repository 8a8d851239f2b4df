"""Say what an image looks like when the template's brain was not found in it.

This only words a refusal. No scan is accepted or refused on these figures.
"""

import numpy as np
from scipy import ndimage

from alzoo.imaging.fitting import intensity_range, level_intensities
from alzoo.imaging.scan import Scan

_TISSUE = 0.1
_AIR_HU, _BONE_HU = -900, 200
_UNIFORM = 0.01
_BRIGHT_FLUID_SKEW = 0.03
_SMALLEST_HEAD_MM = 105
_CUT_FACE = 0.7


def other_kind(coarse: Scan) -> str | None:
    """What was seen, if a scan at about 4 mm is plainly no T1 head."""
    voxels = level_intensities(coarse).voxels
    low, high = intensity_range(coarse)
    tissue = ndimage.minimum_filter(voxels, 3) > _TISSUE
    if tissue.any() and np.percentile(np.abs(_detail(voxels, tissue, window=3)), 25) < _UNIFORM:
        if low < _AIR_HU and high > _BONE_HU:
            return "its values are Hounsfield units, as in CT"
        return "it is uniform inside, like a phantom or a CT"
    core = ndimage.minimum_filter(ndimage.uniform_filter(voxels, 5), 9, mode="constant") > _TISSUE
    if core.any():
        dark, middle, bright = np.percentile(_detail(voxels, core, window=5), (5, 50, 95))
        if bright + dark - 2 * middle > _BRIGHT_FLUID_SKEW * (bright - dark):
            return "fluid is brighter than brain, as in T2-weighted, functional (fMRI) and diffusion (DWI) images"
    return None


def looks_cut(coarse: Scan) -> bool:
    """Whether the tissue is too thin to be a head, or ends in a wide flat face anywhere but at the neck."""
    tissue = level_intensities(coarse).voxels > _TISSUE
    if not tissue.any():
        return False
    upward = coarse.affine[2, :3]
    for axis in range(3):
        areas = np.moveaxis(tissue, axis, 0).sum(axis=(1, 2))
        areas = areas[areas > 0.1 * areas.max()]
        if len(areas) * coarse.spacing_mm[axis] < _SMALLEST_HEAD_MM:
            return True
        faces = [areas[:2].max(), areas[-2:].max()]
        if axis == np.abs(upward / coarse.spacing_mm).argmax():
            faces = [faces[int(upward[axis] > 0)]]
        if max(faces) > _CUT_FACE * areas.max():
            return True
    return False


def _detail(voxels: np.ndarray, where: np.ndarray, *, window: int) -> np.ndarray:
    """Relative differences from the local mean."""
    return voxels[where] / ndimage.uniform_filter(voxels, window)[where] - 1
