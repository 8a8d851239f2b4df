"""Whatever is handed over is read, or has an address that gives the true reason."""

import logging
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom
import pytest

from alzoo.errors import AlzooError, ScanRefused
from alzoo.imaging import survey
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.imaging.sources import find_scans, scan_digest
from alzoo.scoring.inputs import collect_inputs
from tests.imaging.dicom_writer import T2, write_series
from tests.imaging.volume_files import assert_same_image, random_scan, reason, save, zipped

SCAN, OTHER = random_scan(0), random_scan(1)


def edit(paths, **tags):
    for path in paths:
        dataset = pydicom.dcmread(path)
        dataset.update(tags)
        dataset.save_as(path)


def test_damaged_scans_in_a_folder_each_get_one_reason(tmp_path):
    place = tmp_path / "in"
    save(SCAN, place / "good", "t1.nii.gz")
    for path in write_series(SCAN, place / "cut"):
        path.write_bytes(path.read_bytes()[:100])
    names = ["empty/IM1.dcm", "empty/IM2.dcm", "half/t1.img", "minc/t1.mnc", "packed/IM1.dcm.gz", "tar/t1.tar.gz"]
    for name in [*names, "good/t1.json", "good/LOCKFILE"]:
        (place / name).parent.mkdir(exist_ok=True)
        (place / name).write_bytes(b"" if "empty" in name or "LOCK" in name else b"content")
    words = ["truncated", "is empty", None, ".hdr file is missing", "format", "gzipped", "only zips"]
    for root in (place, zipped(place)):
        for address, word in zip(find_scans(root), words, strict=True):
            assert word in reason(address) if word else read_scan(address).digest == SCAN.digest


@pytest.mark.parametrize("name", ["t1.nii (1).gz", "t1.nii-2.gz", "t1.nii.gz.1", "T1_NII.GZ;1", "t1", "a#1.nii.gz"])
def test_an_altered_name_is_still_read(tmp_path, name):
    path = save(SCAN, tmp_path, "scan.nii.gz").rename(tmp_path / name)
    assert find_scans(tmp_path) == [str(path)]
    assert_same_image(read_scan(path), SCAN)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_name_that_is_not_utf8_has_an_address_that_is(tmp_path):
    folder = tmp_path / os.fsdecode(b"t\xeate")
    save(SCAN, folder, "scan.nii.gz")
    write_series(SCAN, folder / "dicom")
    shutil.make_archive(folder, "zip", folder)
    addresses = collect_inputs(tmp_path)["image"].tolist()
    assert [address.encode().count(b"t%EAte") for address in addresses] == [1] * 4
    assert {scan_digest(address) for address in addresses} == {SCAN.digest}


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"ContrastBolusAgent": "GADOVIST"}, "taken with a contrast agent)"),
        ({"description": "T1 3D +C"}, "taken with a contrast agent)"),
        ({"ImageType": ["DERIVED", "PRIMARY", "T1 MAP"]}, "a T1 map"),
    ],
)
def test_lookalikes_of_a_t1_are_refused_by_name_beside_it(tmp_path, tags, words):
    write_series(SCAN, tmp_path, number=2, description="MPRAGE pre contrast", ContrastBolusAgent="NONE")
    write_series(OTHER, tmp_path, number=3, **tags)
    plain, lookalike = find_scans(tmp_path)
    assert scan_digest(plain) == scan_digest(tmp_path) == SCAN.digest
    assert words in reason(lookalike)


def test_a_reformat_is_passed_over_only_beside_its_original(tmp_path, caplog):
    write_series(OTHER, tmp_path / "b", number=3, description="AX", ImageType=["DERIVED", "PRIMARY", "MPR"])
    assert scan_digest(tmp_path) == OTHER.digest
    write_series(SCAN, tmp_path / "a")
    write_series(OTHER, tmp_path / "c", number=4, description="TSE", **T2)
    with caplog.at_level(logging.INFO):
        (address,) = collect_inputs(tmp_path)["image"]
    assert scan_digest(address) == SCAN.digest
    assert "2 series" in caplog.text and "3_AX; 4_TSE (T2-weighted" in caplog.text


