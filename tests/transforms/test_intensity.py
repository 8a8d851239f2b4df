import numpy as np
import pytest

from alzoo.imaging.intensity import limit_contrast, normalise, remove_bias_field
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


def stripped_template():
    return load_head().voxels * load_brain_mask().voxels


def test_a_bias_field_is_removed_and_the_tissues_keep_their_contrast():
    brain = stripped_template()
    inside, field = brain > 0, 1 + 0.25 * np.sin(np.linspace(-2.5, 2.5, brain.shape[1], dtype="f"))[:, None]
    plain, shaded = (remove_bias_field(voxels, sigma_voxels=7)[inside] for voxels in (brain, 40 * brain * field))
    assert np.log(shaded / plain).std() < np.log(np.broadcast_to(field, brain.shape)[inside]).std() / 4
    assert np.corrcoef(plain, brain[inside])[0, 1] > 0.95


def test_only_a_contrast_over_the_limit_is_changed():
    brain = stripped_template()
    assert limit_contrast(brain, 3.0) is brain
    grey, white = np.percentile(limit_contrast(brain**2, 1.2)[brain > 0], [30, 90])
    assert white / grey == pytest.approx(1.2, abs=0.03)
