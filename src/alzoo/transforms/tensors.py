"""Pass between the arrays of ``imaging`` and MONAI's ``MetaTensor``.

At every step the tensor's affine maps its voxels to the original scan's RAS mm, so that a map over the
network's input can be laid over the scan.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor
from monai.transforms import MapTransform
from nibabel.orientations import io_orientation

from alzoo.imaging.alignment import Alignment
from alzoo.imaging.scan import Scan

NAME = "filename_or_obj"
RIGID = "mni_to_scan_rigid"
AFFINE = "mni_to_scan_affine"
CORRELATION = "alignment_correlation"
# The affine to save a network input under: to MNI mm if it was aligned.
SAVED_AFFINE = "saved_affine"
SOURCE_GRID = "source_grid"
SCAN_DIGEST = "scan_digest"


def as_scan(image: MetaTensor) -> Scan:
    """View a volume, with or without a channel axis, as a ``Scan``."""
    voxels = image.as_tensor().detach().cpu().float().numpy()
    affine = image.affine.numpy()
    if image.meta.get("space") == "LPS":
        affine = np.diag([-1.0, -1.0, 1.0, 1.0]) @ affine
    return Scan(voxels.reshape(voxels.shape[-3:]), affine, str(image.meta.get(NAME, "the scan")))


def as_tensor(scan: Scan) -> MetaTensor:
    return MetaTensor(torch.from_numpy(scan.voxels), affine=torch.tensor(scan.affine), meta={NAME: scan.name})


def alignment_of(image: MetaTensor) -> Alignment | None:
    """The head's pose in the original scan, unless the image came already prepared."""
    return Alignment(*(image.meta[key] for key in (RIGID, AFFINE, CORRELATION))) if RIGID in image.meta else None


def describe_grid(scan: Scan) -> str:
    """The size in RAS order, such as ``176x10x176 voxels of 1x1x1 mm``."""
    order = np.argsort(io_orientation(scan.affine)[:, 0])
    shape = "x".join(str(scan.voxels.shape[axis]) for axis in order)
    return f"{shape} voxels of {'x'.join(f'{scan.spacing_mm[axis]:.3g}' for axis in order)} mm"


class ScanTransform(MapTransform):
    """A dictionary transform that treats each of its keys alike."""

    def __init__(self, keys: KeysCollection) -> None:
        super().__init__(keys)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {**data, **{key: self.apply(data[key]) for key in self.key_iterator(data)}}

    def apply(self, image: Any) -> MetaTensor:
        raise NotImplementedError
