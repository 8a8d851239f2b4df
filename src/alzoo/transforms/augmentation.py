"""Augmentation of a batch (batch, channel, ...) on the training device, drawn from PyTorch's generator."""

import torch
from torch import nn


class RandomFlip(nn.Module):
    """Mirror each image along a spatial axis, half of the time."""

    def __init__(self, *, axis: int) -> None:
        super().__init__()
        self.axis = axis

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        flips = (torch.rand(len(images)) < 0.5).tolist()
        return torch.stack([x.flip(self.axis + 1) if flip else x for x, flip in zip(images, flips, strict=True)])


class RandomShift(nn.Module):
    """Move each image by whole voxels, which needs no resampling, and fill with zeros.

    Args:
        max_voxels: The largest shift, for all spatial axes or for each.
    """

    def __init__(self, *, max_voxels: int | list[int]) -> None:
        super().__init__()
        self.max_voxels = max_voxels

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        sizes = images.shape[2:]
        limits = torch.tensor(self.max_voxels).minimum(torch.tensor(sizes) - 1).tolist()
        shifted = torch.zeros_like(images)
        for source, target in zip(images, shifted, strict=True):
            shifts = [int(torch.randint(-limit, limit + 1, ())) for limit in limits]
            into = [slice(max(s, 0), n + min(s, 0)) for s, n in zip(shifts, sizes, strict=True)]
            out_of = [slice(max(-s, 0), n + min(-s, 0)) for s, n in zip(shifts, sizes, strict=True)]
            target[:, *into] = source[:, *out_of]
        return shifted
