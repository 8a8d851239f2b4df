import functools

import numpy as np
import pytest
import torch
from monai.data import MetaTensor
from monai.networks.nets import ViT
from monai.transforms import Compose, CropForegroundd, EnsureChannelFirstd, LoadImaged, Resized, ScaleIntensityd
from nibabel.affines import from_matvec
from scipy.spatial.transform import Rotation
from torch import nn

from alzoo.explain import LogOdds, healthy_reference, integrated_gradients
from alzoo.explain.attribution import density_in_mni, resample_density, voxel_volume
from alzoo.explain.maps import published_maps
from alzoo.explain.reference import BLURRED, TEMPLATE, Reference
from alzoo.imaging.reslice import Interpolator
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import load_brain_mask, load_head
from alzoo.networks import DilatedNet, Ensemble
from alzoo.scoring import Predictor
from alzoo.transforms import CheckHeadd, LoadImageScand, ResliceToMNId, TakeSlicesd
from tests.explain.atrophy import attribute, enrichment, values_in, with_random_weights

SHAPE = (15, 17, 19)


class Slices(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(4 * 15 * 17, 2))

    def forward(self, image):
        return 100 * self.layers(image[0].transpose(0, 1)).T[None]


def perceptron(n_classes=3):
    network = nn.Sequential(nn.Flatten(), nn.Linear(np.prod(SHAPE), 8), nn.Tanh(), nn.Linear(8, n_classes))
    network[-1].weight.data *= 10
    return network


DILATED = functools.partial(DilatedNet, num_classes=2, filters=[4, 6], strides=[2, 1], dilations=[1, 1], head_gain=300)


def pair():
    image, reference = torch.rand(2, 1, *SHAPE)
    return MetaTensor(image, affine=torch.diag(torch.tensor([2.0, 2, 3, 1]))), Reference(reference[0].numpy(), "noise")


def log_odds_of(network, voxels, members=None):
    """Of class 1, worked out apart from the code under test."""
    with torch.no_grad():
        logits = network.logits(torch.as_tensor(np.asarray(voxels)).reshape(1, 1, *voxels.shape[-3:]), members)
    logits = logits.mean((0, 1, 3)).numpy()
    return float(logits[1] - np.delete(logits, 1).mean())


def integral(scan):
    return scan.voxels.sum(dtype=float) * voxel_volume(scan.affine)


@pytest.mark.parametrize("members", [None, [0, 2]])
@pytest.mark.parametrize("member", [DILATED, Slices, perceptron])
def test_the_map_adds_up_to_the_difference_in_log_odds(member, members):
    torch.manual_seed(1)
    network, (image, reference) = Ensemble(member=member, size=3), pair()
    found = integrated_gradients(LogOdds(network, image, 1, members), reference)
    difference = log_odds_of(network, image, members) - log_odds_of(network, reference.voxels, members)
    assert abs(difference) > 0.2
    assert found.difference == pytest.approx(difference, rel=1e-3)
    assert integral(found.density) == pytest.approx(difference, rel=0.05)
    assert found.is_complete and all(parameter.grad is None for parameter in network.parameters())


def test_evidence_lies_where_the_image_differs_and_its_sign_follows_the_class():
    network = Ensemble(member=lambda: nn.Sequential(nn.Flatten(), nn.Linear(np.prod(SHAPE), 2)))
    network.members[0][1].weight.data = torch.tensor([[0.0], [1.0]]).expand(2, np.prod(SHAPE))
    image, _ = pair()
    reference = Reference(image[0].numpy().copy(), "the image with two voxels changed")
    reference.voxels[4, 5, 6] -= 2
    reference.voxels[10, 12, 14] += 1
    log_odds = [LogOdds(network, image, target) for target in (0, 1)]
    against, found = (integrated_gradients(each, reference) for each in log_odds)
    voxels = found.density.voxels
    assert voxels.argmax() == np.ravel_multi_index((4, 5, 6), SHAPE)
    assert voxels.argmin() == np.ravel_multi_index((10, 12, 14), SHAPE)
    assert (found.total, found.passes) == (pytest.approx(1, rel=1e-4), 3)
    np.testing.assert_allclose(against.density.voxels, -voxels)
    assert published_maps(log_odds[0]) is None


def test_a_transformer_that_returns_a_tuple_is_explained_with_its_calibration():
    torch.manual_seed(0)
    vit = ViT(1, (16, 16, 16), 8, 16, 16, 1, 2, proj_type="perceptron", classification=True, post_activation="none")
    network = Ensemble(member=vit, calibration=[[20.0, 0.0, 1.0]])
    image, reference = MetaTensor(torch.rand(1, 16, 16, 16)), Reference(torch.rand(16, 16, 16).numpy(), "noise")
    difference = log_odds_of(network, image) - log_odds_of(network, reference.voxels)
    assert abs(difference) > 0.2
    log_odds = LogOdds(network, image, 1)
    assert integrated_gradients(log_odds, reference).total == pytest.approx(difference, rel=0.05)
    assert published_maps(log_odds) is None


def test_a_score_with_a_step_in_it_is_reported_as_incomplete():
    class Step(nn.Module):
        def forward(self, image):
            return torch.stack([0 * image.mean(), image.mean().round()])[None]

    image = MetaTensor(torch.ones(1, *SHAPE))
    found = integrated_gradients(LogOdds(Ensemble(member=Step), image, 1), Reference(np.zeros(SHAPE, "f"), "black"))
    assert (found.difference, found.total, found.is_complete) == (1, 0, False)


