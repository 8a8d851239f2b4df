import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import alzoo
from alzoo.cohorts import read_cohort, write_cohort
from alzoo.imaging.scan import Scan
from alzoo.imaging.writing import write_scan
from alzoo.scoring import Predictor
from tests.bundle import format_1
from tests.integrations.exports import MODELS, SCORES, TOLERANCE
from tests.integrations.label_server import DidNotStart, infer, scores, serving, train, wait_for

YEE = "yee2021_classification"
each_model = pytest.mark.parametrize("name", MODELS)


def own_app(folder):
    (folder / "main.py").write_text("from alzoo.integrations.label import AlzooApp\n")
    return folder


def with_foreign_weights(bundle, copy):
    shutil.copytree(bundle, copy)
    weights = torch.load(copy / "models" / "model.pt")
    torch.save({f"module.{key}": value for key, value in weights.items()}, copy / "models" / "model.pt")
    return copy


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def save_label(client, image, **label):
    files = {"label": ("label.json", json.dumps(label))}
    client.put("/datastore/label", params={"image": Path(image).name.split(".")[0]}, files=files).raise_for_status()


@pytest.fixture(scope="module")
def people(cohort_dir):
    """Three controls and three patients, with two scans each."""
    cohort = read_cohort(cohort_dir / "cohort.tsv").query("subgroup in ('sNC', 'sDAT')")
    cohort = cohort[cohort.duplicated("participant_id", keep=False)].groupby("participant_id").head(2)
    chosen = cohort.drop_duplicates("participant_id").groupby("subgroup").head(3)["participant_id"]
    return cohort[cohort["participant_id"].isin(chosen)]


