import copy
import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from monai.data import MetaTensor
from monai.networks.nets import Classifier, EfficientNetBN
from monai.visualize import GradCAM
from scipy.ndimage import gaussian_filter
from torch import nn

from alzoo.explain import explain
from alzoo.explain.tracing import Trace
from alzoo.networks import ConcatenatedNet, DilatedNet, Ensemble, VolumeDenseNet
from alzoo.networks.layers import InstanceNorm3d

SMALL = functools.partial(
    DilatedNet, num_classes=2, filters=[4, 6], strides=[2, 1], dilations=[1, 2], negative_slope=0.2
)
YEE = {"filters": [2] * 9, "strides": [2, 1, 1, 2, 1, 1, 1, 1, 1], "dilations": [1, 1, 1, 1, 1, 1, 2, 2, 3]}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def volume(shape=(23, 25, 27)):
    return MetaTensor(torch.rand(1, *shape))


def last_maps(network, shape):
    with Trace(shape) as trace:
        output = network.eval()(torch.rand(1, 1, *shape, requires_grad=True))
    return trace.last_maps(output.sum())


@pytest.mark.parametrize(
    ("network", "shape", "expected"),
    [
        (lambda: DilatedNet(num_classes=2, **YEE), (121, 145, 121), {((9, 15, 9), (43, 43, 43), (4, 4, 4))}),
        (lambda: VolumeDenseNet(num_classes=2, dropout=0), (33, 66, 70), {((2, 2, 2), (7, 14, 14), (16, 32, 32))}),
        (
            lambda: ConcatenatedNet(num_classes=2, dropout=0, init="kaiming"),
            (1, 64, 96),
            {((2, 3), (0, 0), (32, 32)), ((2, 3), (14, 14), (32, 32))},
        ),
        (lambda: Classifier((1, 17, 21, 17), 2, (4, 4), (2, 2)), (17, 21, 17), {((5, 6, 5), (0, 0, 0), (4, 4, 4))}),
        (  # its squeeze-and-excitation blocks pool globally long before the end
            lambda: EfficientNetBN("efficientnet-b0", pretrained=False, spatial_dims=3, in_channels=1),
            (64, 64, 64),
            {((2, 2, 2), (31, 31, 31), (32, 32, 32))},
        ),
    ],
)
def test_the_last_feature_map_of_each_backbone_is_found_and_placed(network, shape, expected):
    found = last_maps(network(), shape)
    assert {(tuple(cells.shape[2:]), tuple(at.first), tuple(at.step)) for cells, at in found} == expected


@pytest.mark.parametrize("seed", range(12))
def test_a_cell_lies_at_the_centroid_of_what_it_sees(seed):
    rng = np.random.default_rng(seed)
    layers = []
    for _ in range(2):
        kernel, stride, padding, dilation = (tuple(rng.integers(low, low + 2, 3).tolist()) for low in (2, 1, 0, 1))
        layers += [
            nn.ConstantPad3d(rng.integers(0, 3, 6).tolist(), 0),
            nn.Conv3d(1, 1, kernel, stride, padding, dilation),
        ]
        nn.init.ones_(layers[-1].weight)
    network = nn.Sequential(*layers[:2], nn.AvgPool3d(2), *layers[2:])
    image = torch.rand(1, 1, 60, 64, 68, requires_grad=True)
    with Trace(image.shape[2:]) as trace:
        cells = network(image)
    ((_, placement),) = trace.last_maps(cells.sum())
    cell = np.array(cells.shape[2:]) // 2
    seen = torch.autograd.grad(cells[0, 0][tuple(cell)], image)[0][0, 0].numpy()
    centroid = (np.indices(seen.shape) * seen).sum((1, 2, 3)) / seen.sum()
    np.testing.assert_allclose(placement.first + placement.step * cell, centroid, atol=1e-3)


