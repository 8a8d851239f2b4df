"""The MNI152 template that ships with the package, and the grid it lies on."""

from functools import cache
from pathlib import Path

import nibabel as nib
import numpy as np

from alzoo.imaging.scan import Grid, Scan

MNI_GRID = Grid(
    (121, 145, 121),
    np.array([[1.5, 0, 0, -90], [0, 1.5, 0, -126], [0, 0, 1.5, -72], [0, 0, 0, 1]]),
)
MNI_GRID.affine.flags.writeable = False


@cache
def load_head() -> Scan:
    """The whole-head T1 of ICBM 152 2009c asymmetric on ``MNI_GRID``, 0 to 255. Shared, so read-only."""
    return _load("head")


@cache
def load_brain_mask() -> Scan:
    """1 in the template's brain and 0 elsewhere, on ``MNI_GRID``. Shared, so read-only."""
    return _load("brain_mask")


@cache
def brain_centre_mm() -> np.ndarray:
    """The centroid of the template's brain, in MNI mm."""
    centre_mm = nib.affines.apply_affine(MNI_GRID.affine, np.argwhere(load_brain_mask().voxels).mean(axis=0))
    centre_mm.flags.writeable = False
    return centre_mm


def _load(name: str) -> Scan:
    image = nib.Nifti1Image.from_filename(Path(__file__).with_name("mni152") / f"{name}.nii.gz")
    voxels = np.ascontiguousarray(image.dataobj, dtype=np.float32)
    voxels.flags.writeable = False
    return Scan(voxels, MNI_GRID.affine, f"the MNI152 {name.replace('_', ' ')}")
