import shutil
import tempfile
import zipfile

import dcm2niix
import numpy as np
import pydicom
import pytest
from pydicom.filebase import DicomFile
from pydicom.fileset import FileSet
from pydicom.filewriter import write_dataset
from pydicom.uid import RLELossless

from alzoo.imaging.reading import read_scan
from alzoo.imaging.sources import content_digest, find_scans
from tests.imaging.dicom_writer import T2, write_series
from tests.imaging.volume_files import assert_same_image, random_scan, reason, zipped

SCAN, OTHER = random_scan(0), random_scan(1)
THIN = random_scan(2, (17, 18, 3))


@pytest.fixture(autouse=True)
def no_copy_is_left(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.glob("alzoo-*"))


@pytest.mark.parametrize("flat", [True, False])
def test_each_t1_series_of_a_study_is_named_and_read_alone(tmp_path, flat):
    study = tmp_path / "study"
    series = [
        (THIN, "head", {}),
        (SCAN, "MPRAGE Ada Invented X0042", {}),
        (OTHER, "protocol 7/b", {}),
        (OTHER, "T1 by name only", T2),
        (OTHER, "AAHead_Scout", {}),
    ]
    for number, (scan, description, tags) in enumerate(series, 1):
        write_series(scan, study if flat else study / f"SE{number}", number=number, description=description, **tags)
    (study / "README.txt").write_text("a stray file")
    for place in (study, zipped(study)):
        first, second = find_scans(place)
        assert [address.split("#")[1] for address in (first, second)] == ["2_MPRAGE", "3_protocol_7_b"]
        assert_same_image(read_scan(first), SCAN)
        assert_same_image(read_scan(second), OTHER)
        assert content_digest(first) != content_digest(second) == content_digest(f"{place}#3")
        assert find_scans(first) == [first]
        assert "2 T1 series" in reason(place)
        assert "no series '9'" in reason(f"{place}#9")


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        (T2, "T2-weighted, echo time 100 ms"),
        (T2 | {"InversionTime": 2500}, "FLAIR"),
        (T2 | {"EchoTime": 10}, "proton density"),
        ({"ScanningSequence": "EP"}, "fMRI"),
        ({"Modality": "CT"}, "CT, not MRI"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "P"]}, "phase"),
        ({"EchoTime": None, "SeriesDescription": "Ax FLAIR"}, "by its name"),
    ],
)
def test_a_study_without_t1_is_refused_with_what_was_seen(tmp_path, tags, words):
    write_series(THIN, tmp_path / "a", number=1, description="localizer")
    write_series(SCAN, tmp_path / "b", **tags)
    (address,) = find_scans(tmp_path)
    assert words in reason(address)
    assert "1_localizer (a localiser)" in reason(address)


def test_a_study_without_t1_never_borrows_that_of_another(tmp_path):
    write_series(SCAN, tmp_path, number=2)
    write_series(OTHER, tmp_path, number=3, description="TSE", StudyInstanceUID="2.25.9", **T2)
    t1, t2 = find_scans(tmp_path)
    assert_same_image(read_scan(t1), SCAN)
    assert "T2-weighted" in reason(t2)


def test_namesakes_and_echoes_are_not_fused(tmp_path):
    for echo_ms, scan in ((2, SCAN), (4, OTHER)):
        for path in write_series(scan, tmp_path, EchoTime=echo_ms, SeriesInstanceUID="2.25.5"):
            path.rename(f"{path}e{echo_ms}")
    for address, scan in zip(find_scans(tmp_path), (SCAN, OTHER), strict=True):
        assert_same_image(read_scan(address), scan)


def test_a_series_spread_over_folders_is_joined_and_its_copy_is_not(tmp_path):
    for count, path in enumerate(write_series(SCAN, tmp_path / "a")):
        (path.parent / str(count % 2)).mkdir(exist_ok=True)
        path.rename(path.parent / str(count % 2) / path.name)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    addresses = find_scans(tmp_path)
    assert addresses == [f"{tmp_path}/{name}#2_MPRAGE" for name in "ab"]
    assert_same_image(read_scan(addresses[1]), SCAN)


