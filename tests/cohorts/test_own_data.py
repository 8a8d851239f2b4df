import pandas as pd
import pytest

from alzoo.api.cohort import cohort
from alzoo.cohorts import load_cohort
from alzoo.cohorts.summary import demographics
from alzoo.errors import AlzooError
from tests.cohorts.downloads import adni_file, touch, write, zipped


def test_a_plain_table_gets_subgroups_from_rows_with_and_without_images(root, run):
    touch(root, "a.nii", "b.nii", "c.nii")
    table = write(
        root / "scans.csv",
        "File,Subject,Date,DX,Note",
        "a.nii,007,2011-01-20,MCI,=1+1",
        ",007,2013-01-20,AD,",
        "b.nii,7,2011-01-20,CN,",
        "c.nii,7,2011-02-20,,",
        "gone.nii,8,2011-01-20,CN,",
    )
    for source in (table, root):
        result = run(source)
        assert result.rows("participant_id", "diagnosis", "subgroup", "years_to_conversion", "Note") == [
            ("007", "MCI", "pMCI", "2.00", "=1+1"),
            ("7", "NC", "sNC", "", ""),
            ("7", "", "", "", ""),
        ]
        assert result.reasons == [("007", "a row without a scan"), ("8", "a row without a scan")]
        assert "The column 'DX' was read as diagnosis." in result.summary


def test_importing_a_cohort_table_changes_nothing(root, run, tmp_path):
    touch(root, adni_file("901_S_0001", "2011-01-20", 1))
    write(root / "DXSUM.csv", "RID,EXAMDATE,DIAGNOSIS", "1,2011-01-22,2", "1,2014-01-20,3")
    first = cohort(root, out=tmp_path / "first.csv")
    assert run(first.path).outcome.table.equals(first.table)


def test_a_folders_cohort_table_speaks_for_it_unless_it_is_the_output(root, run):
    touch(root, "sub-a/anat/sub-a_T1w.nii", "sub-b/anat/sub-b_T1w.nii")
    write(root / "cohort.tsv", "image\tparticipant_id\tsynthetic", "sub-a/anat/sub-a_T1w.nii\tsub-a\tyes")
    result = run(root)
    assert result.reasons == [("", "not in its folder's cohort.tsv")]
    assert "1 of the scans are synthetic" in result.summary
    with pytest.raises(AlzooError, match="no record of writing it"):
        cohort(root, out=root / "cohort.tsv", overwrite=True)
    (root / "cohort.tsv").unlink()
    cohort(root, out=root / "cohort.tsv")
    cohort(root / "cohort.tsv", out=root / "another.tsv")
    (root / "another.tsv").unlink()
    with pytest.raises(AlzooError, match="already exists"):
        cohort(root, out=root / "cohort.tsv")
    assert len(cohort(root, out=root / "cohort.tsv", overwrite=True).table) == 2


@pytest.mark.parametrize(("datasets", "ids"), [(("", ""), ["1", "1"]), (("x", "y"), ["x_1", "y_1"])])
def test_tables_share_their_ids_unless_they_name_different_datasets(root, run, datasets, ids):
    touch(root, "0.nii", "1.nii")
    tables = [write(root / f"{n}.csv", "image,participant_id,dataset", f"{n}.nii,1,{datasets[n]}") for n in (0, 1)]
    assert run(*tables).column("participant_id") == ids


def test_one_file_under_two_ids_is_refused(root, run):
    touch(root, "a.nii")
    with pytest.raises(AlzooError, match="listed twice, as p1 and as p2"):
        run(write(root / "t.csv", "image,participant_id", "a.nii,p1", "./a.nii,p2"))


def test_class_folders_never_take_a_file_for_a_person(root, run):
    touch(root, "control/ann_1.nii", "control/ann_2.nii", "patient/bob_1.nii")
    with pytest.raises(AlzooError, match=r"cannot tell whose scan.*--participant_pattern"):
        load_cohort(root)
    with pytest.raises(AlzooError, match="not a regular expression"):
        run(root, participant_pattern="(")
    expected = [("ann", "control"), ("ann", "control"), ("bob", "patient")]
    for sources in ([root], [root / "control", root / "patient"]):
        assert run(*sources, participant_pattern="([^/_]+)_[^/]*$").rows("participant_id", "diagnosis") == expected
    assert load_cohort(root, require_participants=False)["participant_id"].tolist() == [""] * 3


