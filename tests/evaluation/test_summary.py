import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from alzoo.errors import AlzooError
from alzoo.evaluation import evaluate_predictions, headline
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


def test_leakage_is_counted_from_the_splits():
    run = make_run(24)
    table, splits = run["predictions"], run["splits"]
    assert set(evaluate_predictions(table, splits=splits)["leakage"].values()) == {0}
    table.loc[table["participant_id"] == "sub-000", "fold"] = 1
    metrics = evaluate_predictions(table, splits=splits)
    assert metrics["leakage"] == {"n_participants_in_train": 1, "n_participants_in_validation": 0}
    assert metrics["warnings"][0].startswith("Leakage: 1 of the 24")
    assert evaluate_predictions(table.assign(fold=""), splits=splits)["leakage"]["n_participants_in_train"] == 24


def test_a_leak_is_found_under_another_spelling_and_an_unknown_overlap_is_never_zero():
    run = make_run(24)
    table, splits, unknown = run["predictions"], run["splits"], make_record(overlap_known=False)
    assert evaluate_predictions(table, splits=splits, record=unknown)["leakage"] is None
    table.loc[table["participant_id"] == "sub-000", ["participant_id", "fold"]] = ["SUB-0", 1]
    leakage = evaluate_predictions(table, splits=splits, record=unknown)["leakage"]
    assert leakage == {"n_participants_in_train": 1, "n_participants_in_validation": None}


def test_ids_that_look_alike_are_resampled_together():
    table = pd.DataFrame({"participant_id": ["007", "7", "8"], "target": "NC", "p_DAT": 0.2})
    assert evaluate_predictions(table)["n_participants"] == 2


def test_folds_that_each_predict_one_class_are_named_and_their_aucs_shown():
    table = make_run(36)["predictions"].drop(columns="p_NC")
    table["p_DAT"] = 0.3 * table["p_DAT"] + np.where(table["fold"] == 1, 0.6, 0.1)
    metrics = evaluate_predictions(table)
    assert [text[:31] for text in metrics["warnings"]] == [
        "Fold 0 predicts one class, NC, ",
        "Fold 1 predicts one class, DAT,",
        "Fold 2 predicts one class, NC, ",
    ]
    aucs = [roc_auc_score(rows["target"] == "DAT", rows["p_DAT"]) for _, rows in table.groupby("fold")]
    assert metrics["mean_fold_auc"] == pytest.approx(np.mean(aucs))
    assert f"{aucs[2]:.3f}; mean {np.mean(aucs):.3f}. The pooled AUC is lower" in headline(metrics)


def test_results_follow_the_records_threshold_or_the_tables():
    table = pd.DataFrame({"participant_id": range(4), "target": ["NC", "NC", "DAT", "DAT"]})
    table["p_DAT"] = [0.1, 0.2, 0.3, 0.6]
    table["p_NC"] = 1 - table["p_DAT"]
    at_half, at_threshold = [[2, 0], [1, 1]], [[2, 0], [0, 2]]
    assert evaluate_predictions(table)["confusion"] == at_half
    assert evaluate_predictions(table, record=make_record(threshold=0.3))["confusion"] == at_threshold
    metrics = evaluate_predictions(table.assign(threshold=0.3, prediction=table["target"]))
    assert (metrics["confusion"], metrics["threshold"], metrics["warnings"]) == (at_threshold, 0.3, [])
    assert evaluate_predictions(table.assign(threshold=977), record=make_record())["confusion"] == at_half
    with pytest.raises(AlzooError, match="line 2: threshold is '977'"):
        evaluate_predictions(table.assign(threshold=977))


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


def test_scans_that_the_whole_ensemble_scored_are_not_a_fold():
    table = pd.DataFrame({"participant_id": range(12), "target": ["NC", "DAT"] * 6, "fold": [*"00001111", *[""] * 4]})
    table["p_DAT"] = [0.2, 0.8] * 4 + [0.8, 0.2] * 2
    metrics = evaluate_predictions(table.assign(p_NC=1 - table["p_DAT"]), record=make_record())
    assert list(metrics["by_fold"]) == ["0", "1", "whole ensemble"]
    assert "AUC by fold: 1.000, 1.000; mean 1.000" in headline(metrics)
