import json
import shutil
import zipfile

import numpy as np
import pytest
import torch

import alzoo
from alzoo import AlzooError, ScanRefused
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.imaging.reading import read_scan
from alzoo.imaging.writing import write_scan
from alzoo.scoring import Predictor
from alzoo.tables import read_table, write_table


@pytest.fixture(scope="module")
def run(small_bundle, cohort_dir, tmp_path_factory):
    """One fold, trained enough for its scores to differ between scans."""
    out = tmp_path_factory.mktemp("run")
    return alzoo.train(small_bundle, cohort=cohort_dir, out=out, epochs=8, fold=0, validation_fraction=0).path


@pytest.fixture(scope="module")
def scans(cohort_dir):
    return sorted(cohort_dir.rglob("*.nii.gz"))


@pytest.fixture
def awkward_folder(scans, tmp_path):
    for name, source in (("a b/têta.nii.gz", scans[0]), ("c/têta.nii.gz", scans[-1])):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        shutil.copy(source, tmp_path / "in" / name)
    (tmp_path / "in" / "cut.nii.gz").write_bytes(scans[0].read_bytes()[:5000])
    return tmp_path / "in"


def test_one_bad_file_is_named_and_the_rest_are_scored(run, scans, awkward_folder, tmp_path):
    outcome = alzoo.predict(awkward_folder, tmp_path / "absent.nii", model=run, out=tmp_path / "out")
    table = read_table(tmp_path / "out" / "predictions.tsv").set_index("image")
    assert outcome.exit_status == 1 and len(outcome.refused) == 2
    assert table.columns[:6].tolist() == ["status", "reason", "target", "prediction", "p_NC", "p_DAT"]
    assert table.loc["../in/cut.nii.gz", ["status", "prediction", "p_DAT"]].tolist() == ["refused", "", ""]
    expected = [Predictor.load(run).predict(scan).probabilities["DAT"] for scan in (scans[0], scans[-1])]
    assert abs(expected[0] - expected[1]) > 1e-3
    found = table.loc[["../in/a b/têta.nii.gz", "../in/c/têta.nii.gz"], "p_DAT"].astype(float)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    with pytest.raises(AlzooError, match="already exists"):
        alzoo.predict(scans[0], model=run, out=tmp_path / "out")
    with pytest.raises(AlzooError, match=r"predictions\.tsv is in the way"):
        alzoo.predict(scans[0], model=run, out=run, overwrite=True)


def test_prepare_keeps_same_named_scans_apart_and_its_transform_leads_to_the_scan(awkward_folder, tmp_path):
    from alzoo.imaging.reslice import reslice

    table = alzoo.prepare(awkward_folder, out=tmp_path / "out").table
    assert table["status"].tolist().count("refused") == 1 and (tmp_path / "out" / "alignment.html").is_file()
    for row in table.query("status == 'ok'").itertuples():
        prepared = read_scan(str(tmp_path / "out" / row.prepared))
        assert prepared.affine[:3, 3].tolist() == [-90, -126, -72]
        again = reslice(read_scan(row.image), prepared.grid, np.loadtxt(tmp_path / "out" / row.transform))
        np.testing.assert_allclose(again / again.max(), prepared.voxels, atol=1e-4)


