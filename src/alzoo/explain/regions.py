"""What the maps of an aligned head fall on. ``maps`` holds them by name, on one grid, with the attribution first."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from alzoo.explain import ATTRIBUTION
from alzoo.explain.atlases import Atlas
from alzoo.explain.attribution import density_in_mni, voxel_volume
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import MNI_GRID, load_brain_mask


def rank_regions(maps: Mapping[str, Scan], alignment: Alignment, atlas: Atlas) -> pd.DataFrame:
    """``region``, the attribution's sum in it, and each map's mean over it. The highest mean attribution is first.

    The attribution is per mm³ of MNI space, so that heads of any size compare. Values have four significant digits.
    """
    sizes = np.bincount(atlas.labels)
    table = pd.DataFrame(index=pd.Index(atlas.names, name="region"))
    for name, heat in maps.items():
        if name == ATTRIBUTION:
            values = Interpolator(density_in_mni(heat, alignment.affine)).at_points(atlas.points_mm, np.eye(4)[None])
        else:
            values = Interpolator(heat).at_points(atlas.points_mm, alignment.affine[None])
        table[name] = np.bincount(atlas.labels, values[0]) / sizes
    table.insert(1, "attribution_sum", table[ATTRIBUTION] * sizes * voxel_volume(MNI_GRID.affine))
    return table.map(lambda value: float(f"{value:.4g}")).sort_values(ATTRIBUTION, ascending=False).reset_index()


def shares_outside_brain(maps: Mapping[str, Scan], alignment: Alignment) -> dict[str, float | None]:
    """The share of each map's magnitude that lies outside the template's brain, or None for an empty map.

    ``input`` is the share of the network's input that does, which is what a uniform map would give.
    """
    mask = load_brain_mask()
    outside = 1 - Interpolator(Scan(mask.voxels, alignment.affine @ mask.affine)).on_grid(maps[ATTRIBUTION].grid)
    sizes = {name: np.abs(heat.voxels) for name, heat in maps.items()}
    shares = {name: float((size * outside).sum() / size.sum()) if size.any() else None for name, size in sizes.items()}
    return {**shares, "input": float(outside.mean())}
