"""The volumes of the scan page's viewer, small enough to live in the page. ``templates/viewer.js`` draws them."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np
from isal import igzip

from alzoo.explain import ATTRIBUTION
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator, reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.reports.faces import face_mask
from alzoo.reports.overlays import MM3_PER_ML, colour_limit, grey_window, heat_colours, peak_voxel, upright_view

SPACING_MM = 1.5
# The maps are smooth, so every second voxel is enough.
MAP_STEP = 2


def viewer_data(scan: Scan, maps: Mapping[str, Scan], alignment: Alignment | None) -> dict[str, Any]:
    """Plain data, with no face in it.

    A volume is uint8 in C order, with axes to the right, front and top, gzipped and in base64. A map's values are
    indices into its colours.
    """
    view, first_mm = upright_view(scan, alignment, SPACING_MM)
    i, j, k = (size // MAP_STEP + 1 for size in view.shape)
    coarse = Grid((i, j, k), view.affine @ np.diag([MAP_STEP, MAP_STEP, MAP_STEP, 1]))
    shown = Interpolator(face_mask(scan, alignment))

    def layer(heat: Scan, *, signed: bool) -> dict[str, Any]:
        limit = colour_limit([heat], signed=signed)
        levels = np.clip(Interpolator(heat).on_grid(coarse) * shown.on_grid(coarse) / limit, -1, 1)
        per_ml = f"{limit * MM3_PER_ML:.2g}"
        return {
            "empty": not heat.voxels.any(),
            "ends": [f"\N{MINUS SIGN}{per_ml}", f"+{per_ml} log odds per ml"] if signed else ["0", "peak"],
            "colours": np.rint(heat_colours(signed=signed) * 255).astype(int).ravel().tolist(),
            "voxels": _packed(127 * (levels + 1) if signed else 254 * levels),
        }

    return {
        "shape": view.shape,
        "firstMm": first_mm.tolist(),
        "spacingMm": SPACING_MM,
        "start": peak_voxel(maps[ATTRIBUTION], view, shown),
        "scan": _packed(255 * grey_window(scan)(reslice(scan, view)).data * shown.on_grid(view)),
        "mapShape": coarse.shape,
        "mapStep": MAP_STEP,
        "maps": {name: layer(heat, signed=name == ATTRIBUTION) for name, heat in maps.items()},
    }


def _packed(levels: np.ndarray) -> str:
    content = np.rint(levels).astype(np.uint8).tobytes()
    return base64.b64encode(igzip.compress(content, compresslevel=2, mtime=0)).decode()
