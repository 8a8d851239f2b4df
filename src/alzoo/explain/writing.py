"""Save maps as NIfTI, each saying in its header what it holds and what is to be said of its model."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from alzoo.explain import ATTRIBUTION, TITLES
from alzoo.explain.attribution import density_in_mni, resample_density
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID
from alzoo.imaging.writing import write_scan
from alzoo.record import RESEARCH_ONLY


def write_maps(
    maps: Mapping[str, Scan], grid: Grid, alignment: Alignment | None, folder: Path, target: str, caveat: str
) -> None:
    """Write ``NAME.nii.gz`` on the scan's own grid and, for an aligned scan, ``NAME_mni.nii.gz``."""
    for name, heat in maps.items():
        own = resample_density(heat, grid) if name == ATTRIBUTION else Interpolator(heat).on_grid(grid)
        write_map(Scan(own, grid.affine), folder / f"{name}.nii.gz", name, target, caveat, space="scanner")
        if alignment is None:
            continue
        if name == ATTRIBUTION:
            in_mni = density_in_mni(heat, alignment.affine).voxels
        else:
            in_mni = Interpolator(heat).on_grid(Grid(MNI_GRID.shape, alignment.affine @ MNI_GRID.affine))
        write_map(Scan(in_mni, MNI_GRID.affine), folder / f"{name}_mni.nii.gz", name, target, caveat, space="mni")


def write_map(heat: Scan, path: Path, kind: str, target: str, caveat: str, *, space: str) -> None:
    """The header's short description starts with the caveat, and a comment extension holds the whole text."""
    if kind == ATTRIBUTION:  # rounding shrinks the files severalfold
        fraction, exponent = np.frexp(heat.voxels)
        voxels, units = np.ldexp(np.rint(fraction * 512) / 512, exponent), "log odds per mm3"
    else:
        voxels, units = np.rint(heat.voxels * 4096) / 4096, "share of the peak"
    text = f"{caveat} {TITLES[kind]} for {target}, {units}. {RESEARCH_ONLY}".strip()
    write_scan(Scan(voxels, heat.affine), path, space=space, description=text, comment=text)
