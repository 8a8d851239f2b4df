import numpy as np
import pytest

from alzoo.imaging.intensity import normalise
from alzoo.imaging.template import load_brain_mask, load_head


def shaded(voxels):
    x, y, z = np.ogrid[tuple(slice(-1, 1, size * 1j) for size in voxels.shape)]
    return voxels * np.exp(0.3 * x - 0.2 * y * z + 0.2 * z**2)


def with_bright_voxel(voxels):
    voxels = voxels.copy()
    voxels[30, 30, 30] = 1e6
    return voxels


@pytest.mark.parametrize("change", [shaded, with_bright_voxel, lambda voxels: 7 * voxels**1.5])
def test_the_scanner_does_not_show_in_the_result(change):
    voxels, brain = load_head().voxels[::2, ::2, ::2], load_brain_mask().voxels[::2, ::2, ::2] > 0
    before, after = (normalise(volume.astype(np.float32), brain) for volume in (voxels, change(voxels)))
    assert before[brain].std() > 0.1 and before.max() <= 1
    assert np.abs(before - after)[brain].mean() < 0.002
