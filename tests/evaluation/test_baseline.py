import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from alzoo.errors import AlzooError
from alzoo.evaluation import check_columns, evaluate_predictions, headline
from alzoo.evaluation.baseline import Baseline
from alzoo.evaluation.scored import Scored
from alzoo.tables import as_text
from tests.evaluation.samples import make_run


def study(n_people=200, seed=0):
    """Brain volume and the model each know something that the other does not."""
    generator, ill = np.random.default_rng(seed), np.arange(n_people) % 2
    columns = {
        "participant_id": range(n_people),
        "target": np.where(ill, "DAT", "NC"),
        "nWBV": generator.normal(0.76 - 0.04 * ill, 0.04).round(3),
        "APOE": np.where(generator.random(n_people) < 0.2 + 0.5 * ill, "e4", generator.choice(["e2", "e3"], n_people)),
        "p_DAT": special.expit(generator.normal(ill - 0.5)),
    }
    return pd.DataFrame(columns)


def test_one_column_gives_its_own_auc_and_adds_to_the_model():
    table = study()
    metrics = evaluate_predictions(table, baseline="nwbv")
    auc = roc_auc_score(table["target"] == "DAT", -table["nWBV"])
    assert metrics["baseline"]["auc"]["value"] == pytest.approx(auc)
    assert metrics["gain_over_baseline"]["auc"]["value"] == pytest.approx(metrics["auc"]["value"] - auc)
    assert metrics["combined"]["auc"]["value"] > max(auc, metrics["auc"]["value"]) + 0.03
    assert metrics["combined_gain_over_baseline"]["auc"]["low"] > 0
    *_, alone, gain, _ = headline(metrics).splitlines()
    assert alone.startswith("nWBV alone: AUC")
    assert gain.endswith("not significant")


def test_categories_and_missing_values():
    table = study()
    table.loc[::7, ["APOE", "nWBV"]] = None
    table["MMSE"] = [29] + [None] * 199
    metrics = evaluate_predictions(table, baseline="APOE,MMSE")
    assert 0.65 < metrics["baseline"]["auc"]["value"] < 0.8
    assert metrics["baseline_method"]["predictors"] == ["APOE"]
    assert "Most rows lack MMSE" in metrics["baseline_method"]["description"]
    both = evaluate_predictions(table, baseline=["APOE", "nWBV"])
    assert both["baseline"]["auc"]["value"] > metrics["baseline"]["auc"]["value"]


def test_columns_are_checked_against_a_cohort():
    cohort = study(300).assign(note="", code=[f"scan {n}" for n in range(300)])
    check_columns(cohort, by="APOE,fold")
    for columns, message in {"nWVB": "Did you mean nWBV", "note": "is empty", "code": "300 different"}.items():
        for flag in ("baseline", "by"):
            with pytest.raises(AlzooError, match=f"--{flag} .*{message}"):
                check_columns(cohort, **{flag: columns})


def test_a_matched_study_gives_chance_and_no_less():
    table = study(20).assign(age=np.arange(60, 70).repeat(2), sex=list("FFMM" * 5))
    table["participant_id"] = np.random.default_rng(0).permutation(20)
    metrics = evaluate_predictions(table.assign(p_DAT=0.4))
    assert metrics["combined"]["auc"]["value"] == 0.5
    assert metrics["baseline"]["auc"]["low"] < metrics["baseline"]["auc"]["value"] == 0.5


def test_neither_baseline_nor_combination_learns_from_the_person_it_scores():
    table = make_run()["predictions"]
    own = (table["participant_id"] == "sub-004").to_numpy()

    def fitted(rows):
        scored = Scored.of(rows)
        baseline = Baseline(scored)
        return baseline.scores.probabilities, baseline.combined_with(scored.scores).probabilities

    # Ageing one of a person's scans must not move the scores of their other scans, but does move other people's.
    aged = table.assign(age=table["age"].mask(table.index == np.flatnonzero(own)[0], 110))
    for before, after in zip(fitted(table), fitted(aged), strict=True):
        moved = (before != after).any(axis=1)
        assert moved[own].tolist() == [True, False, False, False, False]
        assert moved[~own].any()
    assert evaluate_predictions(table.drop(columns=["age", "sex"]))["baseline"] is None


def test_a_single_split_or_outside_cohort_gets_a_baseline_from_the_training_participants():
    table = study()
    training, test = table[:180], table[180:]
    splits = as_text(training.assign(fold=0, role="train"))
    baseline = Baseline(Scored.of(test), "nWBV", [splits])
    assert "training and validation participants" in baseline.method["description"]
    relabelled = Baseline(Scored.of(test.assign(target="NC")), "nWBV", [splits])
    np.testing.assert_array_equal(relabelled.scores.probabilities, baseline.scores.probabilities)
    lacking = Baseline(Scored.of(test), "nWBV", [splits.drop(columns="nWBV")])
    assert "cross-validated" in lacking.method["description"]
    assert "cross-validated" in Baseline(Scored.of(table), "nWBV", [splits]).method["description"]
