"""The volumes of the scan page's viewer, small enough to live in the page. ``templates/viewer.js`` draws them."""

import base64
from typing import Any

import numpy as np
from isal import igzip

from alzoo.explain import TITLES, Explanation
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator, reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.reports.overlays import grey_levels, heat_colours, peak_voxel, upright_view

SPACING_MM = 1.5
# The maps are smooth, so every second voxel is enough.
MAP_STEP = 2


def viewer_data(scan: Scan, explanation: Explanation, alignment: Alignment | None) -> dict[str, Any]:
    """Plain data. A volume is uint8 in C order, with axes to the right, front and top, gzipped and in base64."""
    view = upright_view(scan, alignment, SPACING_MM)
    i, j, k = (size // MAP_STEP + 1 for size in view.shape)
    coarse = Grid((i, j, k), view.affine @ np.diag([MAP_STEP, MAP_STEP, MAP_STEP, 1]))
    return {
        "shape": view.shape,
        "scan": _packed(grey_levels(reslice(scan, view))),
        "mapShape": coarse.shape,
        "mapStep": MAP_STEP,
        "colours": np.rint(heat_colours() * 255).astype(int).ravel().tolist(),
        "maps": {
            name: {
                "title": TITLES[name],
                "empty": not heat.voxels.any(),
                "peak": peak_voxel(heat, view),
                "voxels": _packed(np.rint(Interpolator(heat).on_grid(coarse) * 255).astype(np.uint8)),
            }
            for name, heat in explanation.maps.items()
        },
    }


def _packed(volume: np.ndarray) -> str:
    return base64.b64encode(igzip.compress(volume.tobytes(), compresslevel=2, mtime=0)).decode()
