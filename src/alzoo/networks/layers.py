"""Stock layers with the same weights and results, routed to PyTorch's faster CPU kernels.

Scripted, traced and CUDA networks take the stock route.
"""

import torch
from torch import nn
from torch.nn import functional

from alzoo.networks.hardware import gains_from_bfloat16


def _is_eager_on_cpu(x: torch.Tensor) -> bool:
    exporting = torch.jit.is_tracing() or torch.compiler.is_compiling()
    if exporting or x.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return not torch.is_autocast_enabled("cpu") or gains_from_bfloat16(x.device)  # oneDNN does not emulate it


def _onednn_convolution(layer: nn.Conv2d | nn.Conv3d, x: torch.Tensor) -> torch.Tensor:
    """PyTorch passes over oneDNN for a single small volume and for 1x1 kernels, where it is several times faster."""
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    x, weight = (_channels_last(tensor.to(dtype)) for tensor in (x, layer.weight))
    bias = None if layer.bias is None else layer.bias.to(dtype)
    return torch.mkldnn_convolution(x, weight, bias, layer.padding, layer.stride, layer.dilation, layer.groups)  # type: ignore[arg-type]


def _channels_last(tensor: torch.Tensor) -> torch.Tensor:
    """By a view, since ``memory_format`` leaves the layout of a single channel ambiguous."""
    moved = tensor.movedim(1, -1)
    return moved.reshape(-1).view(moved.shape).movedim(-1, 1)


class Conv2d(nn.Conv2d):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102  (TorchScript skips a branch only on this test alone)
            if _is_eager_on_cpu(input):
                return _onednn_convolution(self, input)
        return self._conv_forward(input, self.weight, self.bias)


class Conv3d(nn.Conv3d):
    forward = Conv2d.forward


def use_fast_convolutions(network: nn.Module) -> None:
    """Switch a stock network's convolutions to those above, with their weights stored channels last."""
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Conv3d):
            module.__class__ = Conv2d if isinstance(module, nn.Conv2d) else Conv3d
            module.weight.data = _channels_last(module.weight.data)


class InstanceNorm3d(nn.Module):
    """Affine instance norm. For one volume it equals batch norm, whose kernels keep the channels last."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102
            if _is_eager_on_cpu(x) and len(x) == 1:
                return functional.batch_norm(x, None, None, self.weight, self.bias, training=True)
        return functional.instance_norm(x, weight=self.weight, bias=self.bias)


class MaxPool3d(nn.MaxPool3d):
    """Keeps its input's precision, which CPU autocast would raise to float32 for all later layers."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():
            with torch.autocast("cpu", enabled=False):
                return functional.max_pool3d(input, self.kernel_size, self.stride, self.padding)
        else:
            return functional.max_pool3d(input, self.kernel_size, self.stride, self.padding)


class HalvingPool3d(nn.Module):
    """``AvgPool3d(2)`` that keeps its input's precision and leaves the channels last."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        i, j, k = x.shape[2] // 2, x.shape[3] // 2, x.shape[4] // 2
        even = x.permute(0, 2, 3, 4, 1)[:, : 2 * i, : 2 * j, : 2 * k]
        blocks = even.reshape(x.shape[0], i, 2, j, 2, k, 2, x.shape[1])
        return blocks.mean(2).mean(3).mean(4).permute(0, 4, 1, 2, 3)


def pool_first(densenet: nn.Sequential) -> None:
    """Move each pooling of a MONAI DenseNet's features ahead of the layer before it, with which it commutes.

    The stem's ReLU and each transition's 1x1 convolution then see a fraction of the voxels.
    """
    names = list(densenet._modules)
    names.insert(names.index("relu0"), names.pop(names.index("pool0")))
    densenet._modules = {name: densenet._modules[name] for name in names}
    for name, transition in densenet.named_children():
        if name.startswith("transition"):
            transition._modules["conv"] = transition._modules.pop("conv")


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
    if not _is_eager_on_cpu(batch):
        return layers(batch)
    return torch.cat([layers(sample) for sample in batch.split(1)])