@pytest.fixture(scope="module")
def app_dir(tmp_path_factory):
    return own_app(tmp_path_factory.mktemp("app"))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Each export of format 1, with the score that it gave."""
    folder = tmp_path_factory.mktemp("stored")
    unpacked = (format_1.unpack(folder, name) for name in format_1.RUNS[:3])
    return {export.rename(export.with_name(f"stored_{export.name}")): score for _, export, score in unpacked}


@pytest.fixture(scope="module")
def own(label_env, stored, exported, people, app_dir, tmp_path_factory):
    """Our app. Its datastore has all of `people`, and its cohort table all but the last scan."""
    studies = tmp_path_factory.mktemp("studies")
    images = [shutil.copy(image, studies) for image in people["image"]]
    write_cohort(people.assign(image=images).iloc[:-1], studies / "cohort.tsv")
    models = ",".join(map(str, [*(exported(name).bundle for name in MODELS), *stored]))
    with serving(label_env, app_dir, studies, models=models, cohort=studies / "cohort.tsv") as client:
        yield client


@pytest.fixture(scope="module")
def stock(label_env, stored, exported, people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    copy_app = ["monailabel", "apps", "--download", "--name", "monaibundle", "--output", folder]
    subprocess.run(copy_app, env=label_env, check=True, capture_output=True)
    app, studies = folder / "monaibundle", folder / "studies"
    (app / "model").mkdir()
    for bundle in [*(exported(name).bundle for name in MODELS), *stored]:
        (app / "model" / bundle.name).symlink_to(bundle)
    with_foreign_weights(exported("yee2021").bundle, app / "model" / "foreign_classification")
    studies.mkdir()
    for image in people["image"]:
        shutil.copy(image, studies)
    models = ",".join(path.name for path in (app / "model").iterdir())
    with serving(label_env, app, studies, models=models, zoo_source="ngc", sam2="false") as client:
        yield client


@each_model
@pytest.mark.parametrize("app", ["own", "stock"])
def test_scores_agree(app, name, request, label_env, two_scans):
    client = request.getfixturevalue(app)
    for scan, expected in zip(two_scans, SCORES, strict=True):
        found = scores(infer(client, f"{name}_classification", scan))
        assert found == pytest.approx([1 - expected, expected], abs=TOLERANCE / 2)
    assert "synthetic data" in client.get("/info/").json()["models"][f"{name}_classification"]["description"]


@pytest.mark.parametrize("app", ["own", "stock"])
def test_stored_exports_score_as_they_did(app, request, label_env, stored):
    for export, expected in stored.items():
        found = scores(infer(request.getfixturevalue(app), export.name, format_1.SCAN))
        assert found[1] == pytest.approx(expected, abs=1e-4)


def test_an_answer_has_the_decision_and_the_caveats(own, two_scans):
    answer = infer(own, YEE, two_scans[1]).json()
    assert (answer["decision"], answer["label_names"]) == ("DAT", {"NC": 0, "DAT": 1})
    assert "synthetic data" in " ".join(answer["caveats"])


def test_refusals_are_readable(own, exported, tmp_path):
    noise = tmp_path / "noise.nii.gz"
    write_scan(Scan(np.random.default_rng(0).random((90, 90, 90), np.float32), np.diag([2.0, 2, 2, 1])), noise)
    with pytest.raises(alzoo.ScanRefused) as refusal:
        Predictor.load(exported("yee2021").bundle).predict(noise)
    response = infer(own, YEE, noise)
    assert (response.status_code, response.json()) == (422, {"detail": f"The scan was refused: {refusal.value.reason}"})
    response = own.post(f"/infer/{YEE}", params={"image": "nobody"})
    assert (response.status_code, response.json()) == (422, {"detail": "The datastore has no image with that id."})


def test_training_needs_participants_keeps_them_apart_and_keeps_the_old_model(
    own, exported, people, app_dir, two_scans
):
    before, last = snapshot(exported("yee2021").bundle), people.iloc[-1]
    options = {"max_epochs": 1, "folds": 1, "split": "image"}
    save_label(own, last["image"], label="DAT")
    response = own.post(f"/train/{YEE}", params={"run_sync": True}, json=options)
    assert response.status_code == 422
    assert "1 of 12 labelled images have no participant_id" in response.json()["detail"]

    save_label(own, last["image"], label="DAT", participant_id=last["participant_id"])
    task = train(own, YEE, **options)
    assert task["status"] == "DONE", task["details"]
    run = app_dir / "model" / YEE / f"{YEE}-001"
    splits = read_cohort(run / "splits.tsv")
    assert sorted(splits["participant_id"]) == sorted(people["participant_id"])
    assert splits["role"].nunique() == 3
    assert splits.groupby("participant_id")["role"].nunique().eq(1).all()

    assert snapshot(exported("yee2021").bundle) == before
    assert scores(infer(own, YEE, two_scans[0]))[1] == pytest.approx(SCORES[0], abs=TOLERANCE)
    expected = list(Predictor.load(run).predict(two_scans[0]).probabilities.values())
    assert scores(infer(own, run.name, two_scans[0])) == pytest.approx(expected, abs=TOLERANCE)
    assert own.get("/info/").json()["train_stats"][YEE]["model"] == run.name


def test_labels_that_contradict_stop_training(own, people):
    first = people.iloc[0]
    for label, message in [
        ({"label": "NC", "participant_id": "somebody"}, f"is given to {first['participant_id']} and to somebody"),
        ({"label": "healthy"}, '"label" must be one of NC, DAT'),
    ]:
        save_label(own, first["image"], **label)
        response = own.post(f"/train/{YEE}", params={"run_sync": True}, json={})
        assert response.status_code == 422
        assert message in response.json()["detail"]
    own.delete("/datastore/label", params={"id": Path(first["image"]).name.split(".")[0], "tag": "final"})


def test_weights_that_do_not_fit_stop_our_server(label_env, exported, tmp_path):
    bundle = with_foreign_weights(exported("yee2021").bundle, tmp_path / "foreign")
    server = serving(label_env, own_app(tmp_path), tmp_path / "studies", models=bundle)
    with pytest.raises(DidNotStart, match="does not fit the network"), server:
        pass


def test_weights_that_do_not_fit_get_no_score_from_the_stock_app(stock, two_scans):
    assert infer(stock, "foreign_classification", two_scans[0]).status_code == 500
    wait_for(lambda: "The weights lack" in stock.log.read_text())


def test_the_stock_app_cannot_train_and_says_why(stock, exported, people):
    before = snapshot(exported("yee2021").bundle)
    for image in people["image"]:
        save_label(stock, image, label="NC")
    task = train(stock, YEE, max_epochs=1)
    assert task["status"] == "ERROR"
    assert "not split by participant" in " ".join(task["details"])
    assert snapshot(exported("yee2021").bundle) == before
