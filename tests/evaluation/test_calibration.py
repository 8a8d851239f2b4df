import numpy as np
import pandas as pd
import pytest
from scipy import special

from alzoo.errors import AlzooError
from alzoo.evaluation import point_metrics
from alzoo.evaluation.calibration import calibrate, choose_threshold
from alzoo.evaluation.scored import Scored
from alzoo.reports.calibration import calibration_section
from alzoo.reports.evaluation import write_evaluation
from tests.evaluation.samples import make_record

SCALES, SHIFTS = np.array([0.02, 1, 2.5]), np.array([0.0, 2.5, -3])


def by_fold(scored):
    """Each row is scored by the one of three members that its fold names."""
    own = scored.column("fold").astype(int)[:, None] == np.arange(3)
    return np.where(own[..., None], scored.probabilities[:, None], np.nan)


def miscalibrated(n_people, n_classes=2, *, separation=1.2, seed=0):
    """Three folds that each distort the true probabilities in their own way; and those probabilities."""
    generator = np.random.default_rng(seed)
    targets, folds = np.arange(n_people) % n_classes, np.arange(n_people) // n_classes % 3
    logits = separation * generator.normal(separation * np.eye(n_classes)[targets])
    distorted = special.softmax(SCALES[folds, None] * logits + SHIFTS[folds, None] * np.eye(n_classes)[0], axis=1)
    classes = np.array(["NC", "DAT", "MCI"][:n_classes])
    table = pd.DataFrame({"participant_id": range(n_people), "target": classes[targets], "fold": folds})
    table[[f"p_{name}" for name in classes]] = distorted
    return Scored.of(table), special.softmax(logits, axis=1)


def calibrated(scored, **goal):
    return calibrate(scored, by_fold(scored), **goal)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_folds_distortion_is_undone(n_classes):
    scored, truth = miscalibrated(900, n_classes)
    calibration = calibrated(scored)
    np.testing.assert_allclose([fit.scale for fit in calibration.maps], 1 / SCALES, rtol=0.25)
    assert np.abs(calibration.after.probabilities - truth).mean() < 0.04
    before, after = (point_metrics(scored.targets, p) for p in (scored.probabilities, calibration.after.probabilities))
    assert after["auc"] > before["auc"] + 0.05
    assert (calibration.threshold is None) == (n_classes == 3)


@pytest.mark.parametrize(("scale", "method"), [(1, "no rescaling"), (4, "one map for all folds")])
def test_no_more_is_fitted_than_the_scores_need(scale, method):
    scored, truth = miscalibrated(200)
    rows = scored.rows.copy()
    rows[["p_NC", "p_DAT"]] = special.softmax(scale * np.log(truth), axis=1)
    calibration = calibrated(Scored.of(rows))
    assert method in calibration.method
    assert np.abs(calibration.after.probabilities - truth).mean() < 0.04


def test_no_row_is_judged_by_what_was_fitted_on_it():
    scored, _ = miscalibrated(60)
    twice = pd.concat([scored.rows, scored.rows[:1]], ignore_index=True)
    changed = twice.copy()
    changed.loc[60, ["p_NC", "p_DAT"]] = [0.49, 0.51]
    first, second = (calibrated(Scored.of(rows)).predictions[["p_DAT", "threshold"]] for rows in (twice, changed))
    moved = (first != second).any(axis=1)
    assert not moved[0]
    assert moved[1:60].any()


def test_a_few_separable_people_do_not_make_it_certain():
    scored, _ = miscalibrated(12, separation=2.5, seed=1)
    by_member = np.concatenate([by_fold(scored), np.full((12, 1, 2), np.nan)], axis=1)
    calibration = calibrate(scored, by_member)
    fitted = np.nanmean([fit(by_member[:, k]) for k, fit in enumerate(calibration.maps)], axis=0)
    assert (fitted.argmax(axis=1) == scored.targets).all()
    assert fitted.max() < 0.97
    assert all(0 < fit.scale < np.inf for fit in calibration.maps)


def test_a_local_cohort_moves_every_member_to_its_prevalence():
    scored, truth = miscalibrated(800)
    rare = (scored.targets == 0) | (np.arange(800) % 8 == 1)
    calibration = calibrate(scored[rare], np.stack([truth[rare]] * 2, axis=1))
    assert calibration.after.probabilities[:, 1].mean() == pytest.approx(0.2, abs=0.01)


def test_thresholds_meet_their_goal_with_nothing_to_spare():
    scores, positive = np.arange(1, 9) / 10, np.array([0, 0, 1, 0, 0, 1, 1, 1], dtype=bool)
    assert choose_threshold(positive, scores) == pytest.approx(0.55)
    assert choose_threshold(positive, scores, sensitivity=0.9) == pytest.approx(0.25)
    assert choose_threshold(positive, scores, sensitivity=0.5) == pytest.approx(0.65)
    assert choose_threshold(positive, scores, specificity=0.75) == pytest.approx(0.45)


def test_what_cannot_be_calibrated_is_refused():
    scored, _ = miscalibrated(30)
    for rows, goal, message in [
        (scored, {"sensitivity": 90}, "proportion"),
        (scored, {"sensitivity": 0.9, "specificity": 0.9}, "one of them"),
        (miscalibrated(30, 3)[0], {"specificity": 0.9}, "needs two classes"),
        (miscalibrated(8)[0], {}, "NC has 4 held-out participants"),
    ]:
        with pytest.raises(AlzooError, match=message):
            calibrated(rows, **goal)


def test_the_report_gives_the_cross_validated_figures(tmp_path):
    calibration = calibrated(miscalibrated(300)[0], sensitivity=0.9)
    record, after = make_record(threshold=calibration.threshold), calibration.after
    sections = [calibration_section(calibration)]
    metrics = write_evaluation(calibration.predictions, tmp_path, record=record, sections=sections)
    assert metrics["sensitivity"]["value"] == after.predicted[after.targets == 1].mean() == pytest.approx(0.9, abs=0.03)
    assert (metrics["threshold"], metrics["warnings"]) == (calibration.threshold, [])
    assert "chosen for a sensitivity of 90%" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "figures/reliability.svg").is_file()
