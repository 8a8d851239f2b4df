import numpy as np
import pytest
from nibabel.affines import apply_affine, from_matvec

from alzoo.imaging.lowpass import coarsen
from alzoo.imaging.reslice import reslice
from alzoo.imaging.scan import Grid, Scan
from tests.imaging.heads import random_motion


def centred(shape, axes):
    return Grid(shape, from_matvec(axes, -axes @ (np.array(shape) - 1) / 2))


def positions_mm(grid):
    return apply_affine(grid.affine, np.moveaxis(np.indices(grid.shape), 0, -1))


def stripes(spacing_mm, period_mm, axis):
    grid = centred((round(48 / spacing_mm) + 1,) * 3, spacing_mm * np.eye(3))
    return Scan((1 + np.cos(2 * np.pi * positions_mm(grid)[..., axis] / period_mm)).astype(np.float32), grid.affine)


@pytest.mark.parametrize("seed", range(12))
def test_a_ramp_is_read_at_the_right_place_under_oblique_and_sheared_affines(seed):
    rng = np.random.default_rng(seed)
    spacing_mm = rng.choice([0.4, 0.5, 0.9, 1.2, 2.0], 3)
    axes = random_motion(rng, degrees=50)[:3, :3] @ (np.eye(3) + rng.uniform(-0.1, 0.1, (3, 3))) * spacing_mm
    source = centred(tuple((50 / spacing_mm).astype(int)), axes)
    slope = np.array([0.3, -0.5, 0.8])
    scan = Scan((positions_mm(source) @ slope).astype(np.float32), source.affine)
    grid, transform = centred((9, 7, 5), np.diag([1.5, 2, 3])), random_motion(rng, distance_mm=3)

    result = reslice(scan, grid, transform)

    assert result.dtype == np.float32
    np.testing.assert_allclose(result, apply_affine(transform, positions_mm(grid)) @ slope, atol=1e-3)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(("spacing_mm", "period_mm"), [(1.0, 2.0), (0.5, 1.0), (0.5, 1.5)])
def test_stripes_too_fine_for_the_grid_vanish_and_coarse_ones_stay(spacing_mm, period_mm, axis):
    grid = centred((21, 21, 21), 1.5 * np.eye(3))
    assert np.abs(reslice(stripes(spacing_mm, period_mm, axis), grid) - 1).max() < 0.12
    assert np.ptp(reslice(stripes(spacing_mm, 9.0, axis), grid)) > 1.8


def test_the_resolution_follows_the_finest_axis_of_the_grid_unless_given():
    scan, slices = stripes(1.0, 2.0, axis=2), centred((21, 21, 3), np.diag([1.0, 1.0, 5.0]))
    assert np.ptp(reslice(scan, slices)) == pytest.approx(2, abs=1e-3)
    assert np.ptp(reslice(scan, slices, resolution_mm=5)) < 0.05


def test_a_scan_on_its_own_grid_is_unchanged():
    rng = np.random.default_rng(0)
    scan = Scan(rng.normal(size=(9, 10, 11)).astype(np.float32), random_motion(rng))
    np.testing.assert_allclose(reslice(scan, scan.grid), scan.voxels, atol=1e-4)


@pytest.mark.parametrize("spacing_mm", [0.5, 1.0, 2.0])
def test_outside_the_scan_is_zero_and_inside_keeps_its_level(spacing_mm):
    source = centred((int(20 / spacing_mm),) * 3, spacing_mm * np.eye(3))
    scan, grid = Scan(np.full(source.shape, 7, np.float32), source.affine), centred((25, 25, 25), 1.5 * np.eye(3))
    result, distance_mm = reslice(scan, grid), np.abs(positions_mm(grid)).max(axis=-1)
    np.testing.assert_allclose(result[distance_mm <= 9], 7, rtol=1e-5)
    assert not result[distance_mm > 11].any()
    assert not reslice(scan, grid, from_matvec(np.eye(3), (500, 0, 0))).any()


def test_a_sharp_edge_makes_no_negative_values():
    voxels = np.zeros((30, 30, 30), np.float32)
    voxels[10:20, 10:20, 10:20] = 100
    assert reslice(Scan(voxels, np.eye(4)), Grid((20, 20, 20), np.diag([1.5, 1.5, 1.5, 1]))).min() == 0


@pytest.mark.filterwarnings("error")
def test_read_only_reversed_and_transposed_arrays_are_read_alike():
    voxels = np.random.default_rng(0).random((20, 21, 22), dtype=np.float32)
    odd = np.asfortranarray(voxels[::-1])[::-1]
    odd.flags.writeable = False
    for spacing_mm in (0.8, 1.5):
        grid = Grid((12, 12, 12), np.diag([spacing_mm] * 3 + [1]))
        expected = reslice(Scan(voxels, np.eye(4)), grid)
        np.testing.assert_allclose(reslice(Scan(odd, np.eye(4)), grid), expected, atol=1e-5)


def test_coarsening_keeps_positions_and_leaves_thick_slices_alone():
    grid = centred((60, 50, 8), np.diag([1.0, -1.2, 5.0]))
    coarse = coarsen(Scan(positions_mm(grid).sum(axis=-1).astype(np.float32), grid.affine), 4)
    np.testing.assert_allclose(coarse.spacing_mm, (4, 4, 5))
    np.testing.assert_allclose(coarse.voxels[1:-1, 1:-1], positions_mm(coarse.grid).sum(axis=-1)[1:-1, 1:-1], atol=0.05)
