import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from monai.bundle import ConfigParser
from monai.transforms import Compose, Lambdad, ScaleIntensityd

from alzoo import AlzooError
from alzoo.api.cache import cache as cache_command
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
    written = first.path.stat().st_ino
    assert cache(tmp_path).entry(shutil.copy(scans[0], str(tmp_path / "copy.nii.gz"))) == first
    assert first.path.stat().st_ino == written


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
    assert len(list(tmp_path.glob("*/*.safetensors"))) == 1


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


def stored_long_ago(folder, scans):
    paths = [cache(folder).entry(scan).path for scan in scans]
    for age, path in enumerate(paths):
        os.utime(path, (1000 + age, 1000 + age))
    return paths


def test_the_least_recently_used_entry_makes_room(tmp_path, scans, monkeypatch):
    first, second, third = stored_long_ago(tmp_path, scans[:3])
    cache(tmp_path).entry(scans[0])
    monkeypatch.setenv("ALZOO_CACHE_GB", str(3.5 * first.stat().st_size / 1e9))
    fourth = cache(tmp_path).entry(scans[3]).path
    assert [path.exists() for path in (first, second, third, fourth)] == [True, False, True, True]


def test_a_running_job_keeps_its_entries_whatever_the_limit(tmp_path, scans, monkeypatch):
    unused, used = stored_long_ago(tmp_path, scans[:2])
    monkeypatch.setenv("ALZOO_CACHE_GB", "0")
    job = cache(tmp_path)
    kept = [job.entry(scan).path for scan in scans[1:4]]
    cache(tmp_path, maxv=2.0).entry(scans[0])
    assert "running job" in cache_command(clear=True, cache_dir=tmp_path).summary
    assert used in kept and not unused.exists()
    assert set(tmp_path.glob("*/*.safetensors")) == set(kept)
    del job
    assert "Removed: 3" in cache_command(clear=True, cache_dir=tmp_path).summary


def test_another_process_protects_an_entry_until_it_is_killed(tmp_path, scans):
    [path] = stored_long_ago(tmp_path, scans[:1])
    code = "import sys, pathlib, alzoo.data.eviction as e; p = pathlib.Path(sys.argv[1])"
    code += "; lease = e.Lease(p.parent); lease.use(p); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        cache_command(clear=True, cache_dir=tmp_path)
        survived = path.exists()
        job.kill()
    cache_command(clear=True, cache_dir=tmp_path)
    assert survived and not path.parent.exists()


def test_clearing_removes_only_what_the_cache_wrote(tmp_path, scans):
    [path] = stored_long_ago(tmp_path, scans[:1])
    (tmp_path / "models").mkdir()
    others = [tmp_path / path.name, tmp_path / "models" / path.name, path.with_name("model.safetensors")]
    for other in others:
        shutil.copy(path, other)
    assert "Entries: 1," in cache_command(cache_dir=tmp_path).summary and path.exists()
    assert "Entries: 0," in cache_command(clear=True, cache_dir=tmp_path).summary
    assert not path.exists() and all(other.exists() for other in others)


@pytest.mark.parametrize("limit", ["50GB", "-1", "nan"])
def test_a_limit_that_is_no_size_is_refused(tmp_path, limit, monkeypatch):
    monkeypatch.setenv("ALZOO_CACHE_GB", limit)
    with pytest.raises(AlzooError, match="ALZOO_CACHE_GB"):
        cache(tmp_path)
