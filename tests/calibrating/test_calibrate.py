import shutil

import monai
import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from scipy.special import softmax

import alzoo
from alzoo.cohorts import read_cohort
from alzoo.exporting.converting import run_onnx, run_torchscript
from alzoo.files import read_json, write_json
from alzoo.record import RECORD_FILE, TrainingRecord
from alzoo.scoring import Predictor
from alzoo.tables import read_table, write_table
from tests.bundle.format_1 import SCAN, unpack


@pytest.fixture(scope="module")
def run(small_bundle, cohort_dir, tmp_path_factory):
    return alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path_factory.mktemp("run"), epochs=1).path


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Other people, one scan each: five of each class, and an eleventh."""
    folder = alzoo.simulate(out=tmp_path_factory.mktemp("local"), subjects=12, seed=1, spacing_mm=2.5).path
    cohort = read_cohort(folder / "cohort.tsv").drop_duplicates("participant_id")
    stable = cohort["subgroup"].isin(["sNC", "sDAT"])
    return pd.concat([cohort[stable], cohort[~stable][:1].assign(diagnosis="NC", subgroup="sNC")], ignore_index=True)


@pytest.fixture(scope="module")
def calibrated(run, tmp_path_factory):
    return alzoo.calibrate(model=run, out=tmp_path_factory.mktemp("calibrated"), sensitivity=1.0).path


@pytest.fixture(scope="module")
def export(calibrated, tmp_path_factory):
    return alzoo.export(model=calibrated, out=tmp_path_factory.mktemp("export")).path


def maps_of(run):
    return np.array(TrainingRecord.load(run).model["network_def"]["calibration"])


def mapped(run, copy, scan):
    """The probability of DAT that the copy's maps make of the run's logits."""
    logits, maps = Predictor.load(run).predict(scan).logits.mean(-1).double().numpy(), maps_of(copy)
    return softmax(maps[:, :1] * logits + maps[:, 1:], axis=1).mean(0)[1]


def test_the_probabilities_reach_every_interface(run, calibrated, export, local, tmp_path):
    scan = local["image"][0]
    expected, predictor = mapped(run, calibrated, scan), Predictor.load(calibrated)
    assert abs(expected - Predictor.load(run).predict(scan).probabilities["DAT"]) > 0.005
    monai.bundle.run(
        config_file=str(export / "configs/inference.json"), bundle_root=str(export), dataset_dir=scan, run_id="run"
    )
    image = predictor.prepare(scan).as_tensor()[None]
    with torch.no_grad():
        found = {
            "predict": alzoo.predict(scan, model=calibrated, out=tmp_path / "scores").table["p_DAT"][0],
            "evaluate": alzoo.evaluate(model=calibrated, cohort=local[:1], out=tmp_path / "test").table["p_DAT"][0],
            "monai.bundle run": read_table(export / "eval/inference/predictions.tsv")["p_DAT"][0],
            "load of the run": monai.bundle.load(calibrated.name, bundle_dir=calibrated.parent)(image)[0, 1],
            "load of the export": monai.bundle.load(export.name, bundle_dir=export.parent)(image)[0, 1],
            "TorchScript": run_torchscript(export / "models/model.ts", image)[0, 1],
            "ONNX": run_onnx(export / "models/model.onnx", image)[0, 1],
        }
    assert {way: float(p) for way, p in found.items()} == pytest.approx(dict.fromkeys(found, expected), abs=1e-4)

    threshold = predictor.record.threshold
    properties = {entry.key: entry.value for entry in onnx.load(export / "models/model.onnx").metadata_props}
    assert read_json(export / "configs/metadata.json")["threshold"] == float(properties["threshold"]) == threshold
    assert f"from a probability of {threshold:.3f}" in (export / "docs/README.md").read_text(encoding="utf-8")
    assert not list(export.glob("*.tsv"))
    assert predictor.weights_digest != Predictor.load(run).weights_digest


def test_decisions_follow_the_threshold_also_in_a_table_that_has_left_its_run(calibrated, local, tmp_path):
    copy = shutil.copytree(calibrated, tmp_path / "copy")
    score = Predictor.load(copy).predict(local["image"][0]).probabilities["DAT"]
    threshold, unlikely = (score / 2, "DAT") if score < 0.5 else ((1 + score) / 2, "NC")
    write_json(copy / RECORD_FILE, read_json(copy / RECORD_FILE) | {"threshold": threshold})
    scan = local[:1].assign(diagnosis=unlikely, subgroup=f"s{unlikely}")
    assert alzoo.predict(scan, model=copy, out=tmp_path / "scores").table["prediction"].tolist() == [unlikely]
    metrics = alzoo.evaluate(predictions=tmp_path / "scores", out=tmp_path / "test").metrics
    assert (metrics["accuracy"]["value"], metrics["threshold"]) == (1, pytest.approx(threshold))


def test_the_threshold_meets_its_goal_on_the_scores_that_it_was_chosen_on(calibrated):
    scores, maps = read_table(calibrated / "calibration.tsv").query("target == 'DAT'"), maps_of(calibrated)
    own = maps[scores["fold"].astype(int)]
    logits = np.log(scores[["p_NC", "p_DAT"]].to_numpy(float))
    assert softmax(own[:, :1] * logits + own[:, 1:], axis=1)[:, 1].min() >= TrainingRecord.load(calibrated).threshold


def test_calibrating_again_replaces_the_calibration(run, calibrated, tmp_path):
    again, direct = (
        alzoo.calibrate(model=model, out=tmp_path / name, specificity=0.8).path
        for name, model in (("again", calibrated), ("direct", run))
    )
    assert maps_of(again) == pytest.approx(maps_of(calibrated))
    assert TrainingRecord.load(again) == TrainingRecord.load(direct) != TrainingRecord.load(calibrated)


def test_people_who_shaped_a_calibration_are_not_tested_again(run, calibrated, local, cohort_dir, tmp_path):
    own = read_cohort(cohort_dir / "cohort.tsv").query("subgroup == 'sNC'")[:1]
    assert "calibrated" in alzoo.evaluate(model=calibrated, cohort=own, out=tmp_path / "own").refused[0]

    source = shutil.copytree(calibrated, tmp_path / "source")
    write_table(pd.DataFrame({"participant_id": ["ancestor"]}), source / "inherited_participants.tsv")
    cohort = pd.concat([local[:-1], local[-1:].assign(participant_id="ancestor")], ignore_index=True)
    outcome = alzoo.calibrate(model=source, cohort=cohort, out=tmp_path / "local")
    assert (outcome.exit_status, outcome.metrics["n_participants"]) == (1, 10)
    expected = Predictor.load(run).predict(local["image"][0]).by_member[:, 1]
    stored = read_table(outcome.path / "calibration.tsv")["p_DAT"][:3].astype(float)
    assert stored.tolist() == pytest.approx(expected.tolist(), abs=1e-6)

    renamed = local[:1].assign(participant_id="renamed")
    later = pd.concat([renamed, cohort[-1:], own], ignore_index=True)
    table = alzoo.evaluate(model=outcome.path, cohort=later, out=tmp_path / "later").table
    assert table["status"].tolist() == ["refused", "refused", "ok"]  # the first calibration's people are free again


def test_training_a_calibrated_run_again_starts_uncalibrated(calibrated, cohort_dir, tmp_path):
    again = alzoo.train(calibrated, cohort=cohort_dir, out=tmp_path / "again", folds=1).path
    assert TrainingRecord.load(again).threshold is None
    assert [path.name for path in again.glob("*/*.json") if '"calibration"' in path.read_text(encoding="utf-8")] == []


def test_a_run_of_format_1_is_calibrated(tmp_path):
    run, _, before = unpack(tmp_path, "yee2021")
    table = read_table(run / "predictions.tsv").drop(columns="p_NC")
    write_table(table.assign(p_DAT=np.where(table["target"] == "DAT", 0.55, 0.45)), run / "predictions.tsv")  # timid
    copy = alzoo.calibrate(model=run, out=tmp_path / "copy").path
    after = Predictor.load(copy).predict(SCAN).probabilities["DAT"]
    assert after == pytest.approx(mapped(run, copy, SCAN), abs=1e-4) != before


def test_an_export_is_calibrated_on_a_cohort_and_says_that_it_was_synthetic(export, local, tmp_path):
    real = shutil.copytree(export, tmp_path / "real")
    write_json(real / RECORD_FILE, read_json(real / RECORD_FILE) | {"synthetic": False})
    with pytest.raises(alzoo.AlzooError, match="Give a labelled --cohort"):
        alzoo.calibrate(model=real, out=tmp_path / "copy")
    outcome = alzoo.calibrate(model=real, cohort=local[:-1], out=tmp_path / "copy")
    assert outcome.metrics["leakage"] is None
    assert not (outcome.path / "models/model.onnx").exists()  # it holds the earlier calibration
    table = alzoo.predict(local[-2:], model=outcome.path, out=tmp_path / "scores").table
    assert table["trained_on"].tolist() == ["yes", ""]
    assert table["caveat"].str.contains("calibrated on synthetic data").all()


def test_what_cannot_be_calibrated_is_refused_and_leaves_nothing(run, local, tmp_path):
    leaky = shutil.copytree(run, tmp_path / "leaky")
    write_json(leaky / RECORD_FILE, read_json(leaky / RECORD_FILE) | {"split": "image"})
    out = tmp_path / "copy"
    for message, arguments in {
        "split by image": {"model": leaky},
        "proportion": {"sensitivity": 90},
        "is the run itself": {"out": run, "overwrite": True},
        "Give it a column diagnosis": {"cohort": local[["image", "participant_id"]]},
        "needs 5 in each class": {"cohort": local[:1]},
    }.items():
        with pytest.raises(alzoo.AlzooError, match=message):
            alzoo.calibrate(**{"model": run, "out": out} | arguments)
    assert not out.exists()
