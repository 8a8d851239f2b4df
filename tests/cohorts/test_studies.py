import csv
from collections import Counter

import pandas as pd
import pytest

from alzoo.cohorts import load_cohort
from alzoo.errors import AlzooError
from tests.cohorts.downloads import touch, write


def test_aibl_dates_its_diagnoses_through_the_mri_tables(root, run):
    touch(
        root,
        "12/MPRAGE_ADNI_confirmed/2008-01-15_10_00_00.0/S1/1.dcm",
        "12/MPRAGE_SAG_ISO_p2/2009-07-20_10_00_00.0/I2/1.dcm",
        "12/MPRAGE_SAG_ISO_p2_ND/2009-07-20_10_00_00.0/I3/1.dcm",
        "12/PD_T2_TSE/2009-07-20_10_20_00.0/I4/1.dcm",
    )
    write(root / "aibl_pdxconv_01-Jun-2018.csv", "RID,SITEID,VISCODE,DXCURREN", "12,2,bl,1", "12,2,m18,2", "12,2,m54,3")
    write(root / "aibl_mrimeta_01-Jun-2018.csv", "RID,VISCODE,EXAMDATE", "12,bl,01/15/2008", "12,m18,-4")
    write(root / "aibl_mri3meta_01-Jun-2018.csv", "RID,VISCODE,EXAMDATE", "12,m18,07/20/2009")
    write(root / "aibl_ptdemog_01-Jun-2018.csv", "RID,VISCODE,PTGENDER,PTDOB", "12,bl,2,/1938")
    write(root / "aibl_cdr_01-Jun-2018.csv", "RID,VISCODE,CDGLOBAL,EXAMDATE", "12,bl,-4,-4", "12,m18,0.5,01/20/2009")
    result = run(root)
    assert result.rows("participant_id", "session_id", "subgroup", "years_to_conversion", "age", "sex", "CDR") == [
        ("AIBL_12", "bl", "pNC", "4.51", "69.5", "F", ""),
        ("AIBL_12", "m18", "pMCI", "3.00", "71.1", "F", "0.5"),
    ]
    assert [reason for _, reason in result.reasons] == ["another copy of an acquisition", "not a T1 head, by its name"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_oasis1_keeps_the_native_average_and_a_rescan_is_the_same_person(root, run, suffix):
    for session, repeats in [("OAS1_9001_MR1", 4), ("OAS1_9001_MR2", 3), ("OAS1_9002_MR1", 6), ("OAS1_9003_MR1", 4)]:
        stem = f"{session}_mpr_n{repeats}_anon"
        names = [f"RAW/{session}_mpr-1_anon", f"PROCESSED/MPRAGE/SUBJ_111/{stem}_sbj_111"]
        names += [f"PROCESSED/MPRAGE/T88_111/{stem}_111_t88_gfc", f"FSL_SEG/{stem}_111_t88_masked_gfc_fseg"]
        touch(root / "disc1" / session, *(f"{name}.{end}" for name in names for end in ("hdr", "img")))
    lines = ["OAS1_9001_MR1,F,70,0,N/A", "OAS1_9001_MR2,F,70,,20", "OAS1_9002_MR1,M,80,0.5,N/A", "OAS1_9003_MR1,M,20,,"]
    table = write(root / "oasis_cross-sectional.csv", "ID,M/F,Age,CDR,Delay", *lines, "OAS1_9004_MR1,M,66,1,N/A")
    if suffix == "xlsx":
        pd.read_csv(table).to_excel(root / "oasis_cross-sectional-5708aa0a.xlsx", index=False)
        table.unlink()
    result = run(root)
    assert result.rows("participant_id", "session_id", "subgroup", "age") == [
        ("OAS1_9001", "MR1", "sNC", "70"),
        ("OAS1_9001", "MR2", "sNC", "70"),
        ("OAS1_9002", "MR1", "sDAT", "80"),
    ]
    assert all(image.endswith("_sbj_111.hdr") for image in result.column("image"))
    assert {("OAS1_9003", "no diagnosis for the participant"), ("OAS1_9004", "a row without a scan")} < {
        *result.reasons
    }
    assert "--prepared" not in result.summary


def test_oasis2_uses_the_rating_of_each_visit_and_not_the_group(root, run):
    touch(root, *(f"OAS2_9001_MR{visit}/RAW/mpr-{n}.nifti.hdr" for visit in (1, 2) for n in (1, 2, 3)))
    rows = [
        f"OAS2_9001,OAS2_9001_MR{n},Converted,{delay},F,{cdr}"
        for n, delay, cdr in [(1, 0, 0), (2, 365, 0), (3, 1096, 0.5)]
    ]
    write(root / "oasis_longitudinal.csv", "Subject ID,MRI ID,Group,MR Delay,M/F,CDR", *rows)
    result = run(root)
    assert result.rows("diagnosis", "subgroup", "years_to_conversion") == [("NC", "pNC", "3.00"), ("NC", "pNC", "2.00")]
    assert all(image.endswith("mpr-1.nifti.hdr") for image in result.column("image"))


@pytest.mark.parametrize("header", ["OASIS_session_label,CDRTOT,dx1", "ADRC_ADRCCLINICALDATA ID,cdr,dx1"])
def test_oasis3_joins_by_days_since_entry(root, run, header):
    touch(
        root,
        "OAS39001_MR_d0129/anat2/NIFTI/sub-OAS39001_ses-d0129_run-01_T1w.nii.gz",
        "OAS39001_MR_d0129/anat3/NIFTI/sub-OAS39001_ses-d0129_run-02_T1w.nii.gz",
        "OAS39001_MR_d0129/anat4/NIFTI/sub-OAS39001_ses-d0129_T2w.nii.gz",
        "OAS39001_MR_d0800/anat1/sub-OAS39001_sess-d0800_T1w.nii.gz",
        "bids/sub-OAS39002/ses-d0010/anat/sub-OAS39002_ses-d0010_T1w.nii.gz",
    )
    write(
        root / "OASIS3_UDSb4_cdr.csv",
        header,
        "OAS39001_UDSb4_d-001,0,Cognitively normal",
        "OAS39001_UDSb4_d0730,0.5,uncertain dementia",
        "OAS39001_UDSb4_d0790,.,.",
        'OAS39001_UDSb4_d1225,1,"AD dem w/depresss, not contribut"',
        'OAS39002_UDSb4_d0000,1,"DLBD, primary"',
        "OAS39002_UDSb4_d0400,1,Something new",
    )
    write(root / "OASIS3_demographics.csv", "OASISID,AgeatEntry,GENDER", "OAS39001,65.2,2", "OAS39002,70,1")
    write(root / "OASIS3_MR_json.csv", "label,ManufacturersModelName", "OAS39002_MR_d0010,TrioTim")
    result = run(root)
    assert result.rows("participant_id", "subgroup", "years_to_conversion", "age", "sex", "scanner") == [
        ("OAS39001", "pNC", "3.00", "65.6", "F", ""),
        ("OAS39001", "pMCI", "1.16", "67.4", "F", ""),
        ("OAS39002", "other_dementia", "", "70.0", "M", "TrioTim"),
    ]
    assert ("OAS39002", "a diagnosis that is not understood") in result.reasons


def test_oasis3_form_d1(root, run):
    touch(root, *(f"sub-OAS3900{n}_ses-d0010_T1w.nii.gz" for n in range(4)))
    rows = [f"OAS3900{n}_UDSd1_d0000,{cells}" for n, cells in enumerate(["1,,,,", "0,0,1,,", "0,1,,0,1", "0,1,,0,0"])]
    write(root / "d1.csv", "OASIS_session_label,NORMCOG,DEMENTED,MCIAMEM,PROBAD,POSSAD", *rows)
    assert run(root).column("subgroup") == ["sNC", "sMCI", "sDAT", "other_dementia"]


def test_miriad_names_give_diagnosis_and_sex(root, run):
    touch(root, *(f"miriad_901_AD_M/miriad_901_AD_M_01_MR_{n}/miriad_901_AD_M_01_MR_{n}.nii" for n in (1, 2)))
    touch(root, "miriad_902_HC_F/miriad_902_2_MR_1/scan.nii")
    write(root / "sessions.csv", "Label,Subject,Age", "miriad_901_1_MR_1,miriad_901,70.25")
    assert run(root).rows("participant_id", "subgroup", "sex", "age") == [
        ("miriad_901", "sDAT", "M", "70.25"),
        ("miriad_901", "sDAT", "M", "70.25"),
        ("miriad_902", "sNC", "F", ""),
    ]


def test_the_real_oasis1_table_imports_alone_and_with_images(real_data, run):
    table = real_data / "oasis1" / "oasis_cross-sectional.csv"
    alone = run(table)
    assert Counter(alone.column("diagnosis")) == {"NC": 135, "DAT": 100, "": 201}
    assert "436 visits of 416 participants" in alone.summary
    assert "No images were found" in alone.summary
    with pytest.raises(AlzooError, match="participants but no images"):
        load_cohort(table)
    expected = load_cohort(real_data / "oasis1")[["participant_id", "diagnosis", "age", "sex"]]
    assert run(real_data / "oasis1" / "slabs", table).table[expected.columns].equals(expected)


def test_the_real_oasis2_subgroups_agree_with_a_separate_count(real_data, run):
    path = real_data / "oasis2" / "oasis_longitudinal.csv"
    with path.open() as stream:
        rows = sorted(csv.DictReader(stream), key=lambda row: int(row["Visit"]))
    expected = {}
    for row in rows:
        course = "".join("D" if float(r["CDR"]) else "N" for r in rows if r["Subject ID"] == row["Subject ID"])
        if "DN" in course:
            subgroup = "reverter"
        elif "ND" in course:
            subgroup = "eDAT" if float(row["CDR"]) else "pNC"
        else:
            subgroup = "sDAT" if "D" in course else "sNC"
        expected[row["MRI ID"]] = subgroup
    found = run(path).rows("participant_id", "session_id", "subgroup")
    assert {f"{person}_{session}": subgroup for person, session, subgroup in found} == expected
    assert (len(found), len(set(expected.values()))) == (373, 5)


def test_a_date_in_the_far_future_is_missing(root, run):
    write(root / "aibl_pdxconv.csv", "RID,SITEID,VISCODE,DXCURREN", "1,1,bl,3", "2,1,bl,3")
    write(root / "aibl_cdr.csv", "RID,VISCODE,EXAMDATE,CDGLOBAL", "1,bl,03/20/3013,1", "2,bl,03/21/2013,1")
    result = run(root)
    assert result.column("date") == ["", "2013-03-21"] and "'03/20/3013' cannot be right" in result.summary
