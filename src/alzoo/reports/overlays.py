"""A map over three planes of a scan, as a picture with no face."""

import io
import textwrap
import threading
from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from nibabel.affines import apply_affine, from_matvec

from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID
from alzoo.reports.faces import face_mask

EMPTY = "The map is empty: no place stands out as evidence for this class."
# In the order of the axes that they cut: the letters at the left, right, top and bottom of the picture.
PLANES = {"Sagittal": "PASI", "Coronal": "LRSI", "Axial": "LRAP"}
MM3_PER_ML = 1000
# matplotlib's settings and fonts are global, and threads write pages side by side.
DRAWING = threading.Lock()


def heat_colours(*, signed: bool) -> np.ndarray:
    """RGBA (255, 4) in [0, 1]. From 0 to 1 they run from clear through red to yellow, and below 0 through blue."""
    levels = np.linspace(-1 if signed else 0, 1, 255)
    size = np.abs(levels)
    colours = colormaps["inferno"](0.35 + 0.6 * size)
    colours[levels < 0] = colormaps["Blues"](0.9 - 0.6 * size[levels < 0])
    colours[:, 3] = np.interp(size, (0.05, 0.6), (0, 0.75))
    return colours


def colour_limit(heats: Iterable[Scan], *, signed: bool) -> float:
    """The value that takes the brightest colour. A signed map is clipped, lest one spot hide the rest."""
    if not signed:
        return 1.0
    return max(float(np.percentile(np.abs(heat.voxels[::2, ::2, ::2]), 99.95)) for heat in heats) or 1.0


