"""Read a scan, and decide whether it may be scored."""

import os

import torch
from monai.config import KeysCollection
from monai.data import MetaTensor

from alzoo.files import PathLike
from alzoo.imaging.checks import checked_head
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.transforms.tensors import AFFINE, CORRELATION, RIGID, SCAN_DIGEST, ScanTransform, as_scan, as_tensor


class LoadImageScand(ScanTransform):
    """Read an image address into a float32 volume with no channel axis. A ``Scan`` is taken as it is.

    MONAI Deploy drops transforms with ``LoadImage`` in their name, and passes such a volume itself.
    """

    def apply(self, image: PathLike | Scan) -> MetaTensor:
        scan = image if isinstance(image, Scan) else read_scan(os.fspath(image))
        tensor = as_tensor(scan)
        tensor.meta[SCAN_DIGEST] = scan.digest
        return tensor


class CheckHeadd(ScanTransform):
    """Align the scan to MNI space and refuse it unless it is a whole T1 head.

    Air that is bright, or not at zero, is put at zero. The voxels of an ordinary scan are not changed.

    Args:
        skull: Whether scans must have their skull, or must be stripped of it.
    """

    def __init__(self, keys: KeysCollection, *, skull: bool = True) -> None:
        super().__init__(keys)
        self.skull = skull

    def apply(self, image: MetaTensor) -> MetaTensor:
        scan, alignment = checked_head(as_scan(image), skull=self.skull)
        found = {RIGID: alignment.rigid, AFFINE: alignment.affine, CORRELATION: alignment.correlation}
        return MetaTensor(torch.from_numpy(scan.voxels).reshape(image.shape), meta={**image.meta, **found})
