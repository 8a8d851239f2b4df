import zipfile

import pytest

from alzoo.cohorts import load_cohort, read_cohort
from alzoo.errors import AlzooError
from tests.cohorts.downloads import COLLECTION_HEADER, adni_file, touch, write, zipped

ANN, BOB = "901_S_0001", "902_S_0002"


def dxsum(root, *rows):
    return write(root / "DXSUM_03Feb2025.csv", "PHASE,PTID,VISCODE2,EXAMDATE,DIAGNOSIS", *(f"ADNI2,{r}" for r in rows))


@pytest.mark.parametrize("phase", ["Phase", "PHASE"])
def test_images_collection_and_dxsum_are_enough_and_the_enrolment_group_is_kept(root, run, phase):
    touch(root, adni_file(ANN, "2011-01-20", 11), adni_file(ANN, "2012-01-25", 12))
    write(
        root / "my_collection_2_03_2025.csv",
        COLLECTION_HEADER,
        f'"I11","{ANN}","LMCI","F","71","v02","MRI","MPRAGE","Original","1/20/2011","DCM",""',
        f'"12","{ANN}","LMCI","F","72","3","MRI","MPRAGE","Original","1/25/2012","DCM",""',
    )
    write(
        root / "DXSUM_03Feb2025.csv",
        f"{phase},RID,VISCODE,VISCODE2,USERDATE,EXAMDATE,DXCHANGE",
        "ADNI2,1,v03,bl,2019-01-01,2011-02-01,2",
        "ADNI2,1,v11,m12,2019-01-01,2012-01-20,5",
    )
    result = run(root)
    assert result.rows("participant_id", "session_id", "diagnosis", "enrolment_group", "subgroup", "age", "sex") == [
        (ANN, "v02", "MCI", "LMCI", "pMCI", "71", "F"),
        (ANN, "m12", "DAT", "LMCI", "eDAT", "72", "F"),
    ]
    assert result.rows("date", "years_to_conversion", "diagnosis_gap_days", "site") == [
        ("2011-01-20", "1.00", "12", "901"),
        ("2012-01-25", "", "-5", "901"),
    ]
    assert result.reasons == []
    assert load_cohort(root).equals(read_cohort(result.outcome.path))


def test_diagnoses_are_merged_over_the_three_columns_and_missing_stays_missing(root, run):
    cells = ["1,-4,-4", "-1,4,NA", ",,3.0", "-4,-1,NA", ",,", "-4,9,", ",,Dementia", ",Conversion: NL to MCI,", ",,10"]
    people = [f"901_S_000{n}" for n in range(len(cells))]
    touch(root, *(adni_file(ptid, "2011-01-20", n + 1) for n, ptid in enumerate(people)))
    rows = [f"{ptid},2011-01-20,{codes}" for ptid, codes in zip(people, cells, strict=True)]
    write(root / "DXSUM_PDXCONV_ADNIALL.csv", "PTID,EXAMDATE,DXCURREN,DXCHANGE,DIAGNOSIS", *rows)
    assert run(root, keep_unlabelled=True).column("diagnosis") == ["NC", "MCI", "DAT", "", "", "NC", "DAT", "MCI", ""]
    unknown = (people[8], "a diagnosis that is not understood")
    assert run(root).reasons == sorted([unknown, *((people[n], "no diagnosis for the participant") for n in (3, 4, 8))])


def test_a_visit_without_a_scan_counts_even_if_only_its_code_dates_it(root, run):
    touch(root, adni_file(ANN, "2011-01-20", 1), adni_file(BOB, "2011-01-20", 2))
    dxsum(root, f"{ANN},bl,2011-01-20,1", f"{ANN},m48,2015-01-20,3", f"{BOB},bl,2011-01-20,2", f"{BOB},m24,-4,3")
    assert run(root).rows("subgroup", "years_to_conversion") == [("pNC", "4.00"), ("pMCI", "2.00")]


