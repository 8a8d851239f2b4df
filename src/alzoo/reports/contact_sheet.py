"""One page on which to judge every alignment by eye."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from PIL import Image
from scipy import ndimage

from alzoo.files import PathLike, write_text
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import brain_centre_mm, load_brain_mask
from alzoo.reports.faces import face_mask
from alzoo.reports.pages import render

_PIXEL_MM = 1.5
_ROWS = 144
# Sagittal, coronal and axial: the middle in MNI mm, the directions down and to the right, and the columns.
_PLANES = (
    ((6, -18, 16), (0, 0, -1), (0, 1, 0), 148),
    ((0, -20, 16), (0, 0, -1), (1, 0, 0), 124),
    ((0, -18, 14), (0, -1, 0), (1, 0, 0), 124),
)
_OUTLINE_RGB = (255, 190, 0)
_SCANS_IN_A_GROUP = 200


@dataclass(frozen=True)
class Entry:
    """One scan on the sheet.

    Attributes:
        name: What to call it.
        thumbnail: From :func:`thumbnail`, unless the scan could not be read.
        correlation: Of its alignment, if it has one.
        reason: Why it was refused. Empty if it was accepted.
    """

    name: str
    thumbnail: bytes | None = None
    correlation: float | None = None
    reason: str = ""


def thumbnail(scan: Scan, alignment: Alignment | None = None) -> bytes:
    """A WebP picture of three planes, with the outline of the template's brain and without the face.

    Without an alignment, as for a refused scan, the planes go through the middle of the volume and have no outline.
    """
    if alignment is None:
        middle_mm = apply_affine(scan.affine, (np.array(scan.voxels.shape) - 1) / 2)
        transform = from_matvec(np.eye(3), middle_mm - brain_centre_mm())
    else:
        transform = alignment.affine
    values, shown = (np.hstack(_three_planes(image, transform)) for image in (scan, face_mask(scan, alignment)))
    low, high = np.percentile(values, (1, 99))
    grey = np.clip((values - low) / ((high - low) or 1), 0, 1) * shown.clip(0, 1) * 255
    pixels = np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
    if alignment is not None:
        pixels[_outline()] = _OUTLINE_RGB
    picture = io.BytesIO()
    Image.fromarray(pixels).save(picture, "WEBP", quality=60, method=1)
    return picture.getvalue()


def write_contact_sheet(entries: Iterable[Entry], path: PathLike) -> None:
    """Write one self-contained HTML page: the refused scans with their reasons, then the rest, worst first."""
    entries = list(entries)
    refused = [entry for entry in entries if entry.reason]
    accepted = sorted((entry for entry in entries if not entry.reason), key=lambda entry: entry.correlation or 0)
    page = render(
        "contact_sheet.html",
        refused=refused,
        accepted=accepted,
        group_size=_SCANS_IN_A_GROUP,
        encode=lambda picture: base64.b64encode(picture).decode(),
        width=sum(columns for *_, columns in _PLANES),
        height=_ROWS,
    )
    write_text(Path(path), page)


def _three_planes(scan: Scan, transform: np.ndarray) -> list[np.ndarray]:
    interpolator = Interpolator(scan)
    planes = []
    for middle_mm, down, right, columns in _PLANES:
        axes = _PIXEL_MM * np.column_stack([np.cross(down, right), down, right])
        affine = from_matvec(axes, middle_mm - axes @ (0, (_ROWS - 1) / 2, (columns - 1) / 2))
        planes.append(interpolator.on_grid(Grid((1, _ROWS, columns), transform @ affine))[0])
    return planes


@cache
def _outline() -> np.ndarray:
    brain = np.hstack(_three_planes(load_brain_mask(), np.eye(4))) > 0.5
    return ndimage.binary_dilation(brain) & ~brain
