import numpy as np
import pytest

from alzoo.errors import AlzooError
from alzoo.evaluation import evaluate_predictions, read_predictions


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "p.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
        return read_predictions(tmp_path / "p.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "participant_id,target,p_NC,p_DAT|007,NC,0.75,0.25|b,DAT,0.1,0.9",
        "participant_id,target,p_DAT,p_NC|007,NC,0.25,0.75|b,DAT,0.9,0.1",
        "participant_id,target,p_DAT|007,NC,0.25|b,DAT,0.9",
        "participant_id,target,p_NC|007,NC,0.75|b,DAT,0.1",
        "participant_id,subgroup,p_DAT|007,smci,0.25|b,pMCI,0.9",
        "participant_id,target,p_DAT|007,CN,25%|b,Dementia,90%",
        "participant_id;target;p_DAT|007;nc;0,25|b;AD;0,9",
        "participant_id\ttarget\tp_DAT|007\tNC\t0,25|b\tDAT\t9e-1",
        "My model||Participant ID,TARGET,P_DAT|007,NC,0.25||b,DAT,0.9",
        "PARTICIPANT_ID,TARGET,P_NC,P_DAT|007,NC,0.75,0.25|b,DAT,0.1,0.9",
        "participant_id,target,p_nc,p_dat|007,NC,0.75,0.25|b,DAT,0.1,0.9",
        "participant_id,target,p_tau,p_DAT|007,NC,0.4,0.25|b,DAT,31.5,0.9",
        "participant_id,target,date,p_DAT|007,NC,01/02/2020,0.25|b,DAT,03/04/2020,0.9",
    ],
)
def test_every_spelling_gives_the_same_table(read, text):
    table = read(text)
    assert table["participant_id"].tolist() == ["007", "b"]
    assert table["target"].tolist() == ["NC", "DAT"]
    assert list(table.columns[-2:]) == ["p_NC", "p_DAT"]
    np.testing.assert_allclose(table[["p_NC", "p_DAT"]], [[0.75, 0.25], [0.1, 0.9]])


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("participant_id,target,p_AD,p_CN|a,CN,0.2,0.8|b,AD,0.9,0.1", ["CN", "AD"]),
        ("participant_id,target,p_patient|a,control,0.2|b,patient,0.9", ["control", "patient"]),
        ("participant_id,target,p_case,p_control|a,control,0.2,0.8|b,case,0.9,0.1", ["control", "case"]),
        ("participant_id,target,p_0,p_1|a,0.0,0.8,0.2|b,1.0,0.1,0.9", ["0", "1"]),
        ("participant_id,target,p_AD,p_CN,p_MCI|a,CN,0.33,0.34,0.32|b,AD,0.9,0.1,0", ["AD", "CN", "MCI"]),
    ],
)
def test_classes_follow_the_columns_but_dementia_is_positive(read, text, classes):
    metrics = evaluate_predictions(read(text))
    assert metrics["classes"] == classes
    assert metrics["accuracy"]["value"] == metrics["auc"]["value"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject,target,p_DAT|a,NC,0.2", "no column 'participant_id'"),
        ("participant_id,p_DAT|a,0.2", "no column 'target' or 'subgroup'"),
        ("participant_id,target,score|a,NC,0.2", "no probabilities"),
        ("participant_id,target,p_DAT", "no rows"),
        ("participant_id,target,p_DAT|a,NC,0.2|,NC,0.2", "line 3: participant_id is empty"),
        ("participant_id,target,p_DAT|a,NC,0.2|b,DAT,87", "line 3: p_DAT is 87, outside 0 to 1"),
        ("participant_id,target,p_DAT|a,NC,-1.3", "line 2: p_DAT is -1.3"),
        ("participant_id,target,p_DAT|a,NC,high", "line 2: p_DAT is 'high', not a number"),
        ("participant_id,target,p_NC,p_DAT|a,NC,0.6,0.6", "line 2: p_NC, p_DAT sum to 1.2"),
        ("participant_id,target,p_NC,p_DAT|a,NC,,0.6", "line 2: some probabilities are empty"),
        ("participant_id,target,p_DAT|a,NC,0.2|b,MCI,0.2|c,DAT,0.2", "line 3: target is 'MCI'"),
        ("participant_id,target,p_DAT|a,1,0.2|b,1,0.2", "line 2: target is '1', but the classes are NC, DAT"),
        ("participant_id,subgroup,p_DAT|a,sNC,0.2|b,pMIC,0.2", "line 3: subgroup is 'pMIC'"),
        ("participant_id,target,p_x|a,x,0.2|b,y,0.2|c,z,0.2", "only probability"),
        ("participant_id,target,Target,p_DAT|a,NC,DAT,0.2", "two columns mean 'target'"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(AlzooError, match=rf"p\.csv.*{message}"):
        read(text)


def test_rows_that_cannot_be_evaluated_are_counted(read):
    table = read(
        "participant_id,subgroup,p_DAT|a,sNC,0.2|b,sDAT,0.9|c,reverter,0.9|d,other_dementia,0.9|e,,0.9|f,sNC,|g,sNC,NA"
    )
    metrics = evaluate_predictions(table)
    assert metrics["n_scans"] == 2
    assert metrics["left_out"] == {"reverter": 1, "other_dementia": 1, "no true class": 1, "no score": 2}
    with pytest.raises(AlzooError, match="nothing to evaluate"):
        evaluate_predictions(table.tail(5))


def test_a_target_that_contradicts_its_subgroup_is_refused(read):
    with pytest.raises(AlzooError, match="line 3: target is NC, but the subgroup sDAT"):
        evaluate_predictions(read("participant_id,target,subgroup,p_DAT|a,NC,sNC,0.4|b,NC,sDAT,0.9"))


def test_a_stated_prediction_that_the_probabilities_contradict_is_reported(read):
    metrics = evaluate_predictions(read("participant_id,target,prediction,p_DAT|a,NC,DAT,0.4|b,DAT,DAT,0.9"))
    assert metrics["accuracy"]["value"] == 1
    assert "disagrees with its probabilities" in metrics["warnings"][0]