def test_what_is_left_out_is_listed_with_the_reason(root, run):
    touch(
        root,
        adni_file(ANN, "2011-01-20", 1),
        adni_file(ANN, "2016-01-20", 2),
        adni_file(ANN, "2011-01-20", 3, description="B1-Calibration_Body"),
        adni_file(BOB, "2011-01-20", 4),
        adni_file(BOB, "2011-01-20", 6),
    )
    dxsum(root, f"{ANN},bl,2011-01-20,1", f"{ANN},uns1,,2", "903_S_0003,bl,2011-01-20,1")
    rows = [f"I{n},{ANN},CN,F,70,sc,MRI,MPRAGE,Original,1/20/2011,DCM," for n in (5, 6)]
    write(root / "collection.csv", COLLECTION_HEADER, *rows)
    result = run(root)
    assert result.column("image_id") == ["I1"]
    assert result.reasons == [
        (ANN, "a diagnosis without a date"),
        (ANN, "a row without a scan"),
        (ANN, "no diagnosis within 180 days"),
        (ANN, "not a T1 head, by its name"),
        (BOB, "listed under another participant"),
        (BOB, "no diagnosis for the participant"),
        ("903_S_0003", "a participant without a usable scan"),
    ]
    assert "1  no diagnosis within 180 days" in result.summary
    assert run(root, window_days=1826).column("image_id") == ["I1", "I2"]
    assert run(root, window_days=1825).column("image_id") == ["I1"]


def test_five_digit_ids_and_aibl_ids_stay_apart(root, run):
    touch(root, adni_file("901_S_1000", "2011-01-20", 1), adni_file("901_S_10001", "2011-01-20", 2))
    touch(root, "AIBL/1000/MPRAGE_ADNI_confirmed/2011-01-20_10_00_00.0/S3/1.dcm")
    write(root / "DXSUM.csv", "RID,VISCODE,EXAMDATE,DXCURREN", "1000,bl,2011-01-20,1", "10001,bl,2011-01-20,2")
    write(root / "aibl_pdxconv_01-Jun-2018.csv", "RID,SITEID,VISCODE,DXCURREN", "1000,1,bl,3")
    write(root / "aibl_mrimeta_01-Jun-2018.csv", "RID,SITEID,VISCODE,EXAMDATE", "1000,1,bl,01/20/2011")
    assert run(root).rows("dataset", "participant_id", "subgroup") == [
        ("ADNI", "901_S_1000", "sNC"),
        ("ADNI", "901_S_10001", "sMCI"),
        ("AIBL", "AIBL_1000", "sDAT"),
    ]


def test_one_copy_of_an_acquisition_is_kept_and_a_rescan_stays_with_its_person(root, run):
    copies = ["MPRAGE", "MPR__GradWarp", "MPR__GradWarp__B1_Correction__N3", "MPR__GradWarp__B1_Correction__N3__Scaled"]
    touch(root, *(adni_file(ANN, "2011-01-20", n + 1, series_id=7, description=d) for n, d in enumerate(copies)))
    touch(
        root,
        f"ADNI/{ANN}/MPR-R/2011-01-20_09_30_00.0/I5/no_ids_in_this_name.dcm",
        adni_file(ANN, "2011-01-20", 6, series_id=8, description="MPRAGE_Repeat", time="09_45_00"),
        adni_file(ANN, "2011-01-20", 9, description="MPRAGE_Repeat_ND", time="09_45_00"),
    )
    result = run(root)
    assert sorted(result.rows("participant_id", "image_id")) == [(ANN, "I3"), (ANN, "I6")]
    assert result.reasons == [(ANN, "another copy of an acquisition")] * 5
    assert "ADNI has no diagnoses" in result.summary


def test_zips_are_merged_and_a_dicom_series_is_one_scan(root, run):
    series = f"ADNI/{ANN}/MPRAGE/2011-01-20_09_30_00.0/S7"
    first = zipped(root / "a.zip", *(f"{series}/ADNI_{ANN}_MR_MPRAGE_br_raw_1_{n}_S7_I1.dcm" for n in range(5)))
    second = zipped(root / "b.zip", adni_file(BOB, "2011-01-20", 2))
    with zipfile.ZipFile(root / "tables.zip", "w") as archive:
        archive.writestr("DXSUM.csv", "RID,EXAMDATE,DIAGNOSIS\n1,2011-01-20,1\n2,2011-01-20,3\n")
    result = run(second, root / "tables.zip", first, first)
    assert result.rows("image", "image_id", "diagnosis") == [
        (f"../download/a.zip/{series}", "I1", "NC"),
        (f"../download/b.zip/{adni_file(BOB, '2011-01-20', 2)}", "I2", "DAT"),
    ]
    assert run(root).table.equals(result.table)


