"""Named regions of MNI space."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage
from scipy.spatial import KDTree

from alzoo.errors import AlzooError
from alzoo.files import PathLike
from alzoo.imaging.reading import read_scan
from alzoo.imaging.template import MNI_GRID, load_brain_mask, load_head
from alzoo.tables import column_key, read_table, to_numbers

SPHERE_RADIUS_MM = 8.0
_MIN_SHARE_IN_BRAIN = 0.7
_DEEP_NUCLEI = {"hippocampus", "amygdala", "basalGanglia", "thalamus", "cerebellum"}
# Dosenbach's names, gathered into regions that are large enough for maps as coarse as these.
_CORTEX = {
    "medial frontal cortex": ("vmPFC", "mPFC", "mFC", "SMA", "pre-SMA"),
    "lateral frontal cortex": ("aPFC", "vent aPFC", "dlPFC", "vlPFC", "vPFC", "vFC", "dFC", "frontal", "sup frontal"),
    "precentral gyrus": ("precentral gyrus",),
    "anterior cingulate": ("ACC", "dACC"),
    "posterior cingulate": ("post cingulate",),
    "precuneus": ("precuneus",),
    "insula": ("ant insula", "mid insula", "post insula"),
    "lateral parietal cortex": ("parietal", "sup parietal", "post parietal", "IPL", "IPS", "angular gyrus", "TPJ"),
    "temporal cortex": ("temporal", "sup temporal", "inf temporal", "fusiform"),
    "occipital cortex": ("occipital", "post occipital"),
}


@dataclass(frozen=True)
class Atlas:
    """Labelled points.

    Attributes:
        description: Where the regions come from, in words for a caption.
        points_mm: (n, 3) in MNI space.
        labels: (n,), indices into ``names``.
    """

    description: str
    names: list[str]
    points_mm: np.ndarray
    labels: np.ndarray


@cache
def default_atlas() -> Atlas:
    """Spheres about the published coordinates that nilearn ships, and the template's ventricles. No download."""
    from nilearn.datasets import fetch_coords_dosenbach_2010, fetch_coords_seitzman_2018

    deep, cortex = fetch_coords_seitzman_2018(), fetch_coords_dosenbach_2010()
    regions = {name: region for region, names in _CORTEX.items() for name in names}
    centres = [
        (point, name.replace("G", " g"))
        for point, name in zip(deep.rois[["x", "y", "z"]].to_numpy(), deep.regions, strict=True)
        if name in _DEEP_NUCLEI
    ]
    for point, numbered in zip(cortex.rois[["x", "y", "z"]].to_numpy(), cortex.labels, strict=True):
        if region := regions.get(numbered.rpartition(" ")[0]):
            centres.append((point, region))

    brain = load_brain_mask().voxels > 0.5
    points_mm = apply_affine(MNI_GRID.affine, np.argwhere(brain))
    tree = KDTree([point for point, _ in centres])
    nearest = tree.query(points_mm, distance_upper_bound=SPHERE_RADIUS_MM)[1]  # one past the end where none is near
    kinds, kind_of_centre = np.unique([*(name for _, name in centres), "lateral ventricle"], return_inverse=True)
    in_ventricle = _lateral_ventricles(brain)[brain]
    kept = in_ventricle | (nearest < len(centres))
    labels = 2 * kind_of_centre[np.where(in_ventricle, -1, nearest)] + (points_mm[:, 0] > 0)
    return Atlas(
        f"spheres of radius {SPHERE_RADIUS_MM:g} mm about the coordinates of Seitzman et al. 2020 (deep nuclei,"
        " cerebellum) and Dosenbach et al. 2010 (cortex), with the template's ventricles",
        [f"{side} {kind}" for kind in kinds for side in ("Left", "Right")],
        points_mm[kept],
        labels[kept],
    )


def load_atlas(path: PathLike) -> Atlas:
    """A label image in MNI space, named by the columns ``index`` and ``name`` of a table with the same stem."""
    path = Path(path).expanduser()
    image = read_scan(path)
    if image.voxels.min() < 0 or np.abs(image.voxels - np.rint(image.voxels)).max() > 1e-3:
        raise AlzooError(f"{path}: an atlas holds a whole number for each region. Give a label image, not a map.")
    # The template's own voxels, so that every region is sampled alike, and none is too coarse.
    points_mm = apply_affine(MNI_GRID.affine, np.indices(MNI_GRID.shape).reshape(3, -1).T)
    where = apply_affine(np.linalg.inv(image.affine), points_mm).T
    values = np.rint(ndimage.map_coordinates(image.voxels, where, order=0)).astype(int)
    labelled = values > 0
    if not labelled.any() or load_brain_mask().voxels.ravel()[labelled].mean() < _MIN_SHARE_IN_BRAIN:
        raise AlzooError(f"{path}: its regions do not lie on the MNI152 brain. Give a label image in MNI space.")
    indices, labels = np.unique(values[labelled], return_inverse=True)
    names = _read_names(path)
    return Atlas(
        f"the atlas {path.name}", [names.get(i) or f"Label {i}" for i in indices.tolist()], points_mm[labelled], labels
    )


def _read_names(atlas: Path) -> dict[float, str]:
    stem = re.sub(r"\.\w+(\.gz)?$", "", atlas.name, flags=re.IGNORECASE)
    path = next((file for suffix in (".tsv", ".csv") if (file := atlas.with_name(stem + suffix)).is_file()), None)
    if path is None:
        return {}
    table = read_table(path, line_index=True).rename(columns=column_key)
    if not {"index", "name"} <= set(table):
        raise AlzooError(f"{path}: the names of an atlas's regions need the columns index and name. Add them.")
    return dict(zip(to_numbers(table["index"], path), table["name"], strict=True))


def _lateral_ventricles(brain: np.ndarray) -> np.ndarray:
    """The template's dark voxels that are joined to the ventricles' bodies, without the thin links to the cisterns."""
    head = load_head().voxels
    parts, _ = ndimage.label(ndimage.binary_opening(brain & (head < 0.6 * np.median(head[brain]))))
    bodies = np.rint(apply_affine(np.linalg.inv(MNI_GRID.affine), [(-12, -12, 24), (12, -12, 24)])).astype(int)
    return np.isin(parts, parts[tuple(bodies.T)])