@pytest.mark.parametrize(
    "tags",
    [
        {"SeriesDescription": "MPRAGE edited", "ProtocolName": "other"},
        {"EchoTime": 3.2, "AcquisitionNumber": 2},
        {"ImageType": ["DERIVED", "SECONDARY"]},
        {"SeriesNumber": 102},
    ],
)
def test_tags_that_vary_do_not_cut_a_series_in_two(tmp_path, tags):
    edit(write_series(SCAN, tmp_path)[-5:], **tags)
    assert find_scans(tmp_path) == [str(tmp_path)]
    assert_same_image(read_scan(f"{tmp_path}#2_MPRAGE"), SCAN)


def test_series_that_an_anonymiser_gave_one_uid_stay_apart(tmp_path):
    for number, scan in enumerate((SCAN, Scan(OTHER.voxels, SCAN.affine + np.eye(4, k=3)))):
        write_series(scan, tmp_path, number=number, SeriesInstanceUID="2.25.5")
    assert [scan_digest(address) for address in find_scans(tmp_path)] == [SCAN.digest, OTHER.digest]


def test_an_overlay_plane_is_no_second_volume(tmp_path):
    for path in write_series(SCAN, tmp_path):
        dataset = pydicom.dcmread(path)
        sizes = [(0x10, "US", dataset.Rows), (0x11, "US", dataset.Columns), (0x100, "US", 1), (0x102, "US", 0)]
        for element, vr, value in [*sizes, (0x50, "SS", [1, 1]), (0x3000, "OW", b"\xff" * 64)]:
            dataset.add_new((0x6000, element), vr, value)
        dataset.save_as(path)
    assert_same_image(read_scan(tmp_path), SCAN)


def test_a_flat_folder_is_surveyed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    paths, *_ = (write_series(SCAN, tmp_path, number=number) for number in range(3))
    lost = paths[5].read_bytes()
    paths[5].unlink()
    os.utime(tmp_path, (1e9, 1e9))
    first, *others = find_scans(tmp_path)
    assert "missing" in reason(first)
    with monkeypatch.context() as patch:
        patch.delattr(survey, "walk")
        assert {scan_digest(address) for address in others} == {SCAN.digest}
    paths[5].write_bytes(lost)
    assert scan_digest(first) == SCAN.digest


@pytest.mark.parametrize("limit_bytes", [100, 5000], ids=["while copying", "while converting"])
def test_a_full_disk_is_not_blamed_on_the_scan(tmp_path, limit_bytes):
    resource = pytest.importorskip("resource")
    write_series(SCAN, tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limits[1]))
    try:
        with pytest.raises(AlzooError, match="disk is full") as error:
            read_scan(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not isinstance(error.value, ScanRefused)


def test_headers_say_whose_series_it_is_unless_they_name_nobody(tmp_path):
    write_series(SCAN, tmp_path / "a", description="MPRAGE Ada")
    write_series(SCAN, tmp_path / "b", PatientID="ANONYMOUS", StudyDate=None)
    headers = [series.typical for series in survey.survey(str(tmp_path)).series]
    described = [(header.patient_id, header.date, header.description) for header in headers]
    assert described == [("X0042", "2020-01-02", "MPRAGE"), ("", "", "MPRAGE")]


def test_a_scan_that_the_folders_table_lists_by_another_address_gets_one_row(tmp_path):
    write_series(SCAN, tmp_path / "study" / "SE2")
    write_series(OTHER, tmp_path, number=7)
    (tmp_path / "cohort.tsv").write_text("image\tparticipant_id\nstudy\tA\n")
    assert [Path(image).name for image in collect_inputs(tmp_path)["image"]] == ["study", f"{tmp_path.name}#7_MPRAGE"]


def test_a_data_frame_is_read_like_a_table_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"image": [Path("a.nii"), "b#5"], "participant_id": [7, None]}, index=[3, 3])
    rows = collect_inputs(frame)
    assert rows["image"].tolist() == [str(tmp_path / "a.nii"), str(tmp_path / "b#5")]
    assert rows["participant_id"].tolist() == ["7", ""]
    with pytest.raises(AlzooError, match="no column 'image'"):
        collect_inputs(frame.drop(columns="image"))