@pytest.mark.parametrize(
    "lines",
    [
        ("image_id,subject_id,study_id,image_date,image_description,image_type", f"1,{ANN},5,2011-03-04,MPRAGE,x"),
        ("image_id,subject_id,image_date,series_type,series_description", f"1,{ANN},2011-03-04,T1w,Sag_3D"),
        ("Subject ID,Research Group,Study Date,Image ID", f"{ANN},CN,3/04/2011,1"),
        ("SubjectID,ScanDate,Sequence,SeriesID,ImageUID", f"{ANN},2011-03-04,MPRAGE,7,1"),
    ],
)
def test_loose_files_are_dated_by_any_image_table(root, run, lines):
    touch(root, f"ADNI_{ANN}_MR_MPRAGE_Br_20190216232854688_S7_I1.nii")
    dxsum(root, f"{ANN},bl,2011-03-01,1", f"{ANN},m96,2019-02-16,3")
    with pytest.raises(AlzooError, match="no date to find one by"):  # the name holds the day of processing
        run(root)
    write(root / "images.csv", *lines)
    assert run(root).rows("date", "subgroup") == [("2011-03-04", "pNC")]


@pytest.mark.parametrize(("dot", "first", "last"), [("_", "CN", "Dementia"), (".", "NL", "MCI to Dementia")])
def test_adnimerge_gives_the_age_at_the_scan_and_yields_to_dxsum(root, run, dot, first, last):
    touch(root, adni_file(ANN, "2011-01-20", 1), adni_file(ANN, "2014-01-20", 2))
    write(
        root / "ADNIMERGE_03Feb2025.csv",
        f"RID,PTID,VISCODE,EXAMDATE,EXAMDATE{dot}bl,DX{dot}bl,DX,AGE,PTGENDER",
        f"1,{ANN},bl,2011-01-20,2011-01-20,SMC,{first},70.5,Female",
        f"1,{ANN},m06,2011-07-20,2011-01-20,SMC,,70.5,Female",
        f"1,{ANN},m36,2014-01-20,2011-01-20,SMC,{last},70.5,Female",
    )
    assert run(root).rows("subgroup", "age", "sex", "enrolment_group") == [
        ("pNC", "70.5", "F", "SMC"),
        ("eDAT", "73.5", "F", "SMC"),
    ]
    dxsum(root, f"{ANN},bl,2011-01-20,1", f"{ANN},m36,2014-01-20,2")
    assert run(root).rows("subgroup", "age") == [("uNC", "70.5"), ("sMCI", "73.5")]


def test_reverters_other_dementias_and_contradictions(root, run):
    touch(root, *(adni_file(f"901_S_000{n}", "2011-01-20", n) for n in (1, 2, 3)))
    write(
        root / "DXSUM.csv",
        "RID,EXAMDATE,DIAGNOSIS,DXDDUE",
        *("1,2011-01-20,2,-4", "1,2012-01-20,1,-4", "2,2011-01-20,3,2", "3,2011-01-20,1,", "3,2011-01-20,3,1"),
    )
    result = run(root)
    assert result.rows("diagnosis", "subgroup") == [("MCI", "reverter"), ("", "other_dementia")]
    assert result.reasons == [("901_S_0003", "the diagnoses disagree")]


