"""Keep the face and ears, by which a person could be recognised, out of every picture."""

from functools import cache

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage

from alzoo.imaging.alignment import Alignment
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, brain_centre_mm, load_brain_mask

# Enough to show the inside of the skull, and short of the skin.
_MARGIN_MM = 6.0
_CRANIUM_HEIGHT_MM = 130.0


def face_mask(scan: Scan, alignment: Alignment | None) -> Scan:
    """1 where a picture may show the scan and 0 elsewhere, in the scan's mm.

    An aligned head keeps its brain, and its scalp above a plane from the hairline to the nape. Without an alignment
    there is only a window the shape of a large brain, over what the header says is the top of the head.
    """
    if alignment is not None:
        return Scan(_shown(scalp=True), alignment.affine @ MNI_GRID.affine)
    shift_mm = _cranium_centre_mm(scan) - brain_centre_mm()
    return Scan(_shown(scalp=False), from_matvec(np.eye(3), shift_mm) @ MNI_GRID.affine)


@cache
def _shown(*, scalp: bool) -> np.ndarray:
    mask = load_brain_mask()
    shown = ndimage.distance_transform_edt(mask.voxels < 0.5, sampling=mask.spacing_mm) <= _MARGIN_MM
    if scalp:
        _, y, z = np.moveaxis(apply_affine(mask.affine, np.moveaxis(np.indices(shown.shape), 0, -1)), -1, 0)
        shown |= z > 0.5 * y + 25
    return shown.astype(np.float32)


def _cranium_centre_mm(scan: Scan) -> np.ndarray:
    steps = np.clip(np.array(scan.voxels.shape) // 48, 1, None)
    sample = scan.voxels[:: steps[0], :: steps[1], :: steps[2]]
    points_mm = apply_affine(scan.affine, np.argwhere(sample >= min(sample.mean(), sample.max())) * steps)
    return points_mm[points_mm[:, 2] >= np.percentile(points_mm[:, 2], 99.5) - _CRANIUM_HEIGHT_MM].mean(axis=0)
