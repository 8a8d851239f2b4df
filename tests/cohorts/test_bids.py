import pytest

from alzoo.errors import AlzooError
from tests.cohorts.downloads import adni_file, touch, write


def t1(subject, session, entities=""):
    return f"sub-{subject}/ses-{session}/anat/sub-{subject}_ses-{session}{entities}_T1w.nii.gz"


def caps(subject, session, crop=""):
    name = f"sub-{subject}_ses-{session}_space-MNI152NLin2009cSym{crop}_res-1x1x1_T1w.nii.gz"
    return f"subjects/sub-{subject}/ses-{session}/t1_linear/{name}"


def sessions(root, subject, header, *rows):
    write(root / f"sub-{subject}" / f"sub-{subject}_sessions.tsv", *(row.replace(",", "\t") for row in (header, *rows)))


def test_sessions_are_joined_whatever_their_padding_and_ids_are_not_merged(root, run):
    touch(root, t1("007", "M000"), t1("007", "M048"), t1("007", "M48"), t1("7", "M000"), t1("7", "M012"))
    sessions(root, "007", "session_id,diagnosis,age", "ses-M00,CN,70", "ses-M48,MCI,74", "ses-M60,AD,75")
    sessions(root, "7", "session_id,diagnosis,age", "ses-M000,AD,80", "ses-M012,n/a,81")
    write(root / "participants.tsv", "participant_id\tsex\thand", "sub-007\tfemale\tL", "sub-7\tM\tn/a", "sub-8\tM\tR")
    result = run(root)
    assert result.rows("participant_id", "session_id", "subgroup", "years_to_conversion", "age", "sex", "hand") == [
        ("sub-007", "ses-M000", "pNC", "5.00", "70", "F", "L"),
        ("sub-007", "ses-M048", "pMCI", "1.00", "74", "F", "L"),
        ("sub-007", "ses-M48", "pMCI", "1.00", "74", "F", "L"),
        ("sub-7", "ses-M000", "sDAT", "", "80", "M", ""),
    ]
    assert result.reasons == [
        ("sub-7", "no diagnosis within 180 days"),
        ("sub-8", "a participant without a usable scan"),
    ]


def test_runs_are_kept_but_reconstructions_other_contrasts_and_derivatives_are_not(root, run):
    touch(root, t1("a", "1", "_run-1"), t1("a", "1", "_run-2"), t1("a", "1", "_rec-norm_run-2"))
    touch(root, "sub-a/ses-1/anat/sub-a_ses-1_T2w.nii.gz", f"derivatives/x/{t1('a', '1')}", "sub-b/anat/sub-b_T1w.nii")
    write(root / "participants.tsv", "participant_id\tgroup", "sub-a\tcontrol", "sub-b\tpatient")
    result = run(root)
    assert result.rows("participant_id", "diagnosis") == [("sub-a", "control")] * 2 + [("sub-b", "patient")]
    assert not any("rec-norm" in image for image in result.column("image"))
    assert len(result.left_out) == 3


def test_numbered_sessions_give_an_order_but_no_years(root, run):
    touch(root, t1("a", "2"), t1("a", "10"), t1("b", "pre"), t1("b", "post"))
    sessions(root, "a", "session_id,diagnosis", "ses-10,AD", "ses-2,MCI")
    sessions(root, "b", "session_id,diagnosis", "ses-post,AD", "ses-pre,MCI")
    result = run(root)
    assert result.rows("diagnosis", "subgroup") == [("DAT", "eDAT"), ("MCI", "pMCI"), ("DAT", ""), ("MCI", "")]
    assert "years_to_conversion" not in result.table
    assert "nothing gives the order: 1." in result.summary


def test_clinica_ids_become_the_studys_own_so_one_person_has_one_id(root, run):
    touch(root / "bids", t1("ADNI901S0001", "M012"), t1("OASIS19001", "M000"))
    touch(root, adni_file("901_S_0001", "2011-01-20", 1))
    sessions(root / "bids", "OASIS19001", "session_id,diagnosis,cdr_global", "ses-M000,n/a,0.5")
    write(root / "bids" / "participants.tsv", "participant_id\tdiagnosis_sc", "sub-ADNI901S0001\tEMCI")
    write(root / "DXSUM.csv", "RID,VISCODE2,EXAMDATE,DIAGNOSIS", "1,bl,2011-01-20,2", "1,m12,2012-02-20,3")
    assert sorted(run(root).rows("participant_id", "subgroup", "enrolment_group")) == [
        ("901_S_0001", "eDAT", "EMCI"),
        ("901_S_0001", "pMCI", "EMCI"),
        ("OAS1_9001", "sDAT", ""),
    ]


def test_caps_images_take_their_labels_from_bids_or_a_list(root, run):
    touch(root / "caps", caps("a", "M000"), caps("a", "M000", "_desc-Crop"))
    touch(root / "bids", t1("a", "M000"), t1("b", "M000"))
    sessions(root / "bids", "a", "session_id,diagnosis", "ses-M000,AD")
    listed = write(root / "list.tsv", "participant_id\tsession_id\tdiagnosis", "sub-a\tses-M00\tAD")
    for labels in (root / "bids", listed):
        result = run(root / "caps", labels)
        assert result.rows("image", "diagnosis") == [(f"../download/caps/{caps('a', 'M000', '_desc-Crop')}", "DAT")]
        assert "--prepared" in result.summary


def test_two_named_datasets_with_the_same_ids_are_different_people(root, run):
    for name, diagnosis in [("north", "CN"), ("south", "AD")]:
        touch(root / name, t1("01", "1"))
        write(root / name / "dataset_description.json", f'{{"Name": "{name}"}}')
        write(root / name / "participants.tsv", "participant_id\tdiagnosis", f"sub-01\t{diagnosis}")
    assert run(root).rows("participant_id", "subgroup") == [("north_sub-01", "sNC"), ("south_sub-01", "sDAT")]
    (root / "north" / "dataset_description.json").unlink()
    with pytest.raises(AlzooError, match="sub-01 is DAT here and NC elsewhere"):
        run(root)


def test_scans_are_dated_by_their_table_and_enhanced_ones_left_out(root, run):
    touch(root, t1("01", "a"), t1("01", "a", "_ce-gad"))
    row = "anat/sub-01_ses-a_T1w.nii.gz\t1925-03-01T10:00:00"
    write(root / "sub-01/ses-a/sub-01_ses-a_scans.tsv", "filename\tacq_time", row)
    result = run(root)
    assert result.column("date") == ["1925-03-01"]
    assert result.reasons == [("sub-01", "enhanced with a contrast agent, by its name")]


def test_of_fmripreps_images_the_native_one_is_kept(root, run):
    touch(root, t1("01", "a", "_desc-preproc"), t1("01", "a", "_space-MNI152NLin2009cAsym_res-2_desc-preproc"))
    [image] = run(root).column("image")
    assert "space-" not in image


def test_clinicas_conversion_logs_are_no_input(root, run):
    touch(root, t1("ADNI901S0001", "M000"))
    write(root / "conversion_info/v0/t1_paths.tsv", "Subject_ID\tVISCODE\tPath", "901_S_0001\tbl\t/elsewhere/x.nii")
    result = run(root)
    assert len(result.table) == 1 and not result.reasons and "t1_paths" not in result.summary
