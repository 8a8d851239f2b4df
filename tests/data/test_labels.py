import pandas as pd
import pytest

from alzoo import AlzooError
from alzoo.data.labels import choose_task

YEE = {"subgroup": {"sNC": "NC", "sDAT": "DAT"}, "diagnosis": ["NC", "DAT"]}
STAGES = {"enrolment_group": ["AD", "CN", "EMCI", "LMCI", "MCI"], "diagnosis": ["NC", "MCI", "DAT"]}


def task(columns, paper=YEE, label=None, classes=None):
    return choose_task(pd.DataFrame(columns), label=label, classes=classes, paper_tasks=paper)


def test_with_subgroups_only_stable_people_are_trained_on():
    found = task({"subgroup": ["sDAT", "eDAT", "pNC", "sNC"], "diagnosis": ["DAT", "DAT", "NC", "NC"]})
    assert (found.classes, found.label_map) == (["NC", "DAT"], {"sNC": "NC", "sDAT": "DAT"})
    with pytest.raises(AlzooError, match="needs two classes"):
        task({"subgroup": ["eDAT", "sNC"], "diagnosis": ["DAT", "NC"]})


@pytest.mark.parametrize(
    ("columns", "options", "classes"),
    [
        ({"subgroup": ["", "", ""], "diagnosis": ["DAT", "MCI", "NC"]}, {}, ["NC", "DAT"]),
        ({"diagnosis": ["DAT", "MCI", "NC"]}, {"label": "Diagnosis"}, ["NC", "MCI", "DAT"]),
        ({"diagnosis": ["DAT", "MCI", "NC"]}, {"classes": "MCI,NC"}, ["NC", "MCI"]),
        ({"diagnosis": ["patient", "control"]}, {}, ["control", "patient"]),
        ({"diagnosis": ["patient", "NC"]}, {}, ["NC", "patient"]),
        ({"age_group": ["younger", "", "older"]}, {"label": "age_group"}, ["older", "younger"]),
        ({"age_group": ["a", "b", "c"]}, {"label": "age_group", "classes": ("c", "a")}, ["c", "a"]),
        ({"enrolment_group": ["CN", "SMC", "AD", "MCI"]}, {"paper": STAGES}, ["AD", "CN", "MCI"]),
        ({"enrolment_group": ["CN", "AD"]}, {"paper": STAGES}, ["CN", "AD"]),
        ({"diagnosis": ["DAT", "NC"]}, {"paper": STAGES}, ["NC", "DAT"]),
    ],
)
def test_classes_come_from_the_column(columns, options, classes):
    assert task(columns, **options).classes == classes


def test_a_missing_column_or_class_is_named():
    with pytest.raises(AlzooError, match="--label age_group"):
        task({"age_group": ["a", "b"]}, label="agegroup")
    with pytest.raises(AlzooError, match="has no c, only a, b"):
        task({"group": ["a", "b"]}, label="group", classes=["a", "c"])


@pytest.mark.parametrize("classes", ["control case", "Healthy Disease", "well Patient", "AD- AD+", "FTD AD", "no yes"])
def test_the_ill_class_is_positive_where_the_words_are_known(classes, caplog):
    with caplog.at_level("INFO", "alzoo"):
        assert task({"group": classes.split()}, label="group").classes == classes.split()
    assert not caplog.text


def test_any_other_choice_of_positive_class_is_logged(caplog):
    with caplog.at_level("INFO", "alzoo"):
        task({"hand": ["right", "left"]}, label="hand")
    assert "The positive class is right. To make it left, pass --classes right,left." in caplog.text


def test_a_measurement_is_no_label():
    with pytest.raises(AlzooError, match="classes, not measurements"):
        task({"age": ["21.2", "70", "70", "81.5"]}, label="age")
    assert task({"CDR": ["0", "0.5", "1"] * 2}, label="CDR").classes == ["0", "0.5", "1"]
