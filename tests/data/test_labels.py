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
