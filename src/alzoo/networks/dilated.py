"""The dilated 3D CNN of Yee et al. 2021."""

import math
from collections.abc import Sequence

import torch
from torch import nn

from alzoo.networks.layers import Float32Linear, InstanceNorm3d, one_by_one, use_fast_convolutions


class DilatedNet(nn.Module):
    """Blocks of unpadded 3x3x3 convolution, instance norm and leaky ReLU, then global average pooling.

    Maps (batch, 1, x, y, z) to logits (batch, classes). The paper's 1x1x1 convolution on the pooled
    features is a linear layer here.

    Args:
        head_gain: Not in the paper. Instance norm leaves every pooled feature close to the mean of a rectified unit
            normal, so the head learns slowly. This takes that mean off and multiplies the rest. The network can
            express the same functions either way.

    Attributes:
        smallest_input: The fewest voxels on each axis that leave the last block something to normalise.
    """

    def __init__(
        self,
        *,
        num_classes: int,
        filters: Sequence[int],
        strides: Sequence[int],
        dilations: Sequence[int],
        negative_slope: float = 0.01,
        head_gain: float | None = None,
    ) -> None:
        super().__init__()
        self.features = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv3d(inputs, outputs, kernel_size=3, stride=stride, dilation=dilation),
                    InstanceNorm3d(outputs),
                    nn.LeakyReLU(negative_slope, inplace=True),
                )
                for inputs, outputs, stride, dilation in zip(
                    [1, *filters[:-1]], filters, strides, dilations, strict=True
                )
            )
        )
        self.classifier = Float32Linear(filters[-1], num_classes)
        self.gain = float(head_gain or 1)
        self.offset = (1 - negative_slope) / math.sqrt(2 * math.pi) if head_gain else 0.0
        use_fast_convolutions(self)
        size = 2
        for stride, dilation in zip(strides[::-1], dilations[::-1], strict=True):
            size = (size - 1) * stride + 2 * dilation + 1
        self.smallest_input = (size, size, size)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        if torch.jit.is_scripting():  # noqa: SIM108  (TorchScript would compile both arms of an expression)
            maps = self.features(image)
        else:
            maps = one_by_one(self.features, image)
        return self.classifier((maps.float().mean((2, 3, 4)) - self.offset) * self.gain)
