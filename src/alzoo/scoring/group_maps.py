"""Mean maps of each class and subgroup, for ``alzoo evaluate --explain``."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from alzoo.cohorts.identity import people
from alzoo.cohorts.subgroups import SUBGROUPS
from alzoo.explain import ATTRIBUTION
from alzoo.explain.attribution import density_in_mni
from alzoo.explain.writing import write_map
from alzoo.files import PathLike, atomic
from alzoo.imaging.alignment import Alignment
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID, load_head
from alzoo.record import DEMENTIA_CLASSES
from alzoo.reports.captions import class_in_words
from alzoo.reports.document import Picture, Section
from alzoo.reports.overlays import overlay_png
from alzoo.scoring.explaining import Explainer
from alzoo.scoring.predictor import Prediction, Predictor
from alzoo.transforms.tensors import alignment_of, as_scan

FOLDER = "group_maps"
# The maps are smooth, so 3 mm voxels hold them, in 1 MB for each scan.
_KEPT_GRID = Grid((61, 73, 61), MNI_GRID.affine @ np.diag([2, 2, 2, 1]))
_GROUPINGS = {"target": "class", "subgroup": "subgroup"}


class GroupMapWriter:
    """Keeps each scored scan's attribution in the folder ``work``, and at the end averages them by group.

    Args:
        target: The class to explain, the same for every scan. By default dementia, or else the last class.

    Attributes:
        work: Set it before the first scan. A resumed job must find it as it was left.
    """

    outputs = (f"{FOLDER}/*",)
    work: Path

    def __init__(self, *, predictor: Predictor, output_dir: PathLike, target: str | None = None) -> None:
        classes = predictor.record.classes
        self.explainer = Explainer(predictor, target=target)
        self.target = target or next((name for name in classes if name in DEMENTIA_CLASSES), classes[-1])
        self.out = Path(output_dir) / FOLDER
        self.settings = {"target": self.target}

    def __call__(self, index: int, row: Mapping[str, str], prediction: Prediction) -> dict[str, str]:
        attribution = self.explainer.attribute(prediction, self.target)
        with atomic(self._kept(index)) as partial:
            if alignment := alignment_of(prediction.image):
                np.savez(partial, density=density_in_mni(attribution.density, alignment.affine, _KEPT_GRID).voxels)
            else:  # prepared images share a space of their own
                image = as_scan(prediction.image)
                np.savez(partial, density=attribution.density.voxels, image=image.voxels, affine=image.affine)
        return {"attribution_sum": f"{attribution.total:.4f}", "log_odds_difference": f"{attribution.difference:.4f}"}

    def finish(self, table: pd.DataFrame) -> Section:
        """Write the means and return their figures. Row ``n`` of the predictions is the scan with index ``n``."""
        table = table.reset_index(drop=True)
        table = table.assign(person=people(table))[table["status"] == "ok"]
        if table.empty:
            return Section("Group maps", [])
        with np.load(self._kept(table.index[0])) as first:
            own_affine = first.get("affine")
        in_mni = own_affine is None
        background = load_head() if in_mni else Scan(self._mean(table, "image"), own_affine)
        order = [*self.explainer.predictor.record.classes, *SUBGROUPS]

        pictures = []
        for column, kind in _GROUPINGS.items():
            groups = {str(name): rows for name, rows in table.groupby(column) if name} if column in table else {}
            means = {}
            for name in sorted(groups, key=lambda name: order.index(name) if name in order else len(order)):
                mean = Scan(self._mean(groups[name], "density"), _KEPT_GRID.affine if in_mni else own_affine)
                means[f"{name} (n = {groups[name]['person'].nunique()})"] = mean
                self._write(mean, f"{kind}_{quote(name, safe='')}", in_mni=in_mni)
            if means:
                pictures.append(self._picture(background, means, kind, in_mni=in_mni))
        return Section("Group maps", pictures)

    def _kept(self, index: int) -> Path:
        return self.work / f"attribution_{index}.npz"

    def _mean(self, rows: pd.DataFrame, name: str) -> np.ndarray:
        """Each person counts once, however many scans they have. One scan is in memory at a time."""
        weights = 1 / rows.groupby("person")["person"].transform("size") / rows["person"].nunique()
        total = np.zeros(())
        for index, weight in zip(rows.index, weights, strict=True):
            with np.load(self._kept(index)) as kept:
                total = total + weight * kept[name]
        return total.astype(np.float32)

    def _write(self, mean: Scan, stem: str, *, in_mni: bool) -> None:
        if in_mni:
            mean, stem = Scan(Interpolator(mean).on_grid(MNI_GRID), MNI_GRID.affine), f"{stem}_mni"
        space = "mni" if in_mni else "aligned"
        write_map(mean, self.out / f"{stem}.nii.gz", ATTRIBUTION, self.target, self.explainer.caveat, space=space)

    def _picture(self, background: Scan, means: Mapping[str, Scan], kind: str, *, in_mni: bool) -> Picture:
        target = class_in_words(self.target)
        png = overlay_png(
            background,
            means,
            alignment=Alignment(np.eye(4), np.eye(4), 1.0) if in_mni else None,
            signed=True,
            title=f"Mean integrated gradients for {target}",
            footnote=self.explainer.caveat,
        )
        caption = (
            f"Mean evidence for (red) and against (blue) {target} in each {kind}, over"
            f" {'the MNI152 template' if in_mni else 'the mean prepared image'}. Each scan is explained by the folds"
            f" that scored it, and each of the n people counts once. The folder {FOLDER} has the maps as NIfTI."
        )
        return Picture(f"mean_map_by_{kind}", caption, png)