def test_a_disc_with_a_dicomdir(tmp_path):
    disc = FileSet()
    for path in write_series(SCAN, tmp_path / "loose", StudyID="1"):
        disc.add(path)
    disc.write(tmp_path / "disc")
    (address,) = find_scans(tmp_path / "disc")
    assert_same_image(read_scan(address), SCAN)
    assert "give the folder" in reason(tmp_path / "disc" / "DICOMDIR").lower()


def test_compressed_files_a_duplicate_and_an_embedded_reference_picture(tmp_path):
    paths = write_series(SCAN, tmp_path, compression=RLELossless)
    shutil.copy(paths[3], tmp_path / "copy")
    picture = pydicom.dcmread(paths[0])
    picture.ImageOrientationPatient, picture.InstanceNumber = [0, 1, 0, 0, 0, -1], 99
    picture.save_as(tmp_path / "picture")
    assert_same_image(read_scan(tmp_path), SCAN)


def test_old_files_without_a_preamble(tmp_path):
    for path in write_series(SCAN, tmp_path):
        dataset = pydicom.Dataset({element.tag: element for element in pydicom.dcmread(path)})
        with DicomFile(path, "wb") as file:
            file.is_little_endian = file.is_implicit_VR = True
            write_dataset(file, dataset)
    assert_same_image(read_scan(tmp_path), SCAN)


@pytest.mark.parametrize("lost", [[1], [7, 8, 15], range(1, 40, 2)])
def test_missing_slices_are_refused(tmp_path, lost):
    paths = write_series(random_scan(shape=(17, 18, 41)), tmp_path)
    for index in lost:
        paths[index].unlink()
    assert f"{len(lost)} of 41 slices missing" in reason(tmp_path)


@pytest.mark.parametrize("kept_bytes", [0, 140, 400, -100])
def test_a_truncated_slice_is_refused(tmp_path, kept_bytes):
    path = write_series(SCAN, tmp_path)[9]
    path.write_bytes(path.read_bytes()[:kept_bytes])
    for address in find_scans(tmp_path):
        assert "missing" in reason(address) or "truncated" in reason(address)


@pytest.mark.parametrize(
    ("tags", "words"),
    [
        ({"ImageOrientationPatient": None}, "left and right are unknown"),
        ({"PixelSpacing": None}, "pixel size"),
        ({"ImagePositionPatient": [0, 0, 0]}, "4D"),
        ({"Rows": 4000, "Columns": 4000}, "2^28"),
    ],
)
def test_unusable_series_are_refused_from_their_headers(tmp_path, tags, words):
    write_series(SCAN, tmp_path, **tags)
    assert words in reason(tmp_path)


def test_a_truncated_last_slice_is_named_though_it_leaves_no_gap(tmp_path):
    path = write_series(SCAN, tmp_path)[-1]
    path.write_bytes(path.read_bytes()[:400])
    assert f"{path.name}: the file is truncated" in reason(tmp_path)


def test_one_file_of_a_series_is_a_single_slice(tmp_path):
    assert "single slice" in reason(write_series(SCAN, tmp_path)[0])


@pytest.mark.parametrize(
    "name", ["mprage_classic", "enhanced", "enhanced_strong_bias", "thick_slices", "philips_phantom"]
)
def test_real_series_equal_their_nifti_conversion(tmp_path, real_data, name):
    path = real_data / "dicom" / f"{name}.zip"
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path)
    dcm2niix.main(["-f", "converted", "-z", "n", str(tmp_path)], check=True, capture_output=True)
    (address,) = find_scans(path)
    assert_same_image(read_scan(address), read_scan(tmp_path / "converted.nii"))


def test_a_real_enhanced_file_that_is_cut_short_or_lacks_a_frame_is_refused(tmp_path, real_data):
    with zipfile.ZipFile(real_data / "dicom" / "enhanced.zip") as archive:
        content = archive.read("enhanced/IM0000")
    path = tmp_path / "IM0000"
    for kept_bytes in (1000, 200_000, -1000):
        path.write_bytes(content[:kept_bytes])
        assert "truncated" in reason(path)
    path.write_bytes(content)
    dataset = pydicom.dcmread(path)
    dataset.PixelData = np.delete(dataset.pixel_array, 40, axis=0).tobytes()
    del dataset.PerFrameFunctionalGroupsSequence[40]
    dataset.NumberOfFrames -= 1
    dataset.save_as(path)
    assert "1 of 96 slices missing" in reason(path)