def grey_window(scan: Scan) -> Normalize:
    """From the background to the brightest tissue in the middle of the image, since the scalp's fat is far brighter."""
    sample = scan.voxels[::2, ::2, ::2]
    middle = sample[tuple(slice(size // 3, size - size // 3) for size in sample.shape)]
    low = np.percentile(sample, 0.5)
    return Normalize(low, low + 1.15 * max(np.percentile(middle, 99) - low, 0), clip=True)


def upright_view(scan: Scan, alignment: Alignment | None, spacing_mm: float) -> tuple[Grid, np.ndarray]:
    """Cubic voxels in the scan's mm, running right, forwards and up, and the first voxel's position in mm.

    The axes and the origin are the head's own if it is aligned, and else the header's.
    """
    frame, box = (np.eye(4), scan.grid) if alignment is None else (alignment.rigid, MNI_GRID)
    corners_mm = apply_affine(box.affine, np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(box.shape) - 1))
    extent_mm = np.ptp(corners_mm, axis=0)
    padding_mm = np.clip(0.6 * extent_mm.max() - extent_mm, 0, None) // 2  # a thin slab needs room for its letters
    i, j, k = (np.floor((extent_mm + 2 * padding_mm) / spacing_mm + 1e-6).astype(int) + 1).tolist()
    first_mm = corners_mm.min(axis=0) - padding_mm
    return Grid((i, j, k), frame @ from_matvec(np.eye(3) * spacing_mm, first_mm)), first_mm


def peak_voxel(heat: Scan, view: Grid, shown: Interpolator) -> list[int]:
    """The voxel of the view nearest to the map's strongest value in sight, or the middle one for an empty map."""
    values = np.abs(heat.voxels) * (shown.on_grid(heat.grid) > 0.5)
    if not values.any():
        return [size // 2 for size in view.shape]
    voxel = np.rint(
        apply_affine(np.linalg.inv(view.affine) @ heat.affine, np.unravel_index(values.argmax(), values.shape))
    )
    return voxel.clip(0, np.array(view.shape) - 1).astype(int).tolist()


def overlay_png(
    scan: Scan,
    heat: Scan | Mapping[str, Scan],
    *,
    alignment: Alignment | None = None,
    signed: bool = False,
    title: str = "",
    footnote: str = "",
) -> bytes:
    """Sagittal, coronal and axial planes through the map's peak, 1350 pixels wide. The patient's right is on the right.

    Args:
        scan: The background.
        heat: A map in the same mm, on any grid. Several, by name, get a row each with the same planes and colours.
        alignment: If given, the head is set upright.
        signed: Whether the map is an attribution in log odds per mm³. If not, it runs from 0 to 1.
        footnote: Small print, such as the model's caveats.
    """
    heats = {"": heat} if isinstance(heat, Scan) else heat
    view, first_mm = upright_view(scan, alignment, spacing_mm=1.0)
    shown, voxels, window = Interpolator(face_mask(scan, alignment)), Interpolator(scan), grey_window(scan)
    strongest = max(heats.values(), key=lambda each: np.abs(each.voxels).max())
    peak, limit = peak_voxel(strongest, view, shown), colour_limit(heats.values(), signed=signed)
    colours = ScalarMappable(Normalize(-limit if signed else 0, limit), ListedColormap(heat_colours(signed=signed)))
    notes = ([] if strongest.voxels.any() else [EMPTY]) + textwrap.wrap(footnote, 170)
    x, y, z = view.shape
    widths = [y / z, x / z, x / y]
    height_inches = len(heats) * min(7.9 / sum(widths), 5) + 0.35 + 0.25 * bool(title) + 0.13 * len(notes)

    with DRAWING:
        figure = Figure(figsize=(9, height_inches), dpi=150, layout="compressed")
        rows = figure.subplots(len(heats), 3, width_ratios=widths, squeeze=False)
        for axis, (name, letters) in enumerate(PLANES.items()):
            plane = _plane(view, axis, peak[axis])
            visible = shown.on_grid(plane)[0].T
            grey = window(voxels.on_grid(plane)[0].T) * visible
            rows[0, axis].set_title(f"{name}, {'xyz'[axis]} = {round(first_mm[axis] + peak[axis])} mm", fontsize=9)
            for panel, each in zip(rows[:, axis], heats.values(), strict=True):
                _draw(panel, grey, colours.to_rgba(Interpolator(each).on_grid(plane)[0].T * visible), letters)
        for panel, name in zip(rows[:, 0], heats, strict=True):
            panel.set_ylabel(textwrap.fill(name, 30), fontsize=9, parse_math=False)
        bar = figure.colorbar(colours, ax=rows[0], pad=0.01, aspect=25)
        bar.ax.set_facecolor("0.3")
        if signed:
            bar.set_ticks([-limit, 0, limit], labels=[f"{-limit * MM3_PER_ML:.2g}", "0", f"{limit * MM3_PER_ML:+.2g}"])
            bar.set_label("Log odds per ml, against and for", fontsize=8)
        else:
            bar.set_ticks([0, 1], labels=["0", "peak"])
        bar.ax.tick_params(labelsize=8)
        if title:
            figure.suptitle(title, fontsize=10, parse_math=False)
        if notes:
            figure.supxlabel("\n".join(notes), x=0.01, ha="left", fontsize=7, parse_math=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()


def _draw(panel: Axes, grey: np.ndarray, colours: np.ndarray, letters: str) -> None:
    panel.imshow(grey, cmap="gray", origin="lower", vmin=0, vmax=1)
    panel.imshow(colours, origin="lower")
    panel.set(xticks=[], yticks=[])
    for letter, place in zip(letters, ((0.03, 0.5), (0.97, 0.5), (0.5, 0.96), (0.5, 0.04)), strict=True):
        panel.text(*place, letter, color="white", fontsize=9, ha="center", va="center", transform=panel.transAxes)


def _plane(view: Grid, axis: int, index: int) -> Grid:
    """One plane of the view, as (1, across, up)."""
    across, up = (other for other in range(3) if other != axis)
    order = from_matvec(np.eye(3)[:, [axis, across, up]], np.eye(3)[axis] * index)
    return Grid((1, view.shape[across], view.shape[up]), view.affine @ order)
