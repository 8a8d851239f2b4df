import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from alzoo.evaluation import decide, point_metrics
from alzoo.evaluation.curves import reliability, roc_points
from alzoo.evaluation.metrics import Scores, WeightedMetrics


def draw(seed, n_classes, n=150):
    """Probabilities in twentieths, so that ties are common."""
    generator = np.random.default_rng(seed)
    targets = generator.integers(n_classes, size=n)
    leaning = generator.dirichlet(np.ones(n_classes), n) + 0.3 * np.eye(n_classes)[targets]
    counts = np.array([generator.multinomial(20 - n_classes, row / row.sum()) for row in leaning]) + 1
    return targets, counts / 20


def by_sklearn(targets, probabilities, weights):
    n_classes, predicted = probabilities.shape[1], probabilities.argmax(axis=1)
    truth, options = np.eye(n_classes)[targets], {"sample_weight": weights}
    precision, recall, f1, _ = sk.precision_recall_fscore_support(targets, predicted, zero_division=0, **options)
    tables = sk.multilabel_confusion_matrix(targets, predicted, **options)
    per_class = {
        "auc": sk.roc_auc_score(truth, probabilities, average=None, **options),
        "sensitivity": recall,
        "specificity": tables[:, 0, 0] / tables[:, 0].sum(axis=1),
        "precision": precision,
        "f1": f1,
    }
    briers = [sk.brier_score_loss(truth[:, k], probabilities[:, k], **options) for k in range(n_classes)]
    return {
        **{name: values[1] if n_classes == 2 else values.mean() for name, values in per_class.items()},
        **{f"{name}/{k}": value for name, values in per_class.items() for k, value in enumerate(values)},
        "accuracy": sk.accuracy_score(targets, predicted, **options),
        "balanced_accuracy": sk.balanced_accuracy_score(targets, predicted, **options),
        "auc_micro": sk.roc_auc_score(truth, probabilities, average="micro", **options),
        "auc_macro": sk.roc_auc_score(truth, probabilities, average="macro", **options),
        "log_loss": sk.log_loss(targets, probabilities, **options),
        "brier": briers[1] if n_classes == 2 else sum(briers),
    }


@pytest.mark.parametrize("n_classes", [2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_the_sample_and_its_replicates_agree_with_scikit_learn(seed, n_classes):
    targets, probabilities = draw(seed, n_classes)
    participants = np.arange(len(targets)) // 3
    weights = np.random.default_rng(seed).integers(4, size=(50, 3)).astype(np.int32)
    weights[:, 0] = 1
    metrics = WeightedMetrics(targets, Scores.of(probabilities), participants, detailed=True)
    values = metrics(weights)
    for replicate in range(3):
        expected = by_sklearn(targets, probabilities, weights[participants, replicate])
        assert {name: row[replicate] for name, row in values.items()} == pytest.approx(expected)
    assert (metrics.confusion == sk.confusion_matrix(targets, probabilities.argmax(axis=1))).all()
    points = point_metrics(targets, probabilities)
    assert points == pytest.approx({name: values[name][0] for name in points})


def test_curves_agree_with_scikit_learn():
    targets, probabilities = draw(0, 2)
    false, true, _ = sk.roc_curve(targets, probabilities[:, 1], drop_intermediate=False)
    np.testing.assert_allclose(roc_points(targets == 1, probabilities[:, 1]), (false, true))
    observed, predicted = calibration_curve(targets, probabilities[:, 1], n_bins=10)
    bins = reliability(targets, probabilities)
    np.testing.assert_allclose([(row["observed"], row["predicted"]) for row in bins], np.c_[observed, predicted])


def test_a_score_of_exactly_one_half_is_negative():
    assert decide(np.array([[0.5, 0.5], [0.499, 0.501], [0.49, 0.5]])).tolist() == [0, 1, 0]


def test_what_one_class_cannot_define_is_none():
    values = point_metrics(np.array([0, 0]), np.array([[0.9, 0.1], [0.2, 0.8]]))
    undefined = {name for name, value in values.items() if value is None}
    assert undefined == {"auc", "balanced_accuracy", "sensitivity", "precision", "f1"}
    assert values["accuracy"] == values["specificity"] == 0.5


def test_an_absent_class_is_left_out_of_the_averages():
    values = point_metrics(np.array([0, 1, 1]), np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.2, 0.7]]))
    assert (values["balanced_accuracy"], values["auc"]) == (0.75, 1.0)


@pytest.mark.parametrize("probabilities", [np.empty((0, 2)), np.array([[np.nan, np.nan], [0.2, 0.8]])])
def test_no_rows_or_a_diverged_network_give_no_numbers(probabilities):
    assert set(point_metrics(np.arange(len(probabilities)), probabilities).values()) == {None}
