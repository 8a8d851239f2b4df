"""The same head gives the same input, in every bundle."""

from functools import cache

import numpy as np
import pytest
import torch
from monai.data import MetaTensor

from alzoo.imaging.background import darken_air, remove_offset
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.transforms.tensors import AFFINE, SCAN_DIGEST
from tests.imaging import heads
from tests.imaging.volume_files import random_scan, save
from tests.transforms.test_preprocessing import INPUTS, preprocessing, reoriented

pipeline = cache(preprocessing)


def network_input(name, scan, **settings):
    return pipeline(name, **settings)({"image": scan})["image"]


def correlation(first, second):
    return np.corrcoef(first.numpy().ravel(), second.numpy().ravel())[0, 1]


@pytest.fixture(scope="module")
def head(cohort_dir):
    """Cropped, so that part of each input lies outside the field of view."""
    scan = read_scan(min(cohort_dir.rglob("*.nii.gz")))
    return Scan(scan.voxels[3:-3, 3:-3, 3:-3], scan.affine)


@pytest.mark.parametrize("settings", [{}, {"normalise": True}, {"prepared": True}], ids=str)
@pytest.mark.parametrize("name", INPUTS)
def test_an_affine_change_of_intensities_never_changes_the_input(name, settings, head):
    rng, expected = np.random.default_rng(len(name)), network_input(name, head, **settings)
    for offset in (rng.uniform(-1, 0), rng.uniform(0, 1), 1e-3):
        voxels = 10 ** rng.uniform(-4, 4) * (head.voxels / head.voxels.max() + offset)
        found = network_input(name, heads.with_voxels(head, voxels), **settings)
        assert (found - expected).abs().max() < (5e-3 if "normalise" in settings else 2e-4)
        assert found.meta[SCAN_DIGEST] == expected.meta[SCAN_DIGEST]


def test_a_volume_that_deploy_passes_loses_its_offset_too(head):
    volume = MetaTensor(torch.from_numpy(head.voxels.astype(np.int16) - 1024), affine=torch.tensor(head.affine))
    found = preprocessing("yee2021")({"image": volume}, start=1)["image"]
    assert (found - network_input("yee2021", head)).abs().max() < 2e-4


@pytest.mark.parametrize("name", INPUTS)
def test_padding_neck_and_bright_air_hardly_change_the_input(name, head):
    expected = network_input(name, head)
    assert correlation(network_input(name, heads.padded(head)), expected) > 0.998
    assert correlation(network_input(name, heads.without_neck(head, expected.meta[AFFINE])), expected) > 0.99
    assert correlation(network_input(name, heads.padded(heads.bright_noisy_air(head))), expected) > 0.98
    grey_padding = heads.padded(heads.with_voxels(head, head.voxels - head.voxels.max() / 2 - 0.25))
    assert correlation(network_input(name, grey_padding), expected) > 0.998


@pytest.mark.parametrize("change", [*heads.HARMLESS, heads.stripped])
def test_an_ordinary_scan_is_not_touched(change):
    scan = change(heads.template_head(), heads.MNI)
    scan.voxels[0] = 0
    assert remove_offset(darken_air(scan)) is scan


def test_stray_voxels_below_the_air_are_not_taken_for_an_offset(head):
    voxels = head.voxels * (head.voxels > 0.05 * head.voxels.max())
    voxels[40, 40, 40] = -0.3 * voxels.max()
    for offset in (0, 500):
        np.testing.assert_allclose(remove_offset(heads.with_voxels(head, voxels + offset)).voxels, voxels, atol=1e-3)


def test_the_digest_follows_the_acquisition_and_not_its_file(tmp_path):
    scan = random_scan(shape=(45, 18, 20))
    copies = [read_scan(save(scan, tmp_path, name)) for name in ("scan.nii.gz", "scan.mgz", "dicom")]
    assert {copy.digest for copy in (*copies, reoriented(scan, "SLP"))} == {scan.digest}
    assert random_scan(1, shape=(45, 18, 20)).digest != scan.digest


def test_one_thread_and_two_reslice_alike(head, monkeypatch):
    grid, results = Grid((60, 100, 90), head.affine @ np.diag([1.3, 0.9, 0.9, 1])), []
    for threads in (1, 2):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        results.append(reslice(head, grid))
    np.testing.assert_array_equal(*results)
