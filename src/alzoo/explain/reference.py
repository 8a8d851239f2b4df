"""The input that a scan is compared with: the template, in the scan's pose, through the run's own preprocessing."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache

import numpy as np
from monai.data import MetaTensor
from monai.transforms import Compose
from scipy import ndimage

from alzoo.imaging.alignment import align
from alzoo.imaging.background import darken_air, remove_offset
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, load_brain_mask, load_head
from alzoo.imaging.writing import write_scan
from alzoo.jobs.scratch import scratch_folder
from alzoo.transforms import CheckHeadd, LoadImageScand
from alzoo.transforms.tensors import AFFINE, CORRELATION, RIGID, alignment_of, as_scan

TEMPLATE = "the healthy MNI152 template in the same pose"
BLURRED = "a blurred copy of the same image, which the template does not fit"
_BLUR_MM = 10.0
# Of intensities within the brain, between a prepared image and the template.
_MIN_CORRELATION = 0.3
# Percentiles of the brain's intensity that atrophy hardly moves: about grey matter and white matter.
_LANDMARKS = (50, 90)
_MARGIN_VOXELS = 4


@dataclass(frozen=True)
class Reference:
    """A network input with no sign of disease in it.

    Attributes:
        voxels: On the grid of the scan's own input, (i, j, k).
        description: In words for a caption.
    """

    voxels: np.ndarray
    description: str


def healthy_reference(preprocessing: Callable[[dict], dict], scan: Scan, image: MetaTensor) -> Reference:
    """The reference for ``image``, which ``preprocessing`` made from ``scan``.

    The template takes the scan's pose, size, grid and brightness, so that the two inputs differ mainly in anatomy.
    """
    alignment, own = alignment_of(image), as_scan(image)
    pose = alignment.affine if alignment else _pose_of_prepared(scan)
    if pose is None:
        return Reference(ndimage.gaussian_filter(own.voxels, _BLUR_MM / own.spacing_mm), BLURRED)

    if alignment:  # as CheckHeadd does, which the template skips
        scan = remove_offset(darken_air(scan))
    made = as_scan(_preprocessed(_posed_template(scan, pose), preprocessing, image.meta))
    # The grids are the same unless a transform, such as CropForegroundd, chose one from the voxels.
    same_grid = made.grid.shape == own.grid.shape and np.allclose(made.affine, own.affine, atol=1e-3)
    return Reference(made.voxels if same_grid else Interpolator(made).on_grid(own.grid), TEMPLATE)


def _preprocessed(template: Scan, preprocessing: Callable[[dict], dict], scans_meta: dict) -> MetaTensor:
    steps = Compose([preprocessing]).flatten().transforms
    data: dict = {"image": template}
    with ExitStack() as stack:
        if not any(isinstance(step, LoadImageScand) for step in steps):  # MONAI's own loader reads only files
            data["image"] = stack.enter_context(scratch_folder()) / "template.nii"
            write_scan(template, data["image"])
        for step in steps:
            if isinstance(step, CheckHeadd):  # the pose is known, and a second fit would differ a little
                data["image"].meta.update({key: scans_meta[key] for key in (RIGID, AFFINE, CORRELATION)})
            else:
                data = step(data)
    return data["image"]


def _posed_template(scan: Scan, pose: np.ndarray) -> Scan:
    """The template on the scan's grid, in its intensities."""
    head, brain = load_head().voxels, load_brain_mask().voxels > 0.5
    values, covered = _on_template(scan, pose)
    # Around the brain the whole histogram is matched. That gives the template the scan's black air and bright fat,
    # on which min-max scaling depends, and no skull if the scan has none.
    around, percentiles = covered & _around_brain(), np.linspace(0, 100, 201)
    voxels = np.full(head.shape, scan.voxels.min())
    if around.any():
        ours, theirs = (np.percentile(volume[around], percentiles) for volume in (head, values))
        voxels = np.interp(head, ours, theirs)
    ours, theirs = (np.percentile(volume[covered & brain], _LANDMARKS) for volume in (head, values))
    background = np.float32(voxels.min())
    top = background + (theirs[-1] - background) * 2
    voxels[brain] = np.interp(head[brain], [0, *ours, ours[-1] * 2], [background, *theirs, top])
    posed = Interpolator(Scan(voxels.astype(np.float32) - background, pose @ MNI_GRID.affine)).on_grid(scan.grid)
    return Scan(posed + background, scan.affine, scan.name)


@cache
def _around_brain() -> np.ndarray:
    return ~ndimage.binary_dilation(load_brain_mask().voxels > 0.5, iterations=_MARGIN_VOXELS)


def _pose_of_prepared(scan: Scan) -> np.ndarray | None:
    """Where the template lies in an image that was not aligned, or None if that is nothing like a T1 brain.

    The header may place the image in MNI space, which can be the better guide for a thin slab.
    """
    head, brain = load_head().voxels, load_brain_mask().voxels > 0.5
    best, found = _MIN_CORRELATION, None
    for pose in (np.eye(4), align(scan).affine):
        values, covered = _on_template(scan, pose)
        theirs, ours = values[covered & brain], head[covered & brain]
        if theirs.size and np.ptp(theirs) and (correlation := np.corrcoef(theirs, ours)[0, 1]) > best:
            best, found = correlation, pose
    return found


def _on_template(scan: Scan, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scan's values at the template's voxels, and which of those lie in its field of view."""
    to_voxels = np.linalg.solve(scan.affine, pose @ MNI_GRID.affine).astype(np.float32)
    i, j, k = np.indices(MNI_GRID.shape, np.float32, sparse=True)
    covered = np.ones(MNI_GRID.shape, bool)
    for (a, b, c, d), size in zip(to_voxels, scan.voxels.shape, strict=False):
        covered &= np.abs(a * i + b * j + (c * k + d - (size - 1) / 2)) <= size / 2
    return Interpolator(Scan(scan.voxels, np.linalg.solve(pose, scan.affine))).on_grid(MNI_GRID), covered
