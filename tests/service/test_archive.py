import shutil

import pytest

import alzoo
from alzoo.service.archive import PatientArchive
from tests.imaging.dicom_writer import T2, write_series
from tests.imaging.volume_files import random_scan
from tests.service.conftest import write_archive


def listing(folder, column):
    patients = PatientArchive(folder).patients
    return {patient["participant_id"]: [scan[column] for scan in patient["scans"]] for patient in patients}


def test_a_number_lasts_as_the_archive_grows_or_moves_but_not_under_another_patient(tmp_path):
    before = listing(write_archive(tmp_path, [("b.nii", "B"), ("c.nii", "C")]), "number")
    (tmp_path / "moved").mkdir()
    after = listing(write_archive(tmp_path / "moved", [("a.nii", "A"), ("b.nii", "B"), ("c.nii", "D")]), "number")
    assert after["B"] == before["B"] and before["C"] not in after.values()


@pytest.mark.parametrize("sessions", ["M0 M6 M12 M108", "V2 V10", "sc baseline m06"])
def test_undated_visits_are_in_time_order(tmp_path, sessions):
    write_archive(tmp_path, [(f"{name}.nii", "P", "", name) for name in reversed(sessions.split())])
    assert listing(tmp_path, "session_id") == {"P": sessions.split()}


def test_a_blank_date_among_dates_leaves_the_order_unknown(tmp_path):
    write_archive(tmp_path, [("a.nii", "P", "2020-01-01"), ("b.nii", "P", ""), ("c.nii", "P", "2021-01-01")])
    assert listing(tmp_path, "time") == {"P": [None] * 3}


def test_a_studys_spellings_of_an_id_are_one_patient_and_look_alikes_are_not(tmp_path):
    write_archive(tmp_path, [(f"{name}.nii", name) for name in ("901_S_0002", "sub-ADNI901S0002", "007", "7")])
    counts = {name: len(images) for name, images in listing(tmp_path, "image").items()}
    assert counts == {"007": 1, "7": 1, "901_S_0002": 2}


def test_dicom_folders_take_their_patients_and_dates_from_the_headers(tmp_path):
    def write(folder, patient, date, **tags):
        write_series(random_scan(), tmp_path / folder, PatientID=patient, StudyDate=date, **tags)

    write("PA1/ST1/SE0002", "X1", "20210304", StudyInstanceUID="2.25.11")
    write("PA1/ST1/SE0003", "X1", "20210304", StudyInstanceUID="2.25.11", number=3, description="T2", **T2)
    write("PA1/ST2/SE0002", "X1", "20190102", StudyInstanceUID="2.25.12")
    for number in (2, 5):
        write("PA2", "X2", "20200101", StudyInstanceUID="2.25.13", number=number)
    assert listing(tmp_path, "label") == {
        "X1": ["2019-01-02, 2 MPRAGE", "2021-03-04, 2 MPRAGE"],
        "X2": ["2020-01-01, 2 MPRAGE", "2020-01-01, 5 MPRAGE"],
    }

    archive = PatientArchive(tmp_path)
    number = archive.patients[0]["scans"][0]["number"]
    assert "no T1 series to score: 1" in archive.summary()[-1] and "ST2" in archive.locate(number)[0]
    write("PA1/ST2/SE0002", "Y9", "20190102")
    with pytest.raises(alzoo.ScanRefused, match="another patient's"):
        archive.locate(number)


def test_a_table_overrules_the_headers_which_fill_its_gaps(tmp_path):
    write_series(random_scan(), tmp_path / "SE2")
    archive = PatientArchive(write_archive(tmp_path, [("SE2", "P", "", "M0")]))
    row = archive.locate(*archive.rows)[1]
    assert (row["participant_id"], row["date"], row["series"]) == ("P", "2020-01-02", "2 MPRAGE")


@pytest.mark.parametrize(("image", "link"), [("a.nii", "a.nii"), ("a.hdr", "a.img"), ("series", "series/1.dcm")])
def test_a_file_that_links_out_of_the_archive_is_refused_when_asked_for(tmp_path, image, link):
    folder = tmp_path / "archive"
    (folder / "series").mkdir(parents=True)
    (folder / "a.hdr").write_bytes(b"header")
    archive = PatientArchive(write_archive(folder, [(image, "p")]))
    (tmp_path / "outside").write_bytes(b"voxels")
    try:
        (folder / link).symlink_to(tmp_path / "outside")
    except OSError:
        pytest.skip("This system makes no symbolic links")
    with pytest.raises(alzoo.ScanRefused, match="outside the archive"):
        archive.locate(*archive.rows)


def test_a_zip_is_an_archive_too(tmp_path):
    write_series(random_scan(), tmp_path / "scans" / "SE2")
    (tmp_path / "scans" / "t1.nii").write_bytes(b"voxels")
    zipped = shutil.make_archive(tmp_path / "scans", "zip", tmp_path / "scans")
    assert listing(zipped, "image") == {"X0042": ["scans.zip/SE2#2_MPRAGE"], "scans.zip/t1.nii": ["scans.zip/t1.nii"]}
    archive = PatientArchive(zipped)
    assert all(archive.locate(number) for number in archive.rows)
