import shutil
import struct
import zipfile
from pathlib import Path

import pytest

from alzoo.errors import ScanRefused
from alzoo.imaging.reading import read_scan
from alzoo.imaging.sources import content_digest, find_scans, open_address, walk
from tests.imaging.volume_files import assert_same_image, random_scan, reason, save, zipped

SCAN = random_scan()


def make_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def patch_directory(path, offset, field):
    """Change a field of every entry in a zip's directory."""
    first, *entries = path.read_bytes().split(b"PK\1\2")
    start = offset - 4
    path.write_bytes(
        b"PK\1\2".join([first, *(entry[:start] + field + entry[start + len(field) :] for entry in entries)])
    )


def test_walk_enters_zips_and_skips_hidden_files_and_loops(tmp_path):
    names = ["b/2", "b/1", "b0", "c\\3", "empty/", ".hidden", "b/._1", "__MACOSX/b/1"]
    make_zip(tmp_path / "a.ZIP", {name: name for name in names})
    (tmp_path / ".DS_Store").touch()
    (tmp_path / "folder.zip").mkdir()
    (tmp_path / "folder.zip" / "x").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    expected = ["a.ZIP/b/1", "a.ZIP/b/2", "a.ZIP/b0", "a.ZIP/c/3", "folder.zip/x"]
    assert list(walk(tmp_path)) == [f"{tmp_path}/{name}" for name in expected]
    assert list(walk(tmp_path / "a.ZIP/b")) == [f"{tmp_path}/{name}" for name in expected[:2]]
    with open_address(tmp_path / "a.ZIP/b/2") as stream:
        assert stream.read() == b"b/2"


@pytest.mark.parametrize("name", ["../out.nii", "a/../../out.nii", "/out.nii", "C:/out.nii", "..\\out.nii"])
def test_members_that_would_escape_are_refused(tmp_path, name):
    path = make_zip(tmp_path / "a.zip", {"fine.nii": "", name: ""})
    with pytest.raises(ScanRefused, match="outside"):
        list(walk(path))
    assert "outside" in reason(path / "fine.nii")


@pytest.mark.parametrize(("count", "size"), [(1, 2**31), (100, 2**27)])
def test_absurd_sizes_are_refused_from_the_directory(tmp_path, count, size):
    path = make_zip(tmp_path / "a.zip", {f"{number}.nii": "x" for number in range(count)})
    patch_directory(path, 24, struct.pack("<I", size))
    assert [reason(address).count("would unpack to") for address in find_scans(path)] == [1]


def test_a_locked_zip_says_so(tmp_path):
    path = make_zip(tmp_path / "a.zip", {"IM1": "x", "IM2": "x"})
    patch_directory(path, 8, b"\1")
    assert ["password" in reason(address) for address in find_scans(path)] == [True]


def test_bad_inputs_are_listed_so_that_the_rest_of_a_batch_goes_on(tmp_path):
    good = [save(random_scan(seed), tmp_path / f"tête {seed}", "scan.nii.gz") for seed in (0, 1)]
    (tmp_path / "cut.nii.gz").write_bytes(good[0].read_bytes()[:2000])
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    (tmp_path / "notes.txt").write_text("not a scan")
    make_zip(tmp_path / "outer.zip", {"inner.zip": "PK"})
    cut, cut_zip, inner, *scans = find_scans(tmp_path)
    assert "truncated" in reason(cut)
    assert "not a whole zip" in reason(cut_zip)
    assert "zip inside a zip" in reason(inner)
    for seed, address in zip((0, 1), scans, strict=True):
        assert_same_image(read_scan(address), random_scan(seed))
    assert "5 scans where one is expected" in reason(tmp_path)


@pytest.mark.parametrize(
    ("name", "words"), [("lost", "no such file"), ("folder", "no scans"), ("a.txt", "known format")]
)
def test_an_input_without_scans_is_listed_and_refused(tmp_path, name, words):
    (tmp_path / "folder").mkdir()
    (tmp_path / "a.txt").write_text("text")
    assert find_scans(tmp_path / name) == [str(tmp_path / name)]
    assert words in reason(tmp_path / name)


def test_a_zip_is_listed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    for seed in range(3):
        save(random_scan(seed), tmp_path / "study" / str(seed), "dicom")
    path = zipped(tmp_path / "study")
    addresses = find_scans(path)
    with monkeypatch.context() as patch:
        patch.delattr(zipfile, "ZipFile")
        for seed, address in enumerate(addresses):
            assert_same_image(read_scan(address), random_scan(seed))
    shutil.rmtree(tmp_path / "study" / "0")
    assert find_scans(zipped(tmp_path / "study")) == addresses[1:]


@pytest.mark.parametrize("name", ["scan.nii.gz", "spm.hdr", "scan.nhdr", "dicom"])
def test_the_digest_follows_every_file_of_a_scan_and_not_its_place(tmp_path, name):
    path = save(SCAN, tmp_path / "a #1", name)
    files = [Path(file) for file in walk(path.parent)]
    digest = content_digest(path)
    (files[0].parent / "README").write_text("a stray file")
    assert content_digest(zipped(path.parent) / name) == digest
    for file in files[:3]:
        content = file.read_bytes()
        file.write_bytes(content + b"\n")
        assert content_digest(path) != digest
        file.write_bytes(content)


def test_the_digest_ignores_file_names(tmp_path):
    path = save(SCAN, tmp_path, "dicom")
    digest = content_digest(path)
    for number, file in enumerate(sorted(path.iterdir(), reverse=True)):
        file.rename(path / f"{number}.dcm")
    assert content_digest(path) == digest
