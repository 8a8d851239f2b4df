import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from alzoo.errors import AlzooError
from alzoo.evaluation import evaluate_predictions, headline
from alzoo.evaluation.baseline import with_baseline
from alzoo.evaluation.predictions import as_text
from alzoo.evaluation.scored import Scored
from tests.evaluation.samples import make_record, make_run, repeated_scans, yee_table


def percent(result, name):
    return 100 * result[name]["value"]


def test_yees_counts_give_back_the_papers_figures():
    metrics = evaluate_predictions(yee_table().drop(columns=["age", "sex", "site"]))
    assert metrics["n_scans"] == 7902
    assert [round(percent(metrics, name), 1) for name in ("specificity", "sensitivity")] == [79.5, 79.7]
    by_dataset = {name: round(percent(r, "balanced_accuracy"), 1) for name, r in metrics["by_dataset"].items()}
    assert by_dataset == {"ADNI": 72.3, "AIBL": 86.8, "OASIS": 80.7, "MIRIAD": 95.7}
    assert list(metrics["by_subgroup"]) == ["sNC", "uNC", "sMCI", "pNC", "pMCI", "eDAT", "sDAT"]
    assert round(percent(metrics["subgroups_by_dataset"]["ADNI"]["pNC"], "accuracy"), 1) == 29.7
    table_4 = {
        "sNC_vs_sDAT": {"AIBL": 90.7, "OASIS": 91.9},
        "sMCI_vs_pMCI": {"ADNI": 70.1, "AIBL": 65.2, "OASIS": 61.3},
    }
    for contrast, published in table_4.items():
        found = metrics["contrasts"][contrast]["by_dataset"]
        # The paper averaged rounded figures.
        assert {name: percent(found[name], "balanced_accuracy") for name in published} == pytest.approx(
            published, abs=0.1
        )


