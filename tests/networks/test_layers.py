import copy

import pytest
import torch
from monai.data import MetaTensor
from monai.networks.nets import DenseNet
from torch import nn
from torch.nn import functional

from alzoo.networks import layers
from alzoo.networks.dense_layers import speed_up


def assert_same_with_gradients(ours, stock, x):
    """Against the stock layer in float64, in units of each result's largest value."""
    results = []
    for layer, image in ((ours, x.clone()), (stock.double(), x.double())):
        output = layer(image.requires_grad_())
        above = torch.randn(output.shape, generator=torch.Generator().manual_seed(1)).to(output)
        results.append([output, *torch.autograd.grad(output, [image, *layer.parameters()], above)])
    for found, expected in zip(*results, strict=True):
        torch.testing.assert_close(found.double(), expected, rtol=0, atol=3e-5 * expected.abs().max().item())


@pytest.mark.parametrize("shape", [(1, 5, 9, 8), (1, 13, 11, 12), (3, 14, 10, 11), (1, 11, 17), (3, 16, 13)])
@pytest.mark.parametrize(
    "options",
    [
        {"kernel_size": 3},
        {"kernel_size": 3, "padding": 1, "bias": False},
        {"kernel_size": 3, "dilation": 2},
        {"kernel_size": 3, "dilation": 3, "padding": 2},
        {"kernel_size": 4},
        {"kernel_size": 1},
        {"kernel_size": 1, "stride": 2},
        {"kernel_size": 3, "stride": 2, "in_channels": 1},
        {"kernel_size": 7, "stride": 2, "padding": 3, "in_channels": 3},
    ],
    ids=str,
)
def test_each_route_gives_the_stock_convolution_and_its_gradients(shape, options, monkeypatch):
    monkeypatch.setattr(layers, "_gains_from_winograd", lambda *_: True)
    torch.manual_seed(0)
    stock = (nn.Conv3d if len(shape) == 4 else nn.Conv2d)(**{"in_channels": 6, "out_channels": 5} | options)
    layers.use_fast_convolutions(ours := copy.deepcopy(stock))
    assert_same_with_gradients(ours, stock, torch.randn(shape[0], stock.in_channels, *shape[1:]))


@pytest.mark.parametrize("batch", [1, 2])
def test_instance_norm_gives_the_stock_result_and_gradients_far_from_zero_mean(batch):
    torch.manual_seed(0)
    ours, stock = layers.InstanceNorm3d(5), nn.InstanceNorm3d(5, affine=True)
    for parameter in ours.parameters():
        nn.init.normal_(parameter)
    stock.load_state_dict(ours.state_dict())
    assert_same_with_gradients(ours, stock, torch.randn(batch, 5, 7, 8, 9) + torch.arange(9) + 30)


@pytest.mark.parametrize("dims", [2, 3])
def test_a_dense_block_scores_with_its_norms_as_they_are_now(dims):
    torch.manual_seed(0)
    stock = DenseNet(dims, 1, 2, init_features=8, growth_rate=4, block_config=(3, 2)).features.eval()
    speed_up(ours := copy.deepcopy(stock))
    x = torch.randn(2, 1, *[20] * dims)
    with torch.no_grad():
        for _ in range(2):
            for norm in (part for part in stock.modules() if hasattr(part, "running_var")):
                for values in (norm.weight, norm.bias, norm.running_mean):
                    values.normal_()
                norm.running_var.uniform_(0.5, 2)
            ours.load_state_dict(stock.state_dict())
            torch.testing.assert_close(ours(x), stock(x), atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(torch.jit.script(ours)(x), stock(x), atol=1e-4, rtol=1e-4)


def test_a_first_layer_learns_as_the_stock_one_does():
    stock, x = nn.Conv3d(1, 8, 3, stride=2), torch.randn(1, 1, 11, 12, 13)
    layers.use_fast_convolutions(ours := copy.deepcopy(stock))
    found, expected = (torch.autograd.grad(layer(x).square().sum(), [*layer.parameters()]) for layer in (ours, stock))
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-4)


def test_a_meta_tensor_passes_through_with_its_metadata():
    layers.use_fast_convolutions(block := nn.Sequential(nn.Conv3d(32, 32, 3), layers.InstanceNorm3d(32)))
    x = torch.randn(1, 32, 20, 20, 20)
    output = block(MetaTensor(x, meta={"name": "scan"}))
    output.square().sum().backward()
    assert torch.equal(output.as_tensor(), block(x)) and output.meta["name"] == "scan"
    assert block[0].weight.grad is not None


def test_gradients_are_the_same_each_time():
    layers.use_fast_convolutions(layer := nn.Conv3d(32, 32, 3))
    x = torch.randn(1, 32, 20, 20, 20, requires_grad=True)
    first, second = (torch.autograd.grad(functional.relu(layer(x)).sum(), [x, layer.weight]) for _ in range(2))
    assert all(map(torch.equal, first, second))
