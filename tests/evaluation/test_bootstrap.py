import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from alzoo.evaluation import evaluate_predictions, point_metrics
from alzoo.evaluation.metrics import Scores
from alzoo.evaluation.results import Resampled
from alzoo.evaluation.scored import Scored
from tests.evaluation.samples import coverage, repeated_scans


def test_intervals_cover_the_truth_in_95_of_100_studies_with_repeated_scans():
    shares = coverage(n_people=80, n_studies=600)
    assert all(0.93 <= share <= 0.97 for share in shares.values()), shares


@pytest.mark.parametrize("metric", ["auc", "balanced_accuracy"])
def test_a_mean_over_five_small_classes_has_an_interval_that_is_neither_too_narrow_nor_useless(metric):
    generator, stages = np.random.default_rng(0), np.arange(5)

    def study(people_in_a_class):
        targets = stages.repeat(people_in_a_class)
        return targets, special.softmax(-((generator.normal(targets)[:, None] - stages) ** 2) / 2, axis=1)

    def interval(targets, probabilities):
        people, scores = np.arange(len(targets)), Scores.of(probabilities)
        rows = pd.DataFrame({"participant_id": people})
        scored = Scored(rows=rows, classes=list("ABCDE"), people=people, targets=targets, scores=scores)
        return Resampled(scored, scores, replicates=400).estimates()[metric]

    truth = point_metrics(*study(5000))[metric]
    found = pd.DataFrame([interval(*study(5)) for _ in range(300)])
    assert 0.92 <= ((found["low"] <= truth) & (truth <= found["high"])).mean() <= 0.99


def test_copies_of_a_scan_do_not_narrow_an_interval():
    table = repeated_scans(np.random.default_rng(0), 40)
    once, copied = evaluate_predictions(table), evaluate_predictions(pd.concat([table] * 5))
    assert copied["n_scans"] == 5 * once["n_scans"]
    assert copied["auc"] == pytest.approx(once["auc"])
    assert copied["accuracy"] == pytest.approx(once["accuracy"])
    assert "repeat the image" in copied["warnings"][0]


def test_the_order_of_rows_changes_nothing():
    table = repeated_scans(np.random.default_rng(1), 40)
    assert evaluate_predictions(table.sample(frac=1, random_state=0))["auc"] == evaluate_predictions(table)["auc"]


@pytest.mark.parametrize("n_people", [2, 4, 30])
def test_people_who_are_all_half_right_give_no_interval_without_width(n_people):
    table = pd.DataFrame(
        {"participant_id": np.arange(n_people).repeat(2), "target": "NC", "p_DAT": [0.2, 0.8] * n_people}
    )
    metrics = evaluate_predictions(table)
    half_width = (1 - 0.025 ** (1 / n_people)) / 2
    assert metrics["accuracy"] == pytest.approx({"value": 0.5, "low": 0.5 - half_width, "high": 0.5 + half_width})
    assert metrics["brier"]["low"] is None


def test_a_difference_keeps_the_doubt_of_a_side_that_never_varies():
    ill = np.arange(40) % 2
    table = pd.DataFrame(
        {"participant_id": range(40), "target": ill, "p_1": ill, "age": 70 + 9 * ill + np.arange(40) % 11}
    )
    metrics = evaluate_predictions(table)
    gain, model = metrics["gain_over_baseline"]["auc"], metrics["auc"]
    assert gain["low"] < gain["value"] - (model["value"] - model["low"]) < 0 < gain["value"]


def test_a_perfect_score_on_few_people_is_not_certain():
    table = repeated_scans(np.random.default_rng(2), 12)
    metrics = evaluate_predictions(table.assign(p_DAT=np.where(table["target"] == "DAT", 0.9, 0.1)))
    exact = stats.binomtest(12, 12).proportion_ci()
    assert metrics["accuracy"] == pytest.approx({"value": 1, "low": exact.low, "high": 1})
    assert metrics["auc"]["low"] < metrics["accuracy"]["low"]