def test_a_table_saved_by_a_european_spreadsheet_gives_the_same_cohort(root, run):
    touch(root, adni_file(ANN, "2011-03-04", 1))
    header = "RID,EXAMDATE,EXAMDATE_bl,DX,AGE"
    write(root / "merge.csv", header, "1,2011-03-04,2011-03-04,MCI,70.5", "1,2012-03-20,2011-03-04,Dementia,70.5")
    clean = run(root).table
    lines = ["\ufeffMy export;;;;", "", header.lower().replace(",", ";"), "1;04.03.2011;04.03.2011;mci;70,5", ";;;;"]
    write(root / "merge.csv", *lines, "1;20.03.2012;04.03.2011;DEMENTIA;70,5")
    assert run(root).table.equals(clean)


def test_ambiguous_dates_are_refused_until_the_user_says(root, run):
    touch(root, adni_file(ANN, "2011-04-03", 1))
    dxsum(root, f"{ANN},bl,03/04/2011,1")
    with pytest.raises(AlzooError, match=r"line 2: the date '03/04/2011' is ambiguous.*--date_order"):
        run(root)
    assert run(root, date_order="dmy").column("diagnosis_gap_days") == ["0"]
    assert run(root, date_order="mdy").column("diagnosis_gap_days") == ["-30"]


def test_the_users_own_list_of_images_takes_its_diagnoses_from_dxsum(root, run):
    touch(root, "a.nii")
    own = write(root / "mine.csv", "path,PTID,scan date", f"a.nii,{ANN},2011-01-25")
    assert run(own, dxsum(root, f"{ANN},bl,2011-01-20,3")).rows("participant_id", "subgroup") == [(ANN, "sDAT")]


def test_an_id_with_a_thousands_separator_is_refused_rather_than_lost(root, run):
    touch(root, adni_file("901_S_1200", "2011-01-20", 1))
    write(root / "DXSUM.csv", "RID;EXAMDATE;DIAGNOSIS", "1.200;2011-01-20;1")
    with pytest.raises(AlzooError, match=r"line 2: RID is '1\.200'"):
        run(root)


@pytest.mark.parametrize(
    ("descriptions", "kept"),
    [
        ("MPRAGE MPRAGE_Repeat MPRAGE_GRAPPA2", [0, 1, 2]),
        ("MPRAGE_S2_DIS3D MPRAGE_S2_REPEAT MPRAGE_GRAPPA2", [0, 1, 2]),
        ("MPRAGE MPRAGE_Repeat MPR__GradWarp__N3 MPR__GradWarp MPR-R__GradWarp", [2, 4]),
        ("Sag_MPRAGE Sag_MPRAGE_ND Sag_MPRAGE_MPR_Tra Sag_MPRAGE_MPR_Cor IR-FSPGR ORIG_IR-FSPGR", [0, 4]),
    ],
)
def test_series_that_share_their_visits_time_and_have_no_series_id(root, run, descriptions, kept):
    for number, name in enumerate(descriptions.split()):
        touch(root, f"{ANN}/{name}/2018-03-01_11_00_00.0/I{number}/ADNI_{ANN}_MR_{name}__br_raw_2024_1.dcm")
    assert sorted(run(root).column("image_id")) == [f"I{number}" for number in kept]


def test_enrolment_groups_of_study_entry_and_of_adni_1(root, run):
    touch(root, *(adni_file(f"901_S_000{n}", "2011-01-20", n) for n in (1, 2, 3)))
    write(root / "Study_Entry.csv", "subject_id,entry_research_group", "901_S_0001,SMC")
    rows = ["901_S_0002,ADNI1,2011-01-20,LMCI,MCI", "901_S_0003,ADNI2,2011-01-20,LMCI,MCI"]
    write(root / "ADNIMERGE.csv", "PTID,ORIGPROT,EXAMDATE,DX_bl,DX", *rows)
    assert run(root, keep_unlabelled=True).column("enrolment_group") == ["SMC", "MCI", "LMCI"]


def test_adni_1_marks_another_dementia_in_its_own_column(root, run):
    touch(root, adni_file(ANN, "2007-01-20", 1), adni_file(BOB, "2007-01-20", 2))
    write(root / "DXSUM.csv", "PTID,EXAMDATE,DXCURREN,DXOTHDEM", f"{ANN},2007-01-20,3,1", f"{BOB},2007-01-20,3,-4")
    assert run(root).column("subgroup") == ["other_dementia", "sDAT"]