def test_metrics_need_neither_torch_nor_matplotlib():
    code = (
        "import sys, pandas; from alzoo.evaluation import evaluate_predictions as evaluate;"
        "evaluate(pandas.DataFrame({'participant_id': [1, 2], 'target': ['NC', 'DAT'], 'p_DAT': [0.2, 0.7]}));"
        "assert not {'torch', 'matplotlib'} & set(sys.modules);"
        "import alzoo.reports.evaluation; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_text_and_numbers_give_the_same_metrics():
    run = make_run(24)
    numbers = evaluate_predictions(run["predictions"].astype({"fold": float}), splits=run["splits"])
    text = evaluate_predictions(run["predictions"].astype(str), splits=run["splits"].astype(str))
    assert json.dumps(numbers, allow_nan=False) == json.dumps(text)
    assert list(text["by_fold"]) == ["0", "1", "2"]


def test_a_model_that_predicts_one_class_is_the_first_thing_said():
    table = repeated_scans(np.random.default_rng(0), 40, prevalence=0.1).assign(p_NC=0.9, p_DAT=0.1)
    lines = headline(evaluate_predictions(table, record=make_record())).splitlines()
    assert lines[0].startswith("The model predicts one class, NC")
    assert lines[1] == make_record().caveats[0]


def test_synthetic_rows_are_declared_without_a_record():
    table = repeated_scans(np.random.default_rng(0), 10)
    assert evaluate_predictions(table)["caveats"] == []
    assert "synthetic" in evaluate_predictions(table.assign(synthetic="yes"))["caveats"][0]


def test_bands_and_named_columns():
    table = pd.DataFrame(
        {
            "participant_id": range(16),
            "target": ["NC", "DAT"] * 8,
            "p_DAT": 0.4,
            "age": [59.9, 60, 69.9, 70, 80, -4, np.nan, 101] * 2,
            "years_to_conversion": [0.5, 1, 7, np.nan] * 4,
            "site": ["10", "2"] * 8,
            "MMSE": range(15, 31),
        }
    )
    metrics = evaluate_predictions(table, by=["mmse"])

    def sizes(name):
        return [(label, result["n_scans"]) for label, result in metrics[name].items()]

    assert sizes("by_age_band") == [
        ("under 60", 2),
        ("60 to under 70", 4),
        ("70 to under 80", 2),
        ("80 or more", 4),
        ("(not given)", 4),
    ]
    assert sizes("by_years_to_conversion") == [("under 1", 4), ("1 to under 2", 4), ("5 or more", 4)]
    assert "Ages such as '-4'" in metrics["warnings"][-1]
    assert sizes("by_site") == [("2", 8), ("10", 8)]
    assert sizes("by_MMSE") == [("under 19", 4), ("19 to under 23", 4), ("23 to under 26", 3), ("26 or more", 5)]
    with pytest.raises(AlzooError, match="Did you mean site"):
        evaluate_predictions(table, by=["sight"])


def test_the_baseline_is_fitted_on_each_folds_training_rows():
    run = make_run()
    table, splits = run["predictions"], run["splits"]
    table.loc[:9, "fold"] = -1

    def features(rows):
        return np.c_[rows["age"], rows["sex"] == "M"]

    by_fold = np.zeros((3, len(table)))
    for fold, rows in splits[splits["role"] == "train"].groupby("fold"):
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
        by_fold[fold] = model.fit(features(rows), rows["target"] == "DAT").predict_proba(features(table))[:, 1]
    expected = np.where(table["fold"] < 0, by_fold.mean(axis=0), by_fold[table["fold"], np.arange(len(table))])
    np.testing.assert_allclose(with_baseline(Scored.of(table), as_text(splits))[0].baseline[:, 1], expected, atol=1e-8)

    metrics = evaluate_predictions(table, splits=splits)
    assert "each fold's training rows" in metrics["baseline_method"]["description"]
    women = table["sex"] == "F"
    auc = roc_auc_score(table["target"][women] == "DAT", expected[women])
    assert metrics["by_sex"]["F"]["baseline"]["auc"]["value"] == pytest.approx(auc)
    gain = metrics["auc"]["value"] - metrics["baseline"]["auc"]["value"]
    assert metrics["gain_over_baseline"]["auc"]["value"] == pytest.approx(gain)


def test_without_splits_the_baseline_never_learns_from_the_person_it_scores():
    table = make_run()["predictions"]
    scored, method = with_baseline(Scored.of(table), None)
    assert "cross-validated by participant" in method["description"]
    own = (table["participant_id"] == "sub-004").to_numpy()
    # Ageing one of a person's scans must not move the baseline of their other scans, but does move other people's.
    aged = table.assign(age=table["age"].mask(table.index == np.flatnonzero(own)[0], 110))
    moved = (with_baseline(Scored.of(aged), None)[0].baseline != scored.baseline).any(axis=1)
    assert moved[own].tolist() == [True, False, False, False, False]
    assert moved[~own].any()
    assert evaluate_predictions(table.drop(columns=["age", "sex"]))["baseline"] is None


def test_leakage_is_counted_from_the_splits():
    run = make_run(24)
    table, splits = run["predictions"], run["splits"]
    assert set(evaluate_predictions(table, splits=splits)["leakage"].values()) == {0}
    table.loc[table["participant_id"] == "sub-000", "fold"] = 1
    metrics = evaluate_predictions(table, splits=splits)
    assert metrics["leakage"] == {"n_participants_in_train": 1, "n_participants_in_validation": 0}
    assert metrics["warnings"][0].startswith("Leakage: 1 of the 24")
    assert evaluate_predictions(table.assign(fold=""), splits=splits)["leakage"]["n_participants_in_train"] == 24


def test_repeat_scans_are_counted_as_for_miriad():
    series = {"a": [0.9, 0.8, 0.7], "b": [0.9, 0.4], "c": [0.1, 0.2], "d": [0.9]}
    rows = [(who, "DAT", score, str(n // 2)) for who, scores in series.items() for n, score in enumerate(scores)]
    rows += [("a", "NC", 0.1, "9"), ("e", "NC", 0.1, "0"), ("e", "NC", 0.3, "1")]
    table = pd.DataFrame(rows, columns=["participant_id", "target", "p_DAT", "session_id"])
    repeats = evaluate_predictions(table)["repeat_scans"]
    assert repeats["consistency"] == {
        "NC": {"always_right": 1, "sometimes_right": 0, "never_right": 0},
        "DAT": {"always_right": 1, "sometimes_right": 1, "never_right": 1},
    }
    assert (repeats["n_scans"], repeats["same_prediction"]["value"]) == (9, 0.75)
    assert repeats["same_visit"]["n_scans"] == 6
    assert evaluate_predictions(table.assign(p_DAT=0.3))["repeat_scans"]["icc"] is None


def test_the_icc_follows_from_a_one_way_anova_of_the_logit():
    table = repeated_scans(np.random.default_rng(0), 50)
    series = [special.logit(rows["p_DAT"]) for _, rows in table.groupby("participant_id") if len(rows) > 1]
    sizes, f = np.array([len(scans) for scans in series]), stats.f_oneway(*series).statistic
    k0 = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    icc = evaluate_predictions(table)["repeat_scans"]["icc"]
    assert icc["value"] == pytest.approx((f - 1) / (f + k0 - 1))
    assert icc["low"] < icc["value"] < icc["high"]
