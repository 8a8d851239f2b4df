"""The 3D DenseNet-121 of Solano-Rojas and Villalón-Fonseca 2021."""

import torch
from monai.networks.nets import DenseNet121
from torch import nn

from alzoo.networks.dense_layers import HalvingPool3d, speed_up
from alzoo.networks.layers import Float32Linear, MaxPool3d, use_fast_convolutions


class VolumeDenseNet(DenseNet121):
    """MONAI's DenseNet-121 with the authors' stem stride and element-wise dropout on each layer's new features.

    Maps (batch, 1, x, y, z) to logits (batch, classes).

    Attributes:
        smallest_input: The fewest voxels on each axis that survive the stem and the four poolings.
    """

    def __init__(self, *, num_classes: int, dropout: float, stem_stride: tuple[int, int, int] = (1, 2, 2)) -> None:
        super().__init__(spatial_dims=3, in_channels=1, out_channels=num_classes)
        self.features.get_submodule("conv0").stride = tuple(stem_stride)  # type: ignore[assignment]
        for name, module in list(self.features.named_modules()):
            if name.endswith(".layers"):
                module.add_module("dropout", nn.Dropout(dropout))
            elif name.startswith("transition") and "." not in name:
                module.pool = HalvingPool3d()
        self.features.pool0 = MaxPool3d(kernel_size=3, stride=2, padding=1)
        speed_up(self.features)
        self.class_layers.out = Float32Linear(1024, num_classes)
        nn.init.zeros_(self.class_layers.out.bias)
        use_fast_convolutions(self)
        self.smallest_input = tuple(14 * stride + 1 for stride in stem_stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.class_layers(self.features(x).float())
