"""The papers' augmentation, as MONAI dictionary transforms that need no resampling."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandFlipd, Randomizable


class RandomFlip(RandFlipd):
    """Mirror the image along a spatial axis, half of the time."""

    def __init__(self, keys: KeysCollection = "image", *, axis: int) -> None:
        super().__init__(keys, prob=0.5, spatial_axis=axis)


class RandomShift(Randomizable, MapTransform):
    """Move the image by whole voxels, and fill with zeros.

    Args:
        max_voxels: The largest shift, for all spatial axes or for each.
    """

    def __init__(self, keys: KeysCollection = "image", *, max_voxels: int | Sequence[int]) -> None:
        MapTransform.__init__(self, keys)
        self.max_voxels = max_voxels

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        data = dict(data)
        sizes = data[self.first_key(data)].shape[1:]
        limits = np.minimum(self.max_voxels, np.array(sizes) - 1)
        shifts = self.R.randint(-limits, limits + 1).tolist()
        into = [slice(max(shift, 0), size + min(shift, 0)) for shift, size in zip(shifts, sizes, strict=True)]
        out_of = [slice(max(-shift, 0), size + min(-shift, 0)) for shift, size in zip(shifts, sizes, strict=True)]
        for key in self.key_iterator(data):
            shifted = torch.zeros_like(data[key])
            shifted[:, *into] = data[key][:, *out_of]
            data[key] = shifted
        return data
