"""From a scan to each paper's grid, in one interpolation."""

from collections.abc import Sequence

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from nibabel import orientations
from nibabel.affines import apply_affine, from_matvec, voxel_sizes

from alzoo.errors import AlzooError
from alzoo.imaging.background import remove_offset
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID, brain_centre_mm
from alzoo.transforms.tensors import RIGID, SAVED_AFFINE, SOURCE_GRID, ScanTransform, as_scan, describe_grid

# The directions of a stack's axes (slice, row, column), so that a slice looks as it does in a viewer.
PLANES = {"sagittal": "RIP", "coronal": "AIR", "axial": "SPR"}


class _Reslice(ScanTransform):
    """Returns (1, *grid.shape). A subclass gives the grid, and says whether it is in MNI mm or the scan's."""

    in_mni = False

    def grid(self, scan: Scan) -> Grid:
        raise NotImplementedError

    def placed(self, grid: Grid, image: MetaTensor) -> Grid:
        return grid

    def apply(self, image: MetaTensor) -> MetaTensor:
        scan = as_scan(image) if RIGID in image.meta else remove_offset(as_scan(image))  # else CheckHeadd did it
        grid = self.placed(self.grid(scan), image)
        to_scan = np.asarray(image.meta[RIGID]) if self.in_mni else np.eye(4)
        voxels = torch.from_numpy(reslice(scan, grid, to_scan)).unsqueeze(0)
        placed = {"affine": torch.tensor(to_scan @ grid.affine), "space": "RAS", "original_channel_dim": 0}
        origin = {SAVED_AFFINE: grid.affine, SOURCE_GRID: describe_grid(scan)}
        return MetaTensor(voxels, meta={**image.meta, **placed, **origin})


class ResliceToMNId(_Reslice):
    """Reslice a checked head rigidly into the usual MNI box: 121x145x121 voxels at 1.5 mm."""

    in_mni = True

    def __init__(self, keys: KeysCollection, *, spacing_mm: float = 1.5) -> None:
        super().__init__(keys)
        self.spacing_mm = spacing_mm

    def grid(self, scan: Scan) -> Grid:
        steps = np.floor(voxel_sizes(MNI_GRID.affine) * (np.array(MNI_GRID.shape) - 1) / self.spacing_mm)
        return _centred_on(MNI_GRID, steps + 1, np.full(3, self.spacing_mm))


class ResliceUnalignedd(_Reslice):
    """Reslice an image that is already in a standard space, over its own field of view.

    Args:
        spacing_mm: The new voxels' edge.
        axcodes: The directions of the new axes.
        keep_shape: An image of this shape is taken to be a network input already, and is only reoriented.
    """

    def __init__(
        self, keys: KeysCollection, *, spacing_mm: float, axcodes: str = "RAS", keep_shape: Sequence[int] = ()
    ) -> None:
        super().__init__(keys)
        self.spacing_mm = spacing_mm
        self.axcodes = axcodes
        self.keep_shape = tuple(keep_shape)

    def grid(self, scan: Scan) -> Grid:
        own = _reoriented(scan.grid, self.axcodes)
        if own.shape == self.keep_shape:
            return own
        shape = np.maximum(np.round(_extent_mm(own) / self.spacing_mm), 1)
        return _centred_on(own, shape, np.full(3, self.spacing_mm))


