"""What the checks measure in an aligned scan. None of it depends on the scan's units."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage
from scipy.spatial import KDTree

from alzoo.imaging.fitting import brain_points_mm, intensity_range
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, brain_centre_mm, load_brain_mask, load_head

# In the template's own intensities.
_GREY_MATTER = (145, 195)
_WHITE_MATTER = 210
_PAIR_MM = 8.0
# Of two neighbouring points, one that is this much darker is fluid.
_FLUID_RATIO = 0.6
# Of the brain's intensity. Even fluid is brighter, once averaged with the cortex around it.
_BLANK = 0.04
_SIDES = (("left", "right"), ("back", "front"), ("bottom", "top"))


@dataclass(frozen=True)
class Measures:
    """Figures of one head.

    Attributes:
        missing: The share of the brain that is outside the field of view, or of the outer brain that is blank.
        missing_side: Where most of that lies: left, right, back, front, bottom or top.
        scalp: The spread of intensities just around the brain, over the brain's intensity. 0 when stripped.
        white_over_grey: How much brighter white matter is than the grey matter beside it; 0.1 is 10%.
    """

    missing: float
    missing_side: str
    scalp: float
    white_over_grey: float


def measure(scan: Scan, coarse: Scan, affine: np.ndarray) -> Measures:
    """Measure a scan, given also at about 4 mm, under the ``affine`` from MNI mm to its own."""
    sites = _sites()
    background, _ = intensity_range(coarse)

    def in_view(points_mm: np.ndarray) -> np.ndarray:
        voxels = apply_affine(np.linalg.inv(scan.affine) @ affine, points_mm)
        return ((voxels >= -0.5) & (voxels <= np.array(scan.voxels.shape) - 0.5)).all(axis=1)

    def signal(image: Scan, points_mm: np.ndarray) -> np.ndarray:
        voxels = apply_affine(np.linalg.inv(image.affine) @ affine, points_mm).T
        values = ndimage.map_coordinates(
            image.voxels, voxels, np.float32, order=1, mode="grid-constant", cval=background
        )
        return np.where(in_view(points_mm), values - background, 0)

    outer = signal(coarse, sites.outer_brain)
    level = max(float(np.percentile(outer, 75)), 1e-30)
    around = signal(coarse, sites.around_brain[in_view(sites.around_brain)])
    white, grey = signal(scan, sites.white), signal(scan, sites.grey)
    tissue = np.minimum(white, grey) > _FLUID_RATIO * np.maximum(white, grey).clip(0)
    outside, blank = ~in_view(sites.brain), outer < _BLANK * level
    toward = (np.vstack([sites.brain[outside], sites.outer_brain[blank]]) - brain_centre_mm()).sum(axis=0)
    axis = int(np.abs(toward).argmax())
    return Measures(
        missing=float(max(outside.mean(), blank.mean())),
        missing_side=_SIDES[axis][int(toward[axis] > 0)],
        scalp=float(np.ptp(np.percentile(around, (10, 90)))) / level if around.size else 0.0,
        white_over_grey=float(np.median(white[tissue] / grey[tissue])) - 1 if tissue.any() else 0.0,
    )


@dataclass(frozen=True)
class _Sites:
    """Points of shape (n, 3) in MNI mm. ``white`` and ``grey`` are pairs, close enough to share any shading."""

    brain: np.ndarray
    outer_brain: np.ndarray
    around_brain: np.ndarray
    white: np.ndarray
    grey: np.ndarray


@cache
def _sites() -> _Sites:
    brain = brain_points_mm(7)
    outward = brain - brain_centre_mm()
    mask = Interpolator(load_brain_mask())

    def stays_inside(factor: float) -> np.ndarray:
        return mask.at_points(brain_centre_mm() + factor * outward, np.eye(4)[None])[0] > 0.5

    # Clear of the surface, which stripping trims, and of the ventricles, which may be huge and black.
    outer_brain = brain[stays_inside(1.1) & ~stays_inside(1.5)]
    around_brain = brain_centre_mm() + 1.3 * outward[~stays_inside(1.15)]

    head, inside = load_head().voxels, load_brain_mask().voxels > 0
    darkest, brightest = ndimage.minimum_filter(head * inside, 3), ndimage.maximum_filter(head, 3)
    white = apply_affine(MNI_GRID.affine, np.argwhere(darkest > _WHITE_MATTER))
    grey = apply_affine(MNI_GRID.affine, np.argwhere((darkest > _GREY_MATTER[0]) & (brightest < _GREY_MATTER[1]))[::3])
    distance_mm, nearest = KDTree(white).query(grey, distance_upper_bound=_PAIR_MM)
    paired = np.isfinite(distance_mm)
    return _Sites(brain, outer_brain, around_brain, white[nearest[paired]], grey[paired])