def test_class_folders_in_a_zip_with_splits_and_known_names(root, run):
    names = ["train/young/IXI901-T1.nii", "test/young/sub-x_T1w.nii", "train/old/IXI902-T1.nii"]
    assert run(zipped(root / "d.zip", *(f"data/{name}" for name in names))).rows("participant_id", "diagnosis") == [
        ("IXI901", "young"),
        ("IXI902", "old"),
        ("sub-x", "young"),
    ]


def test_adni_files_sorted_into_enrolment_groups(root, run):
    touch(
        root, *(f"{g}/ADNI_901_S_000{n}_MR_MPRAGE_br_raw_1_S{n}_I{n}.nii" for n, g in enumerate(["CN", "EMCI", "AD"]))
    )
    assert run(root).rows("participant_id", "diagnosis", "enrolment_group") == [
        ("901_S_0000", "NC", "CN"),
        ("901_S_0001", "MCI", "EMCI"),
        ("901_S_0002", "DAT", "AD"),
    ]


def test_folders_of_people_are_not_classes_and_a_table_can_label_them(root, run):
    touch(root / "scans", "p1/t1.nii", "p2/t1.nii")
    assert "diagnosis" not in run(root / "scans", participant_pattern=r"p\d").table
    labels = write(root / "labels.csv", "Subject,Label,Age", "p1,control,70", "p2,AD,71")
    assert run(root / "scans", labels, participant_pattern=r"p\d").rows("diagnosis", "age") == [
        ("NC", "70"),
        ("DAT", "71"),
    ]


def test_dicom_files_without_extensions_are_found_by_their_mark(root, run):
    for name in ("AD/sub-a/IM1", "AD/sub-a/IM2", "CN/sub-b/1.2.840.5"):
        touch(root, name).joinpath(name).write_bytes(bytes(128) + b"DICM")
    touch(root, "README")
    assert run(root).column("image") == ["../download/AD/sub-a", "../download/CN/sub-b"]


