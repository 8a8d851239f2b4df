import numpy as np
import pandas as pd
import pytest

from alzoo.cohorts.identity import certain_people, look_alike_note, match_people, people, same_scans
from alzoo.cohorts.timeline import timeline


def table(ids, **columns):
    return pd.DataFrame({"participant_id": ids, **columns})


@pytest.mark.parametrize(
    "ids",
    [
        ["901_S_0002", "sub-ADNI901S0002", "901_s_0002", "901S0002", "ADNI_901_S_0002", "901_S_0002_m12"],
        ["OAS1_0001", "sub-OASIS10001", "OAS1_0001_MR2"],
        ["OAS30001", "sub-OAS30001", "OAS30001_MR_d0129"],
        ["AIBL_12", "sub-AIBL0012", "aibl 12", "AIBL_12_m18"],
        ["007", "7", "7.0", "sub-007", "SUB-07", "Subject 7", "007_ses-M12", "７"],  # noqa: RUF001
        ["P 01", "p01", "P-1", "sub-P01", "P01_V2", "P01_baseline", "P01_visit-2_run-1"],
        ["ann", "sub-Ann_ses-a", "ANN"],
        ["Zoë", "Zoe\u0308"],
        ["SIM0-001", "sub-SIM0001"],
        ["sub-001", "clinicA_sub-001"],
    ],
)
def test_spellings_of_one_id(ids):
    for other in ids[1:]:
        assert people(table([ids[0], other])).nunique() == 1, other
        first, second = match_people(table([ids[0]]), table([other]))
        assert first == second, other


@pytest.mark.parametrize(
    "ids",
    [
        ["AD01", "CN01", "AD10", "AD_M01", "AD_M02", "AD_V1", "AD_V2", "patient01", "control01"],
        ["1-23", "12-3", "1-2", "2-1", "100", "10", "0"],
        ["901_S_0002", "901_S_00020", "AIBL_2", "OAS1_0002", "OAS2_0002", "miriad_2"],
        ["clinicA_sub-001", "clinicB_sub-001"],
        ["3fa1d0027", "3fa1d0028", "AIBL_2019_1", "AIBL_2019_2", "pat", "patrick", "rick", "?", "!", "", ""],
    ],
)
def test_different_people(ids):
    assert people(table(ids)).nunique() == len(ids)


def test_datasets_part_namesakes_across_tables_but_not_within_a_split():
    ours = table(["001", "901_S_0001", "12"], dataset=["Clinic A", "ADNI1", "AIBL"])
    new = table(
        ["clinic a_001", "001", "901_S_0001", "AIBL_12", "P001"], dataset=["Clinic A", "B", "ADNI2", "AIBL", "Clinic A"]
    )
    known, found = match_people(ours, new)
    assert np.isin(found, known).tolist() == [True, False, True, True, False]
    assert np.isin(*match_people(table(["12"]), ours)).all()
    assert np.isin(*match_people(table(["1"]), ours)).all()  # without a dataset it may be anyone's
    assert people(table(["001", "001", "P001"], dataset=["A", "B", "A"])).nunique() == 1


def test_a_shared_scan_joins_all_rows_of_both_ids():
    rows = table(["b", "a", "b", "c"], digest=["1", "2", "3", ""], scan_digest=["x", "x", "y", ""])
    assert people(rows).tolist() == ["a", "a", "a", "c"]
    assert same_scans(rows).tolist() == [0, 0, 1, 2]
    assert "a and b" in look_alike_note(rows, people(rows))
    assert look_alike_note(rows[2:], people(rows[2:])) == ""


def test_a_history_joins_only_those_who_are_certainly_one():
    rows = table(["007", "7", "sub-ADNI901S0002", "901_S_0002", "x", "x"], dataset=[*"AAABAB"])
    assert certain_people(rows).tolist() == ["007", "7", "901_S_0002", "901_S_0002", "A_x", "B_x"]


def visits(text):
    return [dict(zip(("session_id", "date", "age"), visit.split("/"), strict=False)) for visit in text.split()]


@pytest.mark.parametrize(
    "text",
    [
        "M0 M6 M12 M108",
        "sc baseline ses-M003 6months year1",
        "screening bl V2 V10",
        "baseline followup",
        "bl/2020-01-01 m6/ m12/2021-01-01",
        "V1/2020-01-01 V2/ V10/2021-01-01",
        "b/2020-01-01/70 a//70.5 c/2021-01-01/71",
        "V9/2020-01-01 V2/2021-01-01",
        "V2//70 V10//70",
        "d-001 d0000 d0129",
    ],
)
def test_visits_are_put_in_time_order(text):
    times = timeline(visits(text)[::-1]).times
    assert times == sorted(set(times), reverse=True)


@pytest.mark.parametrize(
    "text", ["a b", "/2020-01-01 /", "a//70 b//70", "m6 V2", "V9/2020-01-01 V2/2021-01-01 V5/", "/ /"]
)
def test_an_unknown_order_is_not_guessed(text):
    assert timeline(visits(text)) is None
