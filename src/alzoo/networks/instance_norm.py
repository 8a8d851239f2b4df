"""Instance norm a row of voxels at a time. The stock kernels go voxel by voxel, which is slow with few channels."""

from typing import Any

import torch
from torch.autograd.function import once_differentiable


class NormaliseRows(torch.autograd.Function):
    """Affine instance norm of one volume (1, channels, i, j, k) that has its channels last."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, eps: float) -> torch.Tensor:
        if x.numel() == len(weight):
            raise ValueError("Instance norm needs more than one voxel.")
        rows, length = _rows(x), x.shape[-1]
        mean, variance = statistics(x)
        inverse = (variance + eps).rsqrt()
        scale = weight * inverse
        context.save_for_backward(rows, mean, inverse, scale)
        return _volume(torch.addcmul((bias - mean * scale).tile(length), rows, scale.tile(length)), x.shape)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, None]:
        rows, mean, inverse, scale = context.saved_tensors
        above, length, count = _rows(gradient), gradient.shape[-1], gradient[0, 0].numel()
        _, *sums = torch.ops.aten.native_batch_norm_backward(
            above, rows, None, None, None, mean.tile(length), inverse.tile(length), True, 0.0, [False, True, True]
        )
        of_weight, of_bias = (v.view(length, -1).sum(0) for v in sums)
        slope = -scale * inverse * of_weight / count
        below = torch.addcmul((-scale * of_bias / count - slope * mean).tile(length), rows, slope.tile(length))
        return _volume(below.addcmul_(above, scale.tile(length)), gradient.shape), of_weight, of_bias, None


def statistics(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each channel's mean and biased variance in one sample. Summing by rows also loses fewer digits."""
    means, variances = (v.view(x.shape[-1], -1) for v in torch.batch_norm_update_stats(_rows(x), None, None, 0.0))
    mean = means.mean(0)
    return mean, (variances + (means - mean).square()).mean(0)


def _rows(volume: torch.Tensor) -> torch.Tensor:
    return volume.movedim(1, -1).contiguous().view(-1, volume.shape[-1] * volume.shape[1])


def _volume(rows: torch.Tensor, shape: torch.Size) -> torch.Tensor:
    """Detached, since autograd would copy a view whole when an activation overwrites it."""
    return rows.view(1, *shape[2:], -1).movedim(-1, 1).detach()
