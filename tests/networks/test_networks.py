import pytest
import torch
from monai.networks.nets import DenseNet121
from torch import nn

from alzoo import AlzooError
from alzoo.bundle.configs import read_config
from alzoo.bundle.folders import find_bundle
from alzoo.bundle.parsing import parsed
from alzoo.networks import ConcatenatedNet, Ensemble, SliceFeatures, SliceHead
from alzoo.networks.imagenet import HUB, REVISIONS


def member(name):
    root = find_bundle(name)
    torch.manual_seed(0)
    with parsed(read_config(root, "inference") | {"bundle_root": str(root / "untrained")}) as parser:
        return parser.get_parsed_content("member")()


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_yee_has_the_papers_size():
    network = member("yee2021")
    assert count(network) == 137_418
    with torch.no_grad():
        assert network.features(torch.rand(1, 1, 121, 145, 121)).shape == (1, 32, 9, 15, 9)


def test_yees_fast_layers_give_the_stock_layers_logits_and_gradients():
    fast = member("yee2021")
    blocks = [
        nn.Sequential(
            nn.Conv3d(conv.in_channels, conv.out_channels, 3, conv.stride, dilation=conv.dilation),
            nn.InstanceNorm3d(conv.out_channels, affine=True),
            nn.LeakyReLU(),
        )
        for conv, _, _ in fast.features
    ]
    stock = nn.Sequential(*blocks)
    for _, norm, _ in fast.features:
        nn.init.normal_(norm.weight, 1, 0.3)
        nn.init.normal_(norm.bias, 0, 0.3)
    stock.load_state_dict(fast.features.state_dict())
    images = torch.rand(2, 1, 100, 100, 100)
    ours, theirs = fast(images), fast.classifier(stock(images).mean((2, 3, 4)))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    [gradient] = torch.autograd.grad(ours[:, 0].sum(), fast.features[0][0].weight)
    [expected] = torch.autograd.grad(theirs[:, 0].sum(), stock[0][0].weight)
    assert torch.cosine_similarity(gradient.flatten(), expected.flatten(), dim=0) > 0.999


def test_solano_has_the_authors_size_stem_and_dropout():
    network = member("solano2021")
    assert count(network) == 11_247_749
    assert network.features.conv0.stride == (1, 2, 2)
    dropouts = [module for module in network.modules() if "Dropout" in type(module).__name__]
    assert [(type(module), module.p) for module in dropouts] == [(nn.Dropout, 0.7)] * (6 + 12 + 24 + 16)
    with torch.no_grad():
        assert network.eval()(torch.rand(1, 1, 87, 75, 100)).shape == (1, 5)


def test_both_densenets_give_the_stock_networks_outputs():
    solano = member("solano2021").eval()
    stock = DenseNet121(spatial_dims=3, in_channels=1, out_channels=5).eval()
    stock.features.conv0.stride = (1, 2, 2)
    stock.load_state_dict(solano.state_dict())
    ours, flat = member("odusami2022").features.densenet.eval(), DenseNet121(2, 3, 1).eval()
    flat.features.load_state_dict(ours.features.state_dict())
    volume, picture = torch.rand(2, 1, 23, 45, 38), torch.rand(2, 3, 70, 70)
    with torch.no_grad():
        torch.testing.assert_close(solano(volume), stock(volume), atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(ours.features(picture), flat.features(picture), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["yee2021", "solano2021"])
def test_the_smallest_input_is_the_smallest(name):
    network = member(name).eval()
    with torch.no_grad():
        assert network(torch.rand(1, 1, *network.smallest_input)).isfinite().all()
        with pytest.raises((RuntimeError, ValueError)):
            network(torch.rand(1, 1, *(size - 1 for size in network.smallest_input)))


def test_odusami_concatenates_both_backbones_for_each_slice():
    network = member("odusami2022").eval()
    assert count(network) == 11_176_512 + 6_953_856 + 1536 * 5 + 5
    images = torch.rand(2, 1, 3, 64, 64)
    with torch.no_grad():
        assert network.features(images).shape == (2, 512 + 1024, 3)
        torch.testing.assert_close(network(images)[1:, :, 2:], network(images[1:, :, 2:]), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("init", "bound"), [("kaiming", (6 / 1536) ** 0.5), ("xavier", (6 / (1536 + 500)) ** 0.5)])
def test_the_head_is_drawn_within_the_papers_bound(init, bound):
    weights = SliceHead(num_classes=500, dropout=0.4, init=init).classifier.weight
    assert weights.abs().max().item() == pytest.approx(bound, rel=1e-3)


def test_imagenet_weights_load_from_a_folder_as_from_the_hub(tmp_path):
    from huggingface_hub import hf_hub_download

    with pytest.raises(AlzooError, match=r"resnet18.*--imagenet DIR"):
        SliceFeatures(imagenet=str(tmp_path))
    for name, revision in REVISIONS.items():
        (tmp_path / name).mkdir()
        source = hf_hub_download(f"timm/{name}", "model.safetensors", revision=revision)
        (tmp_path / name / "model.safetensors").symlink_to(source)
    local = ConcatenatedNet(num_classes=2, dropout=0, init="xavier", imagenet=str(tmp_path)).features
    torch.testing.assert_close(local.state_dict(), SliceFeatures(imagenet=HUB).state_dict())


def test_an_ensemble_pools_logits_over_slices_and_probabilities_over_members():
    ensemble = Ensemble(member=lambda: nn.Conv1d(1, 3, 1), size=2)
    slices = torch.randn(4, 1, 5)
    expected = sum(one(slices).mean(2).softmax(1) for one in ensemble.members) / 2
    torch.testing.assert_close(ensemble(slices), expected)
    torch.testing.assert_close(torch.jit.script(ensemble)(slices), expected)


def test_weights_of_another_number_of_folds_are_refused_even_by_a_lenient_loader():
    one, three = (Ensemble(member=lambda: nn.Linear(2, 2), size=size) for size in (1, 3))
    with pytest.raises(AlzooError, match="hold 1 networks and the config builds 3"):
        three.load_state_dict(one.state_dict(), strict=False)
