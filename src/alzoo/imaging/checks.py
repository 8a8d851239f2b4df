"""Refuse what a model trained on T1 heads must not score. docs/concepts/alignment.md gives each limit's margins."""

import numpy as np
from scipy.spatial.transform import Rotation

from alzoo.errors import ScanRefused
from alzoo.imaging.alignment import FINE_MM, Alignment, align
from alzoo.imaging.appearance import looks_cut, other_kind
from alzoo.imaging.background import darken_air, remove_offset
from alzoo.imaging.lowpass import coarsen
from alzoo.imaging.measures import measure
from alzoo.imaging.scan import Scan

MAX_SPACING_MM = 2.5
MAX_FIELD_OF_VIEW_MM = 1000
MIN_CORRELATION = 0.3
MAX_SIDEWAYS_DEGREES = 65
BRAIN_SIZES = (0.6, 1.25)
MAX_MISSING = 0.04
MIN_WHITE_OVER_GREY = 0.03
MIN_SCALP = 0.12

_USUAL_FIELD_OF_VIEW_MM = 200  # at least
_USE_T1 = "Use the 3D T1 series (MPRAGE, SPGR or the like)."
_USE_WHOLE = "Use a scan that covers the whole brain."
_WRONG_AXES = (
    "the header's orientation is wrong: a brain is found only with its axes flipped or swapped, so left and right "
    "are unknown. Give the DICOM series, or convert it again with dcm2niix."
)
_FIX_HEADER = "Check the voxel size in the header, or export the scan again."


def checked_head(scan: Scan, *, skull: bool = True) -> tuple[Scan, Alignment]:
    """The scan with its air at zero, ready for reslicing, and the result of ``check_head``."""
    scan = darken_air(scan)
    alignment = check_head(scan, skull=skull)  # before the offset goes, since it tells a CT by its units
    return remove_offset(scan), alignment


def check_head(scan: Scan, *, skull: bool = True) -> Alignment:
    """Align a scan, and make sure that it is a T1 of a whole brain, fine enough to score.

    Args:
        scan: The image.
        skull: Whether the model expects a whole head, or else a skull-stripped brain.

    Raises:
        ScanRefused: With what was seen and what to do about it.
    """
    field_of_view_mm = (scan.spacing_mm * scan.voxels.shape).max()
    if field_of_view_mm > MAX_FIELD_OF_VIEW_MM:
        reason = f"the field of view is {field_of_view_mm:.0f} mm long, far too large for a head. {_FIX_HEADER}"
        raise ScanRefused(scan.name, reason)

    coarse = coarsen(scan, FINE_MM)
    alignment = align(coarse)
    if alignment.correlation < MIN_CORRELATION:
        fault: str | None = _fault_of_header(scan, coarse) or _why_unmatched(coarse)
    elif alignment.rigid[0, 0] < np.cos(np.radians(MAX_SIDEWAYS_DEGREES)):
        fault = _WRONG_AXES
    else:
        fault = _fault_of_brain(scan, coarse, alignment.affine, skull=skull)
    if faults := [text for text in (fault, _too_coarse(scan)) if text]:
        raise ScanRefused(scan.name, " Also, ".join(faults))
    return alignment


def _too_coarse(scan: Scan) -> str | None:
    # Rounded, since a header holds 2.5 mm only roughly once it is oblique.
    if scan.spacing_mm.max().round(2) <= MAX_SPACING_MM:
        return None
    edges = " x ".join(f"{edge:.3g}" for edge in scan.spacing_mm)
    return (
        f"the scan is too coarse: its voxels are {edges} mm, and no edge may be over {MAX_SPACING_MM} mm. "
        "Use a series with thin slices."
    )


def _not_t1(seen: str) -> str:
    return f"this is not a T1-weighted head: {seen}. {_USE_T1}"


def _fault_of_header(scan: Scan, coarse: Scan) -> str | None:
    """Look for the brain again, as if the header had the wrong axes or voxel size."""
    if other_kind(coarse):
        return None
    factor = 2 if (scan.spacing_mm * scan.voxels.shape).max() < _USUAL_FIELD_OF_VIEW_MM else 0.5
    resized = Scan(scan.voxels, np.diag([factor, factor, factor, 1]) @ scan.affine)
    if align(resized).correlation >= MIN_CORRELATION:
        return f"a brain is found only with voxels {factor:g} times the size that the header gives. {_FIX_HEADER}"
    turned = align(coarse, any_orientation=True)
    if turned.correlation >= MIN_CORRELATION and Rotation.from_matrix(turned.rigid[:3, :3]).magnitude() > np.pi / 4:
        return _WRONG_AXES
    return None


def _why_unmatched(coarse: Scan) -> str:
    if seen := other_kind(coarse):
        return _not_t1(seen)
    if looks_cut(coarse):
        return (
            "the head is cut off, the header's voxel size is wrong, or this is not a T1-weighted head: "
            f"no whole brain was found. {_USE_WHOLE}"
        )
    return (
        "no T1-weighted brain was found: this is another sequence or body part, the head is cut off, "
        f"or the header's orientation or voxel size is wrong. {_USE_T1}"
    )


def _fault_of_brain(scan: Scan, coarse: Scan, affine: np.ndarray, *, skull: bool) -> str | None:
    """The first fault of a scan in which a brain was found. A fault can mislead the tests that follow it."""
    found = measure(scan, coarse, affine)
    if found.missing > MAX_MISSING:
        return (
            f"the head is cut off: about {found.missing:.0%} of the brain is missing, "
            f"most of it at the {found.missing_side}. {_USE_WHOLE}"
        )
    for size in np.linalg.svd(affine[:3, :3], compute_uv=False):
        if not BRAIN_SIZES[0] <= size <= BRAIN_SIZES[1]:
            return f"the brain is {size:.0%} of the template's size along one axis, unlike any adult's. {_FIX_HEADER}"
    if found.white_over_grey < MIN_WHITE_OVER_GREY:
        return _not_t1("white matter is no brighter than grey matter, as in FLAIR or CT")
    if skull and found.scalp < MIN_SCALP:
        return (
            "the scan is skull-stripped, and this model works on whole heads. Use the scan from before stripping, "
            "or train a model for stripped scans with --skull False."
        )
    if not skull and found.scalp >= MIN_SCALP:
        return (
            "the scan shows skull and scalp, and this model works on skull-stripped brains (--skull False). "
            "Strip the scan as the training scans were, or use a model for whole heads."
        )
    return None