def test_grad_cam_passes_through_monais_cells_and_is_zero_beyond_them():
    network, image = Ensemble(member=SMALL).eval(), volume()
    member = copy.deepcopy(network.members[0])
    with torch.no_grad():  # MONAI explains a logit, so make that the log odds
        member.classifier.weight[1] -= member.classifier.weight[0]
    stock = GradCAM(member, "features.1.2").compute_map(image.as_tensor()[None], class_idx=1)[0, 0].detach().numpy()
    cam = explain(network, image, 1).grad_cam.voxels
    at_centres = cam[5:-5:2, 5:-5:2, 5:-5:2]
    assert stock.any()
    np.testing.assert_allclose(at_centres / at_centres.max(), stock / stock.max(), atol=1e-4)
    assert cam.max() == 1 and not cam[:4].any() and not cam[:, :, -4:].any()


@pytest.mark.parametrize("norm", [nn.InstanceNorm3d, InstanceNorm3d])
def test_guided_backpropagation_keeps_the_leak_drops_negative_gradients_and_holds_statistics_fixed(norm):
    def member():
        layers = [nn.Conv3d(1, 6, 3), norm(6), nn.LeakyReLU(0.3, inplace=True), nn.AdaptiveAvgPool3d(1), nn.Flatten()]
        return nn.Sequential(*layers, nn.Linear(6, 2))

    network, image = Ensemble(member=member).eval(), volume()
    convolution, *_, head = network.members[0]
    with torch.no_grad():
        features = convolution(image.as_tensor()[None])
        variance, mean = torch.var_mean(features, (2, 3, 4), correction=0, keepdim=True)
        slope = torch.where(features > mean, 1, 0.3)
        entering = (head.weight[1] - head.weight[0]).view(1, -1, 1, 1, 1)
        passed = entering.clamp(min=0) * slope / (variance + 1e-5).sqrt()
        gradient = nn.functional.conv_transpose3d(passed, convolution.weight)[0, 0]
    assert entering.min() < 0 < entering.max() and slope.min() < 1
    expected = gaussian_filter(gradient.abs().numpy(), 2)
    maps = explain(network, image, 1)
    np.testing.assert_allclose(maps.saliency.voxels, expected / expected.max(), atol=1e-4)


@pytest.mark.parametrize("fault", ["flat", "negative", "no gradient"])
def test_a_map_with_nothing_to_show_is_empty(fault):
    network = Ensemble(member=functools.partial(SMALL, negative_slope=0)).eval()
    member = network.members[0]
    with torch.no_grad():
        member.classifier.weight[0] = 0
        member.classifier.weight[1] = {"flat": 1, "negative": -1, "no gradient": 0}[fault]
        if fault == "flat":
            member.features[1][1].weight.zero_()
            member.features[1][1].bias.fill_(1)
    for heat in explain(network, volume(), 1).maps.values():
        assert (heat.voxels == 0).all()


def test_members_can_be_explained_alone():
    network, image = Ensemble(member=SMALL, size=2).eval(), volume()
    alone = explain(Ensemble(member=lambda: network.members[1]).eval(), image, 0).guided_grad_cam.voxels
    np.testing.assert_array_equal(explain(network, image, 0, members=[1]).guided_grad_cam.voxels, alone)
    assert np.abs(explain(network, image, 0).guided_grad_cam.voxels - alone).max() > 0.1


def test_other_threads_see_nothing_of_an_explanation_in_progress():
    network, image = Ensemble(member=SMALL, size=2).eval(), volume()

    def plain_gradient():
        batch = image.as_tensor()[None].requires_grad_()
        return torch.autograd.grad(network(batch)[0, 1], batch)[0].numpy()

    jobs = [plain_gradient, *(lambda k=k: explain(network, image, k).guided_grad_cam.voxels for k in (0, 1))]
    expected = [job() for job in jobs]
    with ThreadPoolExecutor(4) as pool:
        for number, result in enumerate(pool.map(lambda job: job(), jobs * 12)):
            np.testing.assert_allclose(result, expected[number % 3], rtol=1e-3, atol=1e-3 * expected[number % 3].max())
    assert all(parameter.grad is None for parameter in network.parameters())
