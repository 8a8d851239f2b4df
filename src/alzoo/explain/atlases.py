"""Named regions of MNI space."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.imaging.reading import read_scan
from alzoo.imaging.template import MNI_GRID, load_brain_mask
from alzoo.tables import column_key, read_table, to_numbers

_MIN_SHARE_IN_BRAIN = 0.7


@dataclass(frozen=True)
class Atlas:
    """Labelled points.

    Attributes:
        description: Where the regions come from, in words for a caption.
        points_mm: (n, 3), voxels of the template in MNI space.
        labels: (n,), indices into ``names``.
    """

    description: str
    names: list[str]
    points_mm: np.ndarray
    labels: np.ndarray

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.names).encode() + self.points_mm.tobytes() + self.labels.tobytes()).hexdigest()


@cache
def default_atlas() -> Atlas:
    """The Allen atlas that ships with the package, merged into regions large enough for an affine fit."""
    atlas = load_atlas(Path(__file__).with_name("allen") / "regions.nii.gz")
    return replace(atlas, description="the Allen Human Reference Atlas (Ding et al. 2016)")


def load_atlas(path: PathLike) -> Atlas:
    """A label image in MNI space, named by the columns ``index`` and ``name`` of a table with the same stem."""
    path = Path(path).expanduser()
    image = read_scan(path)
    if image.voxels.min() < 0 or np.abs(image.voxels - np.rint(image.voxels)).max() > 1e-3:
        raise AlzooError(f"{path}: an atlas holds a whole number for each region. Give a label image, not a map.")
    # The template's own voxels, so that every region is sampled alike, and none is too coarse.
    to_voxels = np.linalg.solve(image.affine, MNI_GRID.affine)
    values = ndimage.affine_transform(image.voxels, to_voxels, output_shape=MNI_GRID.shape, output=int, order=0)
    labelled = values > 0
    if not labelled.any() or load_brain_mask().voxels[labelled].mean() < _MIN_SHARE_IN_BRAIN:
        raise AlzooError(f"{path}: its regions do not lie on the MNI152 brain. Give a label image in MNI space.")
    indices, labels = np.unique(values[labelled], return_inverse=True)
    points_mm = apply_affine(MNI_GRID.affine, np.argwhere(labelled))
    names = _read_names(path)
    return Atlas(f"the atlas {path.name}", [names.get(i) or f"Label {i}" for i in indices.tolist()], points_mm, labels)


def _read_names(atlas: Path) -> dict[float, str]:
    stem = re.sub(r"\.\w+(\.gz)?$", "", atlas.name, flags=re.IGNORECASE)
    path = next((file for suffix in (".tsv", ".csv") if (file := atlas.with_name(stem + suffix)).is_file()), None)
    if path is None:
        return {}
    table = read_table(path, line_index=True).rename(columns=column_key)
    if not {"index", "name"} <= set(table):
        raise AlzooError(f"{path}: the names of an atlas's regions need the columns index and name. Add them.")
    return dict(zip(to_numbers(table["index"], path), table["name"], strict=True))
