"""A map over three planes of a scan, as a picture."""

import io
import textwrap

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from nibabel.affines import apply_affine, from_matvec

from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID

EMPTY = "The map is empty: no place stands out as evidence for this class."
# The axis that each plane cuts, and what lies at its left and right edges.
PLANES = {"Sagittal": (0, "P", "A"), "Coronal": (1, "L", "R"), "Axial": (2, "L", "R")}


def heat_colours() -> np.ndarray:
    """RGBA (256, 4) in [0, 1], from clear through red to yellow."""
    levels = np.linspace(0, 1, 256)
    colours = colormaps["inferno"](0.35 + 0.6 * levels)
    colours[:, 3] = np.interp(levels, (0.05, 0.6), (0, 0.7))
    return colours


def grey_levels(values: np.ndarray) -> np.ndarray:
    """Intensities as uint8, with the brightest half per cent clipped."""
    low, high = np.percentile(values, (0.5, 99.5))
    return (np.clip((values - low) / ((high - low) or 1), 0, 1) * 255).astype(np.uint8)


def upright_view(scan: Scan, alignment: Alignment | None, spacing_mm: float) -> Grid:
    """Cubic voxels in the scan's mm, running right, forwards and up: along the head's own axes if it is aligned."""
    frame, box = (np.eye(4), scan.grid) if alignment is None else (alignment.rigid, MNI_GRID)
    corners_mm = apply_affine(box.affine, np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(box.shape) - 1))
    i, j, k = (np.floor(np.ptp(corners_mm, axis=0) / spacing_mm + 1e-6).astype(int) + 1).tolist()
    return Grid((i, j, k), frame @ from_matvec(np.eye(3) * spacing_mm, corners_mm.min(axis=0)))


def peak_voxel(heat: Scan, view: Grid) -> list[int]:
    """The voxel of the view nearest to the map's peak, or the middle one for an empty map."""
    if not heat.voxels.any():
        return [size // 2 for size in view.shape]
    peak = np.unravel_index(heat.voxels.argmax(), heat.voxels.shape)
    voxel = np.rint(apply_affine(np.linalg.inv(view.affine) @ heat.affine, peak))
    return voxel.clip(0, np.array(view.shape) - 1).astype(int).tolist()


def overlay_png(
    scan: Scan, heat: Scan, *, alignment: Alignment | None = None, title: str = "", footnote: str = ""
) -> bytes:
    """Sagittal, coronal and axial planes through the map's peak, 1350 pixels wide. The patient's right is on the right.

    Args:
        scan: The background.
        heat: A map from 0 to 1 in the same mm, on any grid.
        alignment: If given, the head is set upright.
        footnote: Small print, such as the model's caveats.
    """
    view = upright_view(scan, alignment, spacing_mm=1.0)
    peak = peak_voxel(heat, view)
    notes = textwrap.wrap(footnote, 170)
    if not heat.voxels.any():
        notes.insert(0, EMPTY)
    x, y, z = view.shape
    widths = [y / z, x / z, x / y]
    height_inches = min(8.1 / sum(widths), 5) + 0.35 + 0.25 * bool(title) + 0.13 * len(notes)
    figure = Figure(figsize=(9, height_inches), dpi=150, layout="compressed")
    panels = figure.subplots(1, 3, width_ratios=widths)
    colours, voxels, values = ListedColormap(heat_colours()), Interpolator(scan), Interpolator(heat)
    for panel, (name, (axis, left, right)) in zip(panels, PLANES.items(), strict=True):
        plane = _plane(view, axis, peak[axis])
        panel.imshow(grey_levels(voxels.on_grid(plane)[0].T), cmap="gray", origin="lower", vmin=0, vmax=255)
        panel.imshow(values.on_grid(plane)[0].T, cmap=colours, origin="lower", vmin=0, vmax=1)
        panel.set_axis_off()
        panel.set_title(name, fontsize=9)
        for edge, letter in ((0.04, left), (0.96, right)):
            panel.text(edge, 0.03, letter, color="white", fontsize=9, ha="center", transform=panel.transAxes)
    bar = figure.colorbar(ScalarMappable(cmap=colours), ax=panels, ticks=[0, 1], pad=0.01, aspect=25)
    bar.ax.set_facecolor("0.3")
    bar.ax.set_yticklabels(["0", "peak"], fontsize=8)
    if title:
        figure.suptitle(title, fontsize=10, parse_math=False)
    if notes:
        figure.supxlabel("\n".join(notes), x=0.01, ha="left", fontsize=7, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()


def _plane(view: Grid, axis: int, index: int) -> Grid:
    """One plane of the view, as (1, across, up)."""
    across, up = (other for other in range(3) if other != axis)
    order = from_matvec(np.eye(3)[:, [axis, across, up]], np.eye(3)[axis] * index)
    return Grid((1, view.shape[across], view.shape[up]), view.affine @ order)
