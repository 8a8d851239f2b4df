"""Put right what MONAI Deploy's ``DICOMSeriesToVolumeOperator`` hands to a bundle. This does not need Deploy."""

from typing import Any

import torch
from monai.data import MetaTensor

from alzoo.errors import ScanRefused
from alzoo.transforms.tensors import ScanTransform


class MendDeployVolumed(ScanTransform):
    """The operator swaps the two pixel sizes, and spreads the slices evenly over any that are missing.

    Every other image passes unchanged.
    """

    def apply(self, image: Any) -> Any:
        if not isinstance(image, MetaTensor) or "row_pixel_spacing" not in image.meta:
            return image
        affine = image.affine.clone()
        spacing_mm = affine[:3, :3].norm(dim=0)
        # The affine has the mean gap between slices. The operator's depth spacing is the first gap, too short by
        # this factor when the slices are oblique.
        shortening = (affine[:3, 2] / spacing_mm[2]).square().norm()
        first_gap_mm = float(image.meta["depth_pixel_spacing"]) / shortening
        if abs(spacing_mm[2] - first_gap_mm) * (image.shape[-1] - 1) > first_gap_mm / 2:
            raise ScanRefused("the series", "slices are missing or unevenly spaced. Send the whole series again.")
        # The first axis runs along a row, from one column to the next.
        stated_mm = torch.tensor([float(image.meta[f"{between}_pixel_spacing"]) for between in ("col", "row")])
        affine[:3, :2] *= stated_mm / spacing_mm[:2]
        return MetaTensor(image.as_tensor(), meta={**image.meta, "affine": affine})
