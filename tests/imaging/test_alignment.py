from concurrent.futures import ThreadPoolExecutor
from itertools import permutations, product

import numpy as np
import pytest
import torch
from nibabel.affines import from_matvec
from nibabel.orientations import apply_orientation, inv_ornt_aff
from threadpoolctl import threadpool_limits

from alzoo.imaging.alignment import align
from alzoo.imaging.checks import check_head
from alzoo.imaging.reading import read_scan
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from alzoo.imaging.template import MNI_GRID, brain_centre_mm, load_brain_mask, load_head
from tests.imaging.heads import MNI, error_mm, moved, random_motion, reference_poses, template_head, with_voxels


@pytest.fixture(scope="module")
def oblique():
    """A smaller head that lies askew in an oblique grid of unequal voxels, with a bright mark on its left."""
    rng = np.random.default_rng(0)
    axes = random_motion(rng, degrees=12)[:3, :3] * (1.2, 1.6, 2.0)
    shape = (151, 140, 101)
    grid = Grid(shape, from_matvec(axes, brain_centre_mm() - axes @ shape / 2))
    marked = load_head().voxels.copy()
    marked[30:34, 70:74, 70:74] = 500
    voxels = reslice(with_voxels(load_head(), marked), grid, np.diag([1.1, 1.1, 1.1, 1]))
    return moved(Scan(voxels, grid.affine), random_motion(rng, degrees=15))


def network_input(scan):
    return reslice(scan, MNI_GRID, check_head(scan).rigid) / 500


def test_the_template_is_a_whole_head_around_its_brain():
    head, mask = load_head(), load_brain_mask()
    assert head.voxels.shape == mask.voxels.shape == MNI_GRID.shape
    assert 1800 < mask.voxels.sum() * 1.5**3 / 1000 < 2000
    assert (head.voxels[mask.voxels == 0] > 100).mean() > 0.1


@pytest.mark.parametrize("seed", range(8))
def test_a_known_pose_and_shape_are_recovered(seed):
    rng = np.random.default_rng(seed)
    pose, sizes = random_motion(rng), rng.uniform(0.78, 1.02, 3)
    affine = pose @ from_matvec(np.diag(sizes), (1 - sizes) * brain_centre_mm())

    found = align(moved(template_head(), affine))

    assert error_mm(found.affine, affine) < 0.5
    assert error_mm(found.rigid, pose) < 0.3
    np.testing.assert_allclose(found.rigid[:3, :3] @ found.rigid[:3, :3].T, np.eye(3), atol=1e-9)
    assert found.correlation > 0.85


def test_all_48_axis_orders_give_the_same_input_and_left_stays_left(oblique):
    expected = network_input(oblique)
    assert np.unravel_index(expected.argmax(), expected.shape)[0] < 40
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        orientation = np.column_stack([order, signs])
        voxels = np.asfortranarray(apply_orientation(oblique.voxels, orientation))
        affine = oblique.affine @ inv_ornt_aff(orientation, oblique.voxels.shape)
        # Rounded as a NIfTI header rounds it.
        found = network_input(Scan(voxels, affine.astype(np.float32).astype(float)))
        assert np.abs(found - expected).max() < 2e-5


def test_threads_and_torch_modes_change_nothing(oblique):
    def under(mode):
        with mode():
            return network_input(oblique)

    threads = torch.get_num_threads()
    modes = [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")]
    try:
        torch.set_num_threads(1)
        with threadpool_limits(1):
            expected = network_input(oblique)
        torch.set_num_threads(2)
        with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
            results = [network_input(oblique), *pool.map(under, modes)]
    finally:
        torch.set_num_threads(threads)
    for result in results:
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize(
    "change",
    [lambda v: v * 1e-6, lambda v: v * 1e6, lambda v: v - 2000, lambda v: v + 2000, lambda v: (v - v.mean()) / v.std()],
    ids=["tiny", "huge", "negative", "lifted", "standardised"],
)
def test_units_do_not_matter(change):
    head = template_head()
    assert error_mm(check_head(with_voxels(head, change(head.voxels))).rigid, align(head).rigid) < 0.01


@pytest.mark.parametrize(("where", "value"), [((48, 58, 50), 1e9), ((2, 2, 97), 1e9), ((48, 58, 50), -1e9)])
def test_one_wild_voxel_does_not_matter(where, value):
    voxels = template_head().voxels.copy()
    voxels[where] = value
    assert error_mm(check_head(with_voxels(template_head(), voxels)).rigid, MNI) < 0.3


def test_real_heads_are_accepted_near_the_reference_pose_also_with_turned_headers(real_data):
    poses, rng = reference_poses(real_data), np.random.default_rng(0)
    names = [name for name in poses if name.startswith("ixi/")][::10]
    names += [name for name in poses if name.startswith(("heads/", "dicom/enhanced"))]
    errors_mm = []
    for name in names:
        scan = read_scan(real_data / name)
        for motion in (MNI, random_motion(rng)):
            errors_mm.append(error_mm(check_head(moved(scan, motion)).rigid, motion @ poses[name]))
    assert len(errors_mm) == 34
    assert max(errors_mm) < 3
    # The median of all the heads is in benchmarks/alignment.py; that of so few is less certain.
    assert np.median(errors_mm) < 1.25
