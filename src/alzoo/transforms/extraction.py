"""A stripped brain in standard space, from a whole head and without FSL."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from nibabel.affines import from_matvec
from scipy import ndimage

from alzoo.errors import AlzooError
from alzoo.imaging.reslice import Interpolator, reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import load_brain_mask
from alzoo.transforms.tensors import AFFINE, SAVED_AFFINE, SOURCE_GRID, ScanTransform, as_scan, describe_grid

# That of FSL's MNI152_T1_1mm.
FSL_GRID = Grid((182, 218, 182), from_matvec(np.diag([-1.0, 1, 1]), (90, -126, -72)))


class ExtractBraind(ScanTransform):
    """Reslice a checked head with all 12 parameters onto FSL's 1 mm grid, and blank it outside the template's brain.

    Args:
        to_template: The top three rows of the affine from the grid's mm to those of alzoo's template.
        skull: Must be true. The mask keeps the fluid around the brain, which other tools may have removed.
    """

    def __init__(self, keys: KeysCollection, *, to_template: Sequence[Sequence[float]], skull: bool = True) -> None:
        super().__init__(keys)
        if not skull:
            raise AlzooError(
                "--skull False cannot be used: this bundle strips the skull itself. A brain that was stripped more"
                " tightly has lost the fluid in its sulci, and scores as if it were atrophied. Give it whole heads."
            )
        self.to_template = np.array([*to_template, (0, 0, 0, 1)])

    @functools.cached_property
    def _brain(self) -> tuple[tuple[slice, ...], np.ndarray]:
        """The box around the brain on the grid, and the mask within it."""
        mask = load_brain_mask()
        smooth = Interpolator(Scan(ndimage.gaussian_filter(mask.voxels, 0.6), mask.affine))  # or its steps would show
        inside = smooth.on_grid(Grid(FSL_GRID.shape, self.to_template @ FSL_GRID.affine)) > 0.5
        [box] = ndimage.find_objects(inside.view(np.uint8))
        return box, inside[box]

    def apply(self, image: MetaTensor) -> MetaTensor:
        scan, (box, inside) = as_scan(image), self._brain
        affine = np.asarray(image.meta[AFFINE]) @ self.to_template @ FSL_GRID.affine
        voxels, corner = np.zeros(FSL_GRID.shape, np.float32), from_matvec(np.eye(3), [side.start for side in box])
        voxels[box] = reslice(scan, Grid(inside.shape, affine @ corner)).clip(0) * inside
        placed = {"affine": torch.tensor(affine), "space": "RAS", "original_channel_dim": 0}
        origin = {SAVED_AFFINE: FSL_GRID.affine, SOURCE_GRID: describe_grid(scan)}
        return MetaTensor(torch.from_numpy(voxels).unsqueeze(0), meta={**image.meta, **placed, **origin})
