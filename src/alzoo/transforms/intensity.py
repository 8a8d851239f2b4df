"""Intensity scaling that depends on the brain, not on the scanner."""

import functools

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from scipy import ndimage

from alzoo.imaging.intensity import limit_contrast, normalise, remove_bias_field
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


class StandardiseBraind(ScanTransform):
    """After ``ExtractBraind``: remove the bias field, limit the contrast, divide by the whole volume's mean and clip.

    Args:
        bias_sigma_mm: Of the Gaussian that smooths the bias field.
        max_contrast: The most that the brain's 90th percentile may be, as a multiple of its 30th.
        maximum: Where the result is clipped.
    """

    def __init__(self, keys: KeysCollection, *, bias_sigma_mm: float, max_contrast: float, maximum: float) -> None:
        super().__init__(keys)
        self.bias_sigma_mm = bias_sigma_mm
        self.max_contrast = max_contrast
        self.maximum = maximum

    def apply(self, image: MetaTensor) -> MetaTensor:
        voxels = as_scan(image).voxels
        box = tuple(slice(*np.flatnonzero(voxels.any(others))[[0, -1]] + (0, 1)) for others in ((1, 2), (0, 2), (0, 1)))
        brain = remove_bias_field(voxels[box], sigma_voxels=self.bias_sigma_mm)  # voxels are 1 mm in standard space
        brain, result = limit_contrast(brain, self.max_contrast), np.zeros_like(voxels)
        result[box] = np.minimum(brain * np.float32(voxels.size / brain.sum(dtype=float)), self.maximum)
        return MetaTensor(torch.from_numpy(result).unsqueeze(0), meta=image.meta)


@functools.cache
def _brain_weight() -> Interpolator:
    """1 in the template's brain, falling to 0 over the margin."""
    mask = load_brain_mask()
    outside_mm = ndimage.distance_transform_edt(mask.voxels == 0, sampling=mask.spacing_mm)
    return Interpolator(Scan(np.clip(1 - outside_mm / MARGIN_MM, 0, 1).astype(np.float32), mask.affine))