@pytest.mark.parametrize("name", ["yee2021", "solano2021", "odusami2022"])
def test_the_score_is_the_same_on_one_thread_and_two(name, trained, scans):
    predictor, threads, found = Predictor.load(trained(name)), torch.get_num_threads(), []
    try:
        for count in (1, 2):
            torch.set_num_threads(count)
            found.append(predictor.predict(scans[0]).probabilities["DAT"])
    finally:
        torch.set_num_threads(threads)
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_a_dicom_series_scores_as_its_nifti_and_other_images_are_refused(run, real_data, tmp_path):
    series = real_data / "dicom" / "enhanced.zip"
    write_scan(read_scan(str(series)), tmp_path / "converted.nii.gz")
    with zipfile.ZipFile(series) as archive:
        archive.extractall(tmp_path / "unpacked")
    inputs = [series, tmp_path / "unpacked", tmp_path / "converted.nii.gz"]
    assert np.ptp(alzoo.predict(*inputs, model=run, out=tmp_path / "out").table["p_DAT"].to_numpy()) < 1e-3
    with pytest.raises(ScanRefused, match="not a T1"):
        Predictor.load(run).predict(real_data / "not_t1" / "t2.nii.gz")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:1000]), "is damaged"),
        (lambda path: path.write_text("<html>"), "is damaged"),
        (lambda path: torch.save({"model": torch.load(path)}, path), "does not fit"),
        (lambda path: torch.save(dict(list(torch.load(path).items())[:-1]), path), "does not fit"),
        (
            lambda path: torch.save({k: v / 0 if v.ndim else v for k, v in torch.load(path).items()}, path),
            "not numbers",
        ),
    ],
)
def test_bad_weights_are_an_error_and_never_a_score(damage, message, run, scans, tmp_path):
    damage(shutil.copytree(run, tmp_path / "run") / "models" / "model.pt")
    with pytest.raises(AlzooError, match=f"model.pt.*{message}"):
        alzoo.predict(scans[0], model=tmp_path / "run", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_from_a_later_version_is_refused(run, tmp_path):
    record = shutil.copytree(run, tmp_path / "run") / "models" / "training.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 99}))
    with pytest.raises(AlzooError, match="Upgrade alzoo"):
        Predictor.load(tmp_path / "run")


def test_evaluation_refuses_trained_people_even_under_new_ids(run, cohort_dir, tmp_path):
    cohort = read_cohort(cohort_dir / "cohort.tsv")
    trained = read_cohort(run / "splits.tsv").query("fold == '0' and role == 'train'")
    outcome = alzoo.evaluate(model=run, cohort=cohort_dir, out=tmp_path / "own")
    assert set(outcome.table.query("status == 'refused'")["participant_id"]) == set(trained["participant_id"])
    assert outcome.metrics["n_scans"] == (~cohort["participant_id"].isin(trained["participant_id"])).sum()
    write_cohort(trained.assign(participant_id="new" + trained["participant_id"]), tmp_path / "renamed.tsv")
    renamed = alzoo.evaluate(model=run, cohort=tmp_path / "renamed.tsv", out=tmp_path / "renamed")
    assert (renamed.exit_status, renamed.metrics) == (2, None)


def test_predictions_on_trained_people_cannot_be_evaluated(run, cohort_dir, tmp_path):
    write_cohort(read_cohort(cohort_dir / "cohort.tsv")[:10], tmp_path / "some.tsv")
    assert "training data" in alzoo.predict(tmp_path / "some.tsv", model=run, out=tmp_path).summary
    with pytest.raises(AlzooError, match="whom the model was trained on"):
        alzoo.evaluate(predictions=tmp_path / "predictions.tsv", out=tmp_path / "metrics")
    again = alzoo.evaluate(predictions=run / "predictions.tsv", out=tmp_path / "metrics")
    assert again.metrics["auc"] == json.loads((run / "metrics.json").read_text())["auc"]


def test_evaluation_checks_the_saved_splits_for_overlap(run, cohort_dir, tmp_path):
    path = shutil.copytree(run, tmp_path / "run") / "splits.tsv"
    splits = read_table(path)
    write_table(splits.assign(participant_id="one"), path)
    with pytest.raises(AlzooError, match="one is on two sides of fold 0"):
        alzoo.evaluate(model=tmp_path / "run", cohort=cohort_dir, out=tmp_path / "out")


def test_a_second_job_on_one_folder_is_refused(run, scans, tmp_path, monkeypatch):
    predict = Predictor.predict

    def start_another(*args, **kwargs):
        with pytest.raises(AlzooError, match="Another job is writing"):
            alzoo.predict(scans[1], model=run, out=tmp_path, overwrite=True)
        return predict(*args, **kwargs)

    monkeypatch.setattr(Predictor, "predict", start_another)
    assert alzoo.predict(scans[0], model=run, out=tmp_path).table["image"].tolist() == [str(scans[0])]


def test_an_evaluation_that_scores_nothing_leaves_no_old_metrics(run, tmp_path):
    splits = read_cohort(run / "splits.tsv").query("fold == '0'")
    alzoo.evaluate(model=run, cohort=splits.query("role == 'test'"), out=tmp_path)
    alzoo.evaluate(model=run, cohort=splits.query("role == 'train'"), out=tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["predictions.tsv"]


def test_a_run_named_like_a_bundle_and_a_hash_in_a_path_are_taken_as_typed(run, scans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(run, "yee2021")
    shutil.copy(scans[0], "scan#1.nii.gz")
    assert alzoo.predict("scan#1.nii.gz", model="yee2021", out="out#1").exit_status == 0
    assert read_table("out#1/predictions.tsv")["image"].tolist() == ["../scan#1.nii.gz"]
