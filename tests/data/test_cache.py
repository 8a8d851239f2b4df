import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from monai.transforms import Compose, ScaleIntensityd

from alzoo.data.cache import InputCache
from alzoo.transforms import LoadImageScand, ResliceUnalignedd


def cache(folder, *, spacing_mm=8, maxv=1.0, trunk=None):
    steps = [
        LoadImageScand("image"),
        ResliceUnalignedd("image", spacing_mm=spacing_mm),
        ScaleIntensityd("image", 0, maxv),
    ]
    return InputCache(preprocessing=Compose(steps), trunk=trunk, folder=folder)


@pytest.fixture
def scans(cohort_dir):
    return [str(path) for path in sorted(cohort_dir.rglob("*.nii.gz"))]


def test_a_renamed_copy_is_served_from_disk_in_a_later_run(tmp_path, scans):
    first = cache(tmp_path).entry(scans[0])
    written = first.path.stat().st_mtime_ns
    assert cache(tmp_path).entry(shutil.copy(scans[0], str(tmp_path / "copy.nii.gz"))) == first
    assert first.path.stat().st_mtime_ns == written


def test_a_changed_file_transform_or_trunk_is_noticed(tmp_path, scans):
    path = shutil.copy(scans[0], str(tmp_path / "scan.nii.gz"))
    before = cache(tmp_path).load(path)
    assert cache(tmp_path, maxv=2.0).load(path).max() == 2
    assert cache(tmp_path, spacing_mm=6).load(path).shape != before.shape
    one, other = (cache(tmp_path, trunk=torch.nn.Conv3d(1, 1, 1)).load(path) for _ in range(2))
    assert not torch.equal(one, other)
    shutil.copy(scans[1], path)
    assert torch.equal(cache(tmp_path).load(path), cache(tmp_path / "fresh").load(scans[1]))
    assert not torch.equal(cache(tmp_path).load(path), before)


def test_a_half_written_entry_is_made_again(tmp_path, scans):
    expected = cache(tmp_path).load(scans[0]).clone()
    path = cache(tmp_path).entry(scans[0]).path
    path.write_bytes(path.read_bytes()[:-100])
    assert torch.equal(cache(tmp_path).load(scans[0]), expected)


def test_writers_that_race_for_one_entry_all_get_it_whole(tmp_path, scans):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cache(tmp_path).load(scans[0], 5), range(8)))
    assert all(torch.equal(result, cache(tmp_path).load(scans[0])[:, 5:6]) for result in results)
    assert len(list(tmp_path.glob("*/*"))) == 1
