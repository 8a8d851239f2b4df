"""Intensity scaling that depends on the brain, not on the scanner."""

import functools

import numpy as np
import torch
from monai.data import MetaTensor
from scipy import ndimage

from alzoo.imaging.intensity import normalise
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import load_brain_mask
from alzoo.transforms.tensors import ScanTransform, alignment_of, as_scan

# The template's brain is laid on the head by an affine fit, which is off by up to this much at the cortex.
MARGIN_MM = 6.0


class NormaliseBraind(ScanTransform):
    """After reslicing: remove shading, gain and gamma (``imaging.intensity``), and blank what lies outside the brain.

    An image that came already prepared has no alignment, so its whole foreground counts as brain.
    """

    def apply(self, image: MetaTensor) -> MetaTensor:
        scan, alignment = as_scan(image), alignment_of(image)
        if alignment is None:
            voxels = normalise(scan.voxels, scan.voxels > scan.voxels.mean())
        else:
            weight = _brain_weight().on_grid(Grid(scan.grid.shape, np.linalg.inv(alignment.affine) @ scan.affine))
            voxels = normalise(scan.voxels, weight > 0.999) * np.minimum(2 * weight, 1)
        return MetaTensor(torch.from_numpy(voxels).unsqueeze(0), meta=image.meta)


@functools.cache
def _brain_weight() -> Interpolator:
    """1 in the template's brain, falling to 0 over the margin."""
    mask = load_brain_mask()
    outside_mm = ndimage.distance_transform_edt(mask.voxels == 0, sampling=mask.spacing_mm)
    return Interpolator(Scan(np.clip(1 - outside_mm / MARGIN_MM, 0, 1).astype(np.float32), mask.affine))
