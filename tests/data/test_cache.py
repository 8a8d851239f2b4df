import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from monai.bundle import ConfigParser
from monai.transforms import Compose, Lambdad, ScaleIntensityd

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
    before = cache(tmp_path).entry(path).load()
    assert cache(tmp_path, maxv=2.0).entry(path).load().max() == 2
    assert cache(tmp_path, spacing_mm=6).entry(path).load().shape != before.shape
    one, other = (cache(tmp_path, trunk=torch.nn.Conv3d(1, 1, 1)).entry(path).load() for _ in range(2))
    assert not torch.equal(one, other)
    shutil.copy(scans[1], path)
    assert torch.equal(cache(tmp_path).entry(path).load(), cache(tmp_path / "fresh").entry(scans[1]).load())
    assert not torch.equal(cache(tmp_path).entry(path).load(), before)


def test_a_half_written_entry_is_made_again(tmp_path, scans):
    expected = cache(tmp_path).entry(scans[0]).load().clone()
    path = cache(tmp_path).entry(scans[0]).path
    path.write_bytes(path.read_bytes()[:-100])
    assert torch.equal(cache(tmp_path).entry(scans[0]).load(), expected)


def test_writers_that_race_for_one_entry_all_get_it_whole(tmp_path, scans):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cache(tmp_path).entry(scans[0]).load(5), range(8)))
    assert all(torch.equal(result, cache(tmp_path).entry(scans[0]).load()[:, 5:6]) for result in results)
    assert len(list(tmp_path.glob("*/*"))) == 1


def scaled_by(factor):
    return lambda image: image * factor


def test_functions_that_differ_in_any_way_have_their_own_entries(tmp_path):
    def in_config(factor):
        return ConfigParser({"factor": factor, "f": "$lambda x: x * @factor"}).get_parsed_content("f")

    functions = [
        lambda x: x.sqrt(),
        lambda x: x.log(),
        torch.sqrt,
        torch.log,
        np.sqrt,
        np.log,
        scaled_by(2),
        scaled_by(3),
    ]
    functions += [partial(torch.mul, other=2), partial(torch.mul, other=3), in_config(2), in_config(3)]
    folders = [
        InputCache(preprocessing=Lambdad("image", f), folder=tmp_path).folder for f in [*functions, scaled_by(2)]
    ]
    assert len(set(folders)) == len(functions)
