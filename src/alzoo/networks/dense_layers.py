"""Faster parts for MONAI's DenseNets, with the same weights and results."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from alzoo.networks.layers import is_eager_on_cpu


class HalvingPool3d(nn.Module):
    """``AvgPool3d(2)`` that keeps its input's precision and leaves the channels last."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        i, j, k = x.shape[2] // 2, x.shape[3] // 2, x.shape[4] // 2
        even = x.permute(0, 2, 3, 4, 1)[:, : 2 * i, : 2 * j, : 2 * k]
        blocks = even.reshape(x.shape[0], i, 2, j, 2, k, 2, x.shape[1])
        return blocks.mean(2).mean(3).mean(4).permute(0, 4, 1, 2, 3)


class DenseBlock(nn.Sequential):
    """MONAI's block. In scoring, its layers fill one buffer, and each second norm is folded into a convolution."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102
            if is_eager_on_cpu(input) and not (
                self.training or torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")
            ):
                return _score_dense_layers([layer.layers for layer in self], input)
        for layer in self:
            input = layer(input)
        return input


def _score_dense_layers(layers: list[Any], x: torch.Tensor) -> torch.Tensor:
    width, growth = x.shape[1], layers[0].conv2.out_channels
    features = x.new_empty(len(x), *x.shape[2:], width + growth * len(layers))
    features[..., :width] = x.movedim(1, -1)
    for layer in layers:
        scale, shift = _as_affine(layer.norm1)
        active = torch.addcmul(shift, features[..., :width], scale).relu_()
        scale, shift = _as_affine(layer.norm2)
        narrow = functional.linear(active, layer.conv1.weight.flatten(1) * scale[:, None], shift).relu_()
        features[..., width : width + growth] = layer.conv2(narrow.movedim(-1, 1)).movedim(1, -1)
        width += growth
    return features.movedim(-1, 1)


def _as_affine(norm: Any) -> tuple[torch.Tensor, torch.Tensor]:
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - norm.running_mean * scale


def speed_up(densenet: nn.Sequential) -> None:
    """Give a MONAI DenseNet's features the blocks above, and move each pooling ahead of the layer before it.

    The two commute, and the stem's ReLU and each transition's 1x1 convolution then see a fraction of the voxels.
    """
    names = list(densenet._modules)
    names.insert(names.index("relu0"), names.pop(names.index("pool0")))
    densenet._modules = {name: densenet._modules[name] for name in names}
    for name, part in densenet.named_children():
        if name.startswith("transition"):
            part._modules["conv"] = part._modules.pop("conv")
        elif name.startswith("denseblock"):
            part.__class__ = DenseBlock
