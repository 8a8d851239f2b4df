import pytest

from alzoo.cohorts import load_cohort, read_cohort, write_cohort
from alzoo.errors import AlzooError
from tests.cohorts.downloads import write

# As version 0.1 writes it. Never edit this text: it is the promise that old tables still open.
VERSION_0_1 = (
    "image\tparticipant_id\tsession_id\tdiagnosis\tsubgroup\tyears_to_conversion\tenrolment_group\tdate\tage\tsex\t"
    "site\tdataset\tsynthetic\tNote\n"
    "a.zip/x/I1#5\t007\tm12\tMCI\tpMCI\t1.50\tLMCI\t2011-03-04\t70.5\tF\t002\tADNI\tyes\t'=1+1\n"
)


def test_a_table_of_version_0_1_opens_and_is_written_back_unchanged(root):
    (root / "cohort.tsv").write_text(VERSION_0_1)
    table = load_cohort(root)
    assert table.iloc[0].tolist() == [
        str(root / "a.zip/x/I1#5"),
        *("007", "m12", "MCI", "pMCI", "1.50", "LMCI", "2011-03-04", "70.5", "F", "002", "ADNI", "yes", "=1+1"),
    ]
    write_cohort(table, root / "again.tsv")
    assert (root / "again.tsv").read_text() == VERSION_0_1


def test_images_survive_being_written_through_a_linked_folder(root, tmp_path):
    (tmp_path / "far" / "away").mkdir(parents=True)
    (root / "link").symlink_to(tmp_path / "far" / "away")
    table = read_cohort(write(root / "t.csv", "image,participant_id", r"scans\é 1.nii,a"))
    write_cohort(table, root / "link" / "t.tsv")
    assert read_cohort(root / "link" / "t.tsv")["image"].tolist() == [str(root / "scans" / "é 1.nii")]


def test_understood_columns_are_respelt_and_others_are_left_alone(root):
    lines = ["IMAGE;Participant ID;Diagnosis;SEX;Age;Subgroup;My Group", "a;1;cn;female;70,5;SNC;ad", "b;2;EMCI;m;;;cn"]
    table = read_cohort(write(root / "t.csv", *lines))
    assert table.drop(columns="image").to_dict("list") == {
        "participant_id": ["1", "2"],
        "diagnosis": ["NC", "MCI"],
        "sex": ["F", "M"],
        "age": ["70.5", ""],
        "subgroup": ["sNC", ""],
        "My Group": ["ad", "cn"],
        "enrolment_group": ["CN", "EMCI"],
    }


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("control patient", "control patient"),
        ("Control Dementia n/a", "NC DAT "),
        ("AD+ AD- AD", "AD+ AD- DAT"),
        ("0 1", "0 1"),
    ],
)
def test_labels(root, given, read):
    rows = [f"{n}.nii,{n},{label}" for n, label in enumerate(given.split())]
    table = read_cohort(write(root / "t.csv", "image,participant_id,diagnosis", *rows))
    assert " ".join(table["diagnosis"]) == read


def test_targets_from_another_column_need_not_follow_the_subgroup(root):
    header = "image,participant_id,enrolment_group,subgroup,target"
    assert len(read_cohort(write(root / "t.csv", header, "a,1,LMCI,eDAT,LMCI", "b,2,CN,pMCI,CN", "c,3,SMC,sNC,"))) == 3


def test_a_table_for_scoring_needs_no_ids_or_labels(root):
    path = write(root / "t.csv", "image", "a.nii", "b.nii")
    assert len(load_cohort(path, require_participants=False)) == 2
    with pytest.raises(AlzooError, match="no column 'participant_id'"):
        read_cohort(path)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["image,participant_id"], "no rows"),
        (["image,participant_id", "a,1", "", "b,"], "line 4: participant_id is empty"),
        (["image,participant_id", ",1"], "line 2: image is empty"),
        (["image,participant_id,Age,age", "a,1,2,3"], "'Age' and 'age' mean the same"),
        (["image,participant_id,diagnosis,subgroup", "a,1,NC,pNC", "b,2,AD,sNC"], "line 3: diagnosis is DAT, but"),
        (["image,participant_id,target,subgroup", "a,1,NC,pNC", "b,2,DAT,pNC", "c,3,NC,sDAT"], "line 4: target is NC"),
    ],
)
def test_refusals(root, lines, message):
    with pytest.raises(AlzooError, match=message):
        read_cohort(write(root / "t.csv", *lines))
