"""Stock layers with the same weights and results, routed to PyTorch's faster CPU kernels.

Scripted, traced and CUDA networks take the stock route.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.overrides import wrap_torch_function

from alzoo.networks.hardware import gains_from_bfloat16
from alzoo.networks.instance_norm import NormaliseRows
from alzoo.networks.winograd import winograd_convolution

# An explanation follows the operations of a forward pass, and must not see the steps inside these.
_as_one_operation = wrap_torch_function(lambda x, *args, **kwargs: (x,))


def is_eager_on_cpu(x: torch.Tensor) -> bool:
    exporting = torch.jit.is_tracing() or torch.compiler.is_compiling()
    if exporting or x.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return not torch.is_autocast_enabled("cpu") or gains_from_bfloat16(x.device)  # oneDNN does not emulate it


@_as_one_operation
def fast_convolution(
    x: torch.Tensor, weight: torch.Tensor, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int
) -> torch.Tensor:
    """As ``conv2d`` or ``conv3d``, which pass over oneDNN for a single small volume, where it is much faster."""
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    x, weight = (_channels_last(tensor.to(dtype)) for tensor in (x, weight))
    bias, width = None if bias is None else bias.to(dtype), weight.shape[-1]
    if dtype == torch.float32 and groups == 1 and set(weight.shape[2:]) == {width}:
        if width == max(stride) == 1 and not any(padding):
            return functional.linear(x.movedim(1, -1), weight.flatten(1), bias).movedim(-1, 1)
        if width in (3, 4) and max(stride) == 1 and _gains_from_winograd(x, weight):
            return winograd_convolution(x, weight, bias, padding, dilation)
        is_learning = torch.is_grad_enabled() and not x.requires_grad
        if x.shape[1] < 4 and dilation[-1] == 1 and (width > 3 or is_learning):
            # So few channels leave the vector units mostly empty, so the kernel's last axis becomes channels too.
            x, weight = _windows(x, padding, width, stride[-1]), _windows(weight, (), width, 1)
            padding, stride = (0,) * len(padding), (*stride[:-1], 1)
    return torch.mkldnn_convolution(x, weight, bias, padding, stride, dilation, groups)


def _gains_from_winograd(x: torch.Tensor, weight: torch.Tensor) -> bool:
    """With few channels or few positions, transforming the input or the kernel costs as much as it saves."""
    channels, positions = len(weight) * x.shape[1], x.numel() // x.shape[1]
    return channels >= (128 if torch.is_grad_enabled() else 256) and positions >= max(400, 1.5e8 / weight.numel())


def _windows(x: torch.Tensor, padding: tuple[int, ...], width: int, step: int) -> torch.Tensor:
    """Make each window along the last axis one voxel, with the channels of all its voxels."""
    channels, x = x.shape[1], x.movedim(1, -1)
    if any(padding):
        x = functional.pad(x, [0, 0, *(size for size in reversed(padding) for _ in range(2))])
    return _channels_last(x.flatten(-2).unfold(-1, width * channels, step * channels).movedim(-1, 1))


def _channels_last(tensor: torch.Tensor) -> torch.Tensor:
    """By a view, since ``memory_format`` leaves the layout of a single channel ambiguous."""
    moved = tensor.movedim(1, -1)
    return moved.reshape(-1).view(moved.shape).movedim(-1, 1)


class Conv2d(nn.Conv2d):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102  (TorchScript skips a branch only on this test alone)
            if is_eager_on_cpu(input):
                options = self.stride, self.padding, self.dilation, self.groups
                return fast_convolution(input, self.weight, self.bias, *options)
        return self._conv_forward(input, self.weight, self.bias)


class Conv3d(nn.Conv3d):
    forward = Conv2d.forward


def use_fast_convolutions(network: nn.Module) -> None:
    """Switch a stock network's convolutions to those above, with their weights stored channels last."""
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Conv3d):
            module.__class__ = Conv2d if isinstance(module, nn.Conv2d) else Conv3d
            module.weight.data = _channels_last(module.weight.data)


@_as_one_operation
def fast_instance_norm(x: torch.Tensor, *, weight: torch.Tensor, bias: torch.Tensor, eps: float) -> torch.Tensor:
    """Of one volume, for which it equals batch norm, whose kernels keep the channels last."""
    if x.dtype == torch.float32:
        return NormaliseRows.apply(x, weight, bias, eps)
    return functional.batch_norm(x, None, None, weight, bias, training=True, eps=eps)


class InstanceNorm3d(nn.Module):
    """Affine instance norm."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102
            if is_eager_on_cpu(x) and len(x) == 1:
                return fast_instance_norm(x, weight=self.weight, bias=self.bias, eps=1e-5)
        return functional.instance_norm(x, weight=self.weight, bias=self.bias)


class MaxPool3d(nn.MaxPool3d):
    """Keeps its input's precision, which CPU autocast would raise to float32 for all later layers."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():
            with torch.autocast("cpu", enabled=False):
                return functional.max_pool3d(input, self.kernel_size, self.stride, self.padding)
        else:
            return functional.max_pool3d(input, self.kernel_size, self.stride, self.padding)


class Float32Linear(nn.Linear):
    """A last layer that stays in float32 under autocast: a bfloat16 logit has only three digits."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if torch.jit.is_scripting():
            return functional.linear(input, self.weight, self.bias)
        else:
            with torch.autocast(input.device.type, enabled=False):
                return functional.linear(input.float(), self.weight, self.bias)


def one_by_one(layers: nn.Module, batch: torch.Tensor) -> torch.Tensor:
    """Apply layers that do not mix samples. On a CPU, one volume at a time keeps its feature maps in the cache."""
    if not is_eager_on_cpu(batch):
        return layers(batch)
    return torch.cat([layers(sample) for sample in batch.split(1)])