@pytest.mark.parametrize("seed", range(4))
def test_resampling_keeps_the_sum_of_a_volume_or_of_a_few_thick_slices(seed):
    rng = np.random.default_rng(seed)
    shape, spacing = ((2, 30, 30), (25, 2, 2)) if seed % 2 else ((20, 24, 28), (3, 2, 2.5))
    density = Scan(rng.uniform(1, 2, shape).astype("f"), from_matvec(np.diag(spacing), (-20, -40, -20)))
    turn = Rotation.from_rotvec(rng.normal(0, 0.2, 3)).as_matrix()
    assert integral(density_in_mni(density, from_matvec(turn * rng.uniform(0.8, 1, 3)))) == pytest.approx(
        integral(density), rel=0.01
    )
    # A scan that ends where the slab does.
    size = np.multiply(shape, spacing).astype(int)
    grid = Grid(tuple(size), from_matvec(np.eye(3), density.affine[:3, 3] - np.divide(spacing, 2) + 0.5))
    assert resample_density(density, grid).sum() == pytest.approx(integral(density), rel=0.04)


def test_a_run_that_learnt_atrophy_points_to_it_and_random_weights_do_not(predictor, prediction):
    assert prediction.label == "DAT"
    assert enrichment(attribute(predictor, prediction)[1]) > 2
    for seed in range(3):
        assert enrichment(attribute(predictor, prediction, with_random_weights(predictor.network, seed))[1]) < 2


@pytest.mark.parametrize("name", ["yee2021", "solano2021", "odusami2022"])
def test_each_bundles_map_adds_up_and_covers_the_hippocampus_and_amygdala(trained, scan_file, name):
    predictor = Predictor.load(trained(name))
    for step in predictor.preprocessing.transforms:
        if isinstance(step, TakeSlicesd):
            step.span_mm = 80.0  # the bundle's default: the demo recipe's slab ends above the amygdala
    prediction, network = predictor.predict(scan_file, members=[0]), predictor.network
    reference = healthy_reference(predictor.preprocessing, prediction.scan, prediction.image)
    difference = log_odds_of(network, prediction.image, [0]) - log_odds_of(network, reference.voxels, [0])
    # A barely trained network's difference is so small that any map would pass, so its logits are magnified.
    gain, plain = 2 / difference, network.logits
    network.logits = lambda image, members: gain * plain(image, members)
    found = integrated_gradients(LogOdds(network, prediction.image, 1, [0], gain * prediction.logits), reference)
    assert integral(found.density) == pytest.approx(2, rel=0.05)
    in_mni = density_in_mni(found.density, prediction.image.meta["mni_to_scan_affine"])
    assert (values_in(in_mni, "hippocampus", "amygdala") != 0).mean() > 0.95


def reference_for(scan, *steps):
    preprocessing = Compose([LoadImageScand("image"), *steps, ScaleIntensityd("image")])
    image = preprocessing({"image": scan})["image"]
    return image[0].numpy(), healthy_reference(preprocessing, scan, image)


def test_the_reference_is_healthy_and_has_the_scans_pose_and_brightness(predictor, prediction):
    reference = healthy_reference(predictor.preprocessing, prediction.scan, prediction.image).voxels
    image = prediction.image[0].numpy()
    assert np.corrcoef(reference.ravel(), image.ravel())[0, 1] > 0.85
    assert np.percentile(reference, 95) == pytest.approx(np.percentile(image, 95), rel=0.15)
    lighter = density_in_mni(
        Scan(reference - image, prediction.image.affine.numpy()), prediction.image.meta["mni_to_scan_affine"]
    )
    around_ventricles = Interpolator(lighter).at_points(np.array([[-22.0, -10, 26], [22, -10, 26]]), np.eye(4)[None])
    assert (around_ventricles > 0.1).all()


def test_a_background_below_zero_does_not_change_the_reference(predictor, prediction):
    lowered = predictor.predict(Scan(prediction.scan.voxels - 200, prediction.scan.affine))
    first, second = (healthy_reference(predictor.preprocessing, p.scan, p.image).voxels for p in (prediction, lowered))
    assert np.abs(first - second).mean() < 0.005


def test_the_reference_of_a_stripped_brain_has_no_skull():
    head = load_head()
    brain = Scan(head.voxels * load_brain_mask().voxels, head.affine)
    image, reference = reference_for(brain, CheckHeadd("image", skull=False), ResliceToMNId("image", spacing_mm=4))
    assert reference.voxels[image == 0].mean() < 0.002 and reference.voxels[image > 0].mean() > 0.4


def test_the_template_passes_through_a_preprocessing_of_stock_transforms(scan_file, prediction):
    stock = Compose(
        [LoadImaged("image", ensure_channel_first=True), Resized("image", (30, 30, 30)), ScaleIntensityd("image")]
    )
    image = stock({"image": scan_file})["image"]
    reference = healthy_reference(stock, prediction.scan, image)
    assert reference.description == TEMPLATE and np.corrcoef(reference.voxels.ravel(), image.ravel())[0, 1] > 0.85


def test_a_prepared_slab_is_compared_with_the_same_slab_of_the_template_and_other_images_with_their_blur():
    head = load_head()
    slab = Scan((head.voxels * load_brain_mask().voxels)[:, 64:71], head.affine @ from_matvec(np.eye(3), (0, 64, 0)))
    steps = EnsureChannelFirstd("image", channel_dim="no_channel"), CropForegroundd("image", "image")
    image, reference = reference_for(slab, *steps)
    assert reference.description == TEMPLATE and np.corrcoef(reference.voxels.ravel(), image.ravel())[0, 1] > 0.95
    noise = Scan(np.random.default_rng(0).random(slab.voxels.shape, "f"), slab.affine)
    image, reference = reference_for(noise, *steps)
    assert reference.description == BLURRED and reference.voxels.std() < image.std() / 10
