"""Stock layers with the same weights and results, routed to PyTorch's faster CPU kernels.

Scripted, traced and CUDA networks take the stock route.
"""

import torch
from torch import nn
from torch.nn import functional


def _is_eager_on_cpu(x: torch.Tensor) -> bool:
    exporting = torch.jit.is_tracing() or torch.compiler.is_compiling()
    return x.device.type == "cpu" and torch.backends.mkldnn.is_available() and not exporting


class Conv3d(nn.Conv3d):
    """Always uses oneDNN, which PyTorch passes over for a single small volume although it is several times faster."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102  (TorchScript skips a branch only on this test alone)
            if _is_eager_on_cpu(input):
                dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else input.dtype
                weight = self.weight.to(dtype, memory_format=torch.channels_last_3d)
                bias = None if self.bias is None else self.bias.to(dtype)
                return torch.mkldnn_convolution(
                    input.to(dtype), weight, bias, self.padding, self.stride, self.dilation, self.groups
                )
        return self._conv_forward(input, self.weight, self.bias)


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