class CropCubed(_Reslice):
    """Solano-Rojas's input, without registration.

    The sagittal slices are padded to a square and the volume is stretched to a cube. A fixed box is cut from
    the cube, and every ``step``-th voxel is kept. The axes run to the right, down and back.

    Args:
        field_of_view_mm: The width and the sagittal edge that are stretched to the cube. The box is then centred on
            the brain, so that padding and neck coverage do not count; the head is still neither turned nor scaled.
            Without it, they are the scan's own field of view.
    """

    def __init__(
        self,
        keys: KeysCollection,
        *,
        cube: int,
        start: Sequence[int],
        stop: Sequence[int],
        step: int,
        field_of_view_mm: Sequence[float] = (),
    ) -> None:
        super().__init__(keys)
        self.cube = cube
        self.start = np.array(start)
        self.stop = np.array(stop)
        self.step = step
        self.field_of_view_mm = tuple(field_of_view_mm)

    def placed(self, grid: Grid, image: MetaTensor) -> Grid:
        if not self.field_of_view_mm:
            return grid
        brain_mm, axes = apply_affine(np.asarray(image.meta[RIGID]), brain_centre_mm()), grid.affine[:3, :3]
        return Grid(grid.shape, from_matvec(axes, brain_mm - axes @ (np.array(grid.shape) - 1) / 2))

    def grid(self, scan: Scan) -> Grid:
        own = _reoriented(scan.grid, PLANES["sagittal"])
        width, *side = self.field_of_view_mm or _extent_mm(own)
        cube = _centred_on(own, np.full(3, self.cube), np.array([width, max(side), max(side)]) / self.cube)
        i, j, k = np.ceil((self.stop - self.start) / self.step).astype(int).tolist()
        return Grid((i, j, k), cube.affine @ from_matvec(np.eye(3) * self.step, self.start))


class TakeSlicesd(_Reslice):
    """Evenly spaced square slices, as (1, slices, size, size).

    Args:
        plane: ``sagittal``, ``coronal`` or ``axial``.
        slices: How many.
        span_mm: The thickness of the slab that they cover.
        centre_mm: Its centre in MNI space. Pixels are 1 mm.
        prepared: The image is already in a standard space. The slab is then centred on it and at most as thick,
            has no more slices than the image does, and each slice is padded to a square and resized.
    """

    def __init__(
        self,
        keys: KeysCollection,
        *,
        plane: str,
        slices: int,
        span_mm: float,
        centre_mm: Sequence[float],
        size: int,
        prepared: bool = False,
    ) -> None:
        super().__init__(keys)
        if plane not in PLANES:
            raise AlzooError(f"--plane {plane} is unknown. Use one of {', '.join(PLANES)}.")
        if slices < 1:
            raise AlzooError(f"--slices {slices} leaves nothing to look at. Use 1 or more.")
        self.axcodes = PLANES[plane]
        self.slices = slices
        self.span_mm = span_mm
        self.centre_mm = np.array(centre_mm)
        self.size = size
        self.in_mni = not prepared

    def grid(self, scan: Scan) -> Grid:
        if self.in_mni:
            centre = _reoriented(Grid((1, 1, 1), from_matvec(np.eye(3), self.centre_mm)), self.axcodes)
            shape = np.array([self.slices, self.size, self.size])
            return _centred_on(centre, shape, np.array([self.span_mm / self.slices, 1, 1]))
        own = _reoriented(scan.grid, self.axcodes)
        thickness, *side = _extent_mm(own)
        shape = np.array([min(self.slices, own.shape[0]), self.size, self.size])
        return _centred_on(own, shape, np.array([min(self.span_mm, thickness), max(side), max(side)]) / shape)


def _reoriented(grid: Grid, axcodes: str) -> Grid:
    """The same voxel centres, with the axes permuted and flipped to run closest to ``axcodes``."""
    change = orientations.ornt_transform(orientations.io_orientation(grid.affine), orientations.axcodes2ornt(axcodes))
    i, j, k = (grid.shape[axis] for axis in np.argsort(change[:, 0]))
    return Grid((i, j, k), grid.affine @ orientations.inv_ornt_aff(change, grid.shape))


def _extent_mm(grid: Grid) -> np.ndarray:
    return voxel_sizes(grid.affine) * grid.shape


def _centred_on(grid: Grid, shape: np.ndarray, spacing_mm: np.ndarray) -> Grid:
    """A grid with the centre and axis directions of another."""
    scale = spacing_mm * grid.shape / _extent_mm(grid)
    first = (np.array(grid.shape) - 1 - scale * (shape - 1)) / 2
    i, j, k = shape.astype(int).tolist()
    return Grid((i, j, k), grid.affine @ from_matvec(np.diag(scale), first))