def test_broken_and_stray_files_are_listed_and_do_not_stop_the_rest(root, run):
    touch(root, adni_file("901_S_0001", "2011-01-20", 1), "template.nii", "more.zip", "notes.xlsx", "disc2.tar.gz")
    (root / "other.csv").write_bytes("caf\xe9,b\n1,2,3\n".encode("latin-1"))
    result = run(root)
    assert len(result.table) == 1
    assert result.reasons == [("", "cannot be opened")] * 3 + [("", "in no table and no known layout")]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("absent", {}, "no such file"),
        ("empty", {}, "no scans and no diagnoses"),
        ("odd.csv", {}, "not a table that alzoo reads.*colour, size"),
        ("empty", {"window_days": -1}, "--window_days"),
        ("empty", {"date_order": "ymd"}, "dmy or mdy"),
        ("odd.csv", {"out": "odd.csv"}, "one of the sources"),
        ("empty", {"out": "cohort.xlsx"}, "ends in .tsv or .csv"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(root, monkeypatch, source, options, message):
    monkeypatch.chdir(root)
    (root / "empty").mkdir()
    write(root / "odd.csv", "colour,size", "red,1")
    with pytest.raises(AlzooError, match=message):
        cohort(source, **{"out": "out.tsv", "overwrite": True} | options)
    assert sorted(path.name for path in root.iterdir()) == ["empty", "odd.csv"]


def test_table_1_counts_sex_by_participant_and_age_by_scan():
    rows = [("a", "sDAT", "F", "80"), ("b", "sNC", "F", "70"), ("b", "sNC", "F", "72"), ("c", "sNC", "M", "74")]
    table = pd.DataFrame(rows, columns=["participant_id", "subgroup", "sex", "age"]).assign(dataset="X")
    assert demographics(table).to_numpy().tolist() == [
        ["X", "sNC", 2, 3, "1/1", "72.0 ± 2.0"],
        ["X", "sDAT", 1, 1, "1/0", "80.0"],
    ]


def test_a_project_folder_called_alzheimers_is_not_a_class(root, run):
    touch(root / "Alzheimers", adni_file("901_S_0001", "2011-01-20", 1), adni_file("901_S_0002", "2011-01-20", 2))
    other = touch(root.parent / "other", "IXI901.nii")
    for sources in ([root], [root / "Alzheimers"], [root / "Alzheimers", other]):
        assert "diagnosis" not in run(*sources).table
    touch(other, "Dementia/CN/IXI902.nii", "Dementia/pMCI/IXI903.nii")
    assert run(other).rows("diagnosis", "subgroup") == [("", ""), ("NC", "sNC"), ("MCI", "pMCI")]


def test_a_table_overrules_folder_names_and_an_unknown_table_is_mentioned(root, run):
    touch(root, "batch1/IXI901.nii", "batch2/IXI902.nii")
    write(root / "labels.csv", "participant_id,diagnosis", "IXI901,CN", "IXI902,AD")
    write(root / "scanners.csv", "make,field", "x,3")
    result = run(root)
    assert result.column("diagnosis") == ["NC", "DAT"]
    assert "not used, as their columns are not known: scanners.csv." in result.summary


def test_a_table_is_joined_to_scans_whose_ids_look_like_its_own(root, run, tmp_path):
    touch(root, *(f"sub-{name}/anat/sub-{name}_T1w.nii" for name in ("007", "P08", "009", "9", "010")))
    table = write(tmp_path / "dx.csv", "participant_id,diagnosis", "7,AD", "p 8,CN", "09,CN", "10,AD", "010,CN")
    result = run(root, table)
    assert result.rows("participant_id", "diagnosis") == [("sub-007", "DAT"), ("sub-010", "NC"), ("sub-P08", "NC")]
    assert "only look like theirs, as 7 to sub-007 (2 in all)" in result.summary
    assert {name for name, _ in result.reasons} == {"09", "10", "sub-009", "sub-9"}


def test_a_diagnosis_is_understood_or_listed(root, run):
    touch(root, "a.nii", "b.nii", "c.nii")
    rows = ["a.nii,1,bl,CN", ",1,m12,MCI.", "b.nii,2,bl,CN", "c.nii,2,m12,MCI?"]
    result = run(write(root / "t.csv", "image,participant_id,session_id,diagnosis", *rows))
    assert result.column("subgroup") == ["uNC", "sNC", ""]
    assert ("2", "a diagnosis that is not understood") in result.reasons


def test_a_corrected_diagnosis_beside_its_old_subgroup_is_refused(root, run):
    with pytest.raises(AlzooError, match=r"t\.csv, line 2: diagnosis is DAT, but the subgroup sNC means NC"):
        run(write(root / "t.csv", "path,subject,dx,subgroup", "a.nii,1,AD,sNC"))


@pytest.mark.parametrize(
    ("limits", "subgroups"),
    [
        ({}, "sMCI sMCI pMCI pMCI eDAT sNC sDAT"),
        ({"min_follow_up_years": 3}, "sMCI censored pMCI pMCI eDAT censored sDAT"),
        ({"conversion_window_years": 3}, "sMCI sMCI censored pMCI eDAT sNC sDAT"),
    ],
)
def test_follow_up_limits_censor_scans(root, run, limits, subgroups):
    visits = ["1,m0,MCI", "1,m6,MCI", "2,m0,MCI", "2,m12,MCI", "2,m48,AD", "3,m0,CN", "4,m0,AD"]
    touch(root, *(f"{n}.nii" for n in range(len(visits))))
    rows = [f"{n}.nii,{visit}" for n, visit in enumerate(visits)]
    table = write(root / "t.csv", "image,participant_id,session_id,diagnosis", *rows, ",1,m36,MCI")
    assert " ".join(run(table, **limits).column("subgroup")) == subgroups


def test_a_dataframe_reads_as_its_file_would(root, monkeypatch):
    monkeypatch.chdir(root)
    columns = {"image": [root / "a.nii", "b.nii"], "Participant ID": [7, 8], "Diagnosis": [" AD", None]}
    frame = pd.DataFrame(columns | {"age": [70.5, 71.0], "date": pd.to_datetime(["2011-03-04", None])}, index=[5, 5])
    write(root / "t.csv", "image,participant_id,diagnosis,age,date", "a.nii,7,AD,70.5,2011-03-04", "b.nii,8,,71,")
    assert load_cohort(frame).equals(load_cohort(root / "t.csv"))


def test_a_datalist_is_a_source(root, run):
    touch(root, "a.nii", "b.nii")
    entries = [f'[{{"image": "{name}.nii", "label": "CN", "subject": "{name}"}}]' for name in "ab"]
    result = run(write(root / "list.json", f'{{"training": {entries[0]}, "test": {entries[1]}}}'))
    assert result.rows("participant_id", "subgroup", "split") == [("a", "sNC", "train"), ("b", "sNC", "test")]
