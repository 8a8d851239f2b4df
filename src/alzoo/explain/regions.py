"""What the maps of an aligned head fall on."""

import numpy as np
import pandas as pd

from alzoo.explain.atlases import Atlas
from alzoo.explain.maps import Explanation
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Scan
from alzoo.imaging.template import load_brain_mask


def rank_regions(explanation: Explanation, alignment: Alignment, atlas: Atlas) -> pd.DataFrame:
    """``region`` and each map's mean over it, as a share of that map's peak. Highest guided Grad-CAM first."""
    sizes = np.bincount(atlas.labels, minlength=len(atlas.names))
    table = pd.DataFrame({"region": atlas.names})
    for name, heat in explanation.maps.items():
        values = Interpolator(heat).at_points(atlas.points_mm, alignment.affine[None])[0]
        table[name] = np.bincount(atlas.labels, values, len(sizes)) / np.maximum(sizes, 1)
    return table[sizes > 0].sort_values(["guided_grad_cam", "saliency"], ascending=False, ignore_index=True)


def shares_outside_brain(explanation: Explanation, alignment: Alignment) -> dict[str, float | None]:
    """The share of each map's sum that lies outside the template's brain, or None for an empty map.

    ``input`` is the share of the network's input that does, which is what a uniform map would give.
    """
    mask = load_brain_mask()
    outside = 1 - Interpolator(Scan(mask.voxels, alignment.affine @ mask.affine)).on_grid(explanation.grad_cam.grid)
    shares = {
        name: float((heat.voxels * outside).sum() / total) if (total := heat.voxels.sum()) else None
        for name, heat in explanation.maps.items()
    }
    return {**shares, "input": float(outside.mean())}
