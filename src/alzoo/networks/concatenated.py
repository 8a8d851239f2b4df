"""The concatenated ResNet18 and DenseNet121 features of Odusami et al. 2022, on a stack of slices."""

from collections.abc import Callable

import torch
from monai.networks.nets import DenseNet121, ResNet
from torch import nn

from alzoo.errors import AlzooError
from alzoo.networks.dense_layers import speed_up
from alzoo.networks.imagenet import MEAN, STD, load_backbone
from alzoo.networks.layers import Float32Linear, use_fast_convolutions

N_FEATURES = 512 + 1024
INITIALISERS: dict[str, Callable] = {"kaiming": nn.init.kaiming_uniform_, "xavier": nn.init.xavier_uniform_}


def resnet18(*, classifier: bool = False) -> ResNet:
    """torchvision's layout. With MONAI's default stem stride its weights would load, and be wrong."""
    return ResNet(
        "basic",
        [2, 2, 2, 2],
        [64, 128, 256, 512],
        spatial_dims=2,
        conv1_t_stride=2,
        bias_downsample=False,
        feed_forward=classifier,
        num_classes=1000,
    )


class SliceFeatures(nn.Module):
    """Maps grey slices in [0, 1], (batch, 1, slices, height, width), to features (batch, 1536, slices).

    Args:
        imagenet: Where the weights come from: ``huggingface.co``, a folder, or None to leave them to be loaded.
    """

    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, *, imagenet: str | None = None) -> None:
        super().__init__()
        self.resnet = resnet18()
        self.densenet = DenseNet121(spatial_dims=2, in_channels=3, out_channels=1)
        self.densenet.class_layers.out = nn.Identity()
        speed_up(self.densenet.features)
        if imagenet is not None:
            load_backbone(self.resnet, "resnet18.tv_in1k", imagenet)
            load_backbone(self.densenet, "densenet121.tv_in1k", imagenet)
        self.register_buffer("mean", torch.tensor(MEAN), persistent=False)
        self.register_buffer("std", torch.tensor(STD), persistent=False)
        use_fast_convolutions(self)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        colour = ((image.flatten(0, 2).unsqueeze(-1) - self.mean) / self.std).permute(0, 3, 1, 2)
        features = torch.cat([self.resnet(colour), self.densenet(colour)], dim=1)
        return features.float().reshape(image.shape[0], image.shape[2], -1).transpose(1, 2)


class SliceHead(nn.Module):
    """Maps features (batch, 1536, slices) to logits (batch, classes, slices).

    Args:
        init: ``kaiming`` or ``xavier``, both uniform.
        standardise: Scale each feature by its mean and deviation over the training slices.
    """

    def __init__(self, *, num_classes: int, dropout: float, init: str, standardise: bool = False) -> None:
        super().__init__()
        if init not in INITIALISERS:
            raise AlzooError(f"--head_init {init} is unknown. Use {' or '.join(INITIALISERS)}.")
        self.scale = nn.BatchNorm1d(N_FEATURES, affine=False, momentum=1.0) if standardise else nn.Identity()
        self.dropout = nn.Dropout(dropout)
        self.classifier = Float32Linear(N_FEATURES, num_classes)
        INITIALISERS[init](self.classifier.weight)
        nn.init.zeros_(self.classifier.bias)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.dropout(self.scale(features)).transpose(1, 2)).transpose(1, 2)


class ConcatenatedNet(nn.Sequential):
    """Both backbones and the head, trained together."""

    def __init__(self, *, num_classes: int, dropout: float, init: str, imagenet: str | None = None) -> None:
        super().__init__()
        self.features = SliceFeatures(imagenet=imagenet)
        self.head = SliceHead(num_classes=num_classes, dropout=dropout, init=init)
