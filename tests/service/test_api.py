import shutil
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
import torch

import alzoo
from alzoo.imaging.alignment import align
from alzoo.imaging.reading import read_scan
from alzoo.imaging.writing import write_scan
from tests.imaging.heads import like_t2
from tests.service.conftest import NAME, THRESHOLD
from tests.service.running import FILE_HEADER, FORM, in_thread, wait_until


def test_each_of_several_clients_gets_the_row_that_predict_writes(service, runs, archive, tmp_path):
    paths = [archive / name for name in ("Roe_late.nii.gz", "Roe_damaged.nii.gz", "Poe.nii.gz")]
    expected = alzoo.predict(*paths, model=runs[0], out=tmp_path).table.to_dict("records")
    assert abs(expected[0]["p_DAT"] - expected[2]["p_DAT"]) > 1e-4
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(service.upload, paths * 2))
    for response, row in zip(responses, expected * 2, strict=True):
        answer = response.json()
        assert response.status_code == {"ok": 200, "refused": 422}[row["status"]]
        assert answer["image"] == Path(row["image"]).name and "synthetic" in answer["caveat"]
        assert (answer["reason"], answer["prediction"]) == (row["reason"], row["prediction"])
        assert answer["p_DAT"] == (pytest.approx(row["p_DAT"], abs=1e-5) if row["status"] == "ok" else None)
    assert service.upload(paths[0], model="absent").status_code == 404


def test_an_answer_follows_the_threshold_and_names_its_weights_and_extras(service, models, archive, monkeypatch):
    predictor = models["single"].predictor
    logits = torch.tensor([0.6, 0.4]).log().reshape(1, 2, 1)
    prediction = replace(predictor.predict(archive / "Poe.nii.gz"), logits=logits, extras={"cognition": 1.5})
    monkeypatch.setattr(predictor, "predict", lambda _: prediction)
    answer = service.upload(archive / "Poe.nii.gz", model="single").json()
    assert THRESHOLD < answer["p_DAT"] < 0.5 and answer["prediction"] == "DAT"
    assert (answer["model"], answer["weights"], answer["cognition"]) == ("single", predictor.weights_digest, 1.5)


def test_a_zips_usable_series_is_scored_and_the_rest_are_listed(service, study, p_dat, tmp_path):
    response = service.upload(Path(shutil.make_archive(tmp_path / "study", "zip", study)))
    answer = response.json()
    assert answer["p_DAT"] == pytest.approx(p_dat("Poe.nii.gz"), abs=1e-3)
    assert [answer[key] for key in ("image", "participant_id", "date")] == ["study.zip", "X0042", "2020-01-02"]
    scored, thick, t2 = answer["scans"]
    assert scored == {"scan": answer["scan"], "label": "Patient X0042, 2020-01-02, series 2 MPRAGE", "reason": ""}
    assert "too coarse" in thick["reason"] and "T2-weighted" in t2["reason"]
    assert tempfile.gettempdir() not in response.text


def test_a_t1_is_told_from_a_t2_and_from_its_own_copy_by_the_voxels(service, archive, p_dat, tmp_path):
    scan = read_scan(archive / "Poe.nii.gz")
    write_scan(like_t2(scan, align(scan).affine), tmp_path / "a.nii")
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as both:
        both.write(tmp_path / "a.nii", "a.nii")
        both.write(archive / "Poe.nii.gz", "b.nii.gz")
        both.write(archive / "Poe.nii.gz", "c.nii.gz")
    answer = service.upload(tmp_path / "both.zip").json()
    assert answer["p_DAT"] == pytest.approx(p_dat("Poe.nii.gz"), abs=1e-5) and answer["series"] == "b.nii.gz"
    assert "T1" in answer["scans"][0]["reason"] and "a copy of" in answer["scans"][2]["reason"]


def test_files_of_one_name_are_kept_apart_and_inside_their_folder(service, archive):
    response = service.upload(archive / "Roe_damaged.nii.gz", archive / "Roe_damaged.nii.gz", name="../é?.NII.GZ")
    assert response.status_code == 422
    assert {scan["scan"] for scan in response.json()["scans"]} == {"é_.NII.GZ", "namesake 2/é_.NII.GZ"}


def test_an_upload_of_too_many_scans_or_files_is_refused_unread(service, monkeypatch):
    files = [("file", (f"{number}.nii", b"")) for number in range(65)]
    assert "65 scans, and the limit is 64" in service.client.post("/predict", files=files).json()["reason"]
    monkeypatch.setattr("alzoo.service.uploads.MAX_UPLOAD_FILES", 64)
    assert service.client.post("/predict", files=files).status_code == 413


def test_only_the_empty_page_and_the_description_need_no_token(service):
    described = service.client.get("/openapi.json").json()["paths"]
    assert "multipart/form-data" in described["/predict"]["post"]["requestBody"]["content"]
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        with httpx.Client(base_url=service.client.base_url, headers=headers, trust_env=False) as stranger:
            for path, methods in described.items():
                status = stranger.request(next(iter(methods)), path.format(number=0)).status_code
                assert status == (200 if path == "/health" else 401), path
            assert "Roe" not in stranger.get("/").text


def test_an_archived_scan_is_scored_by_its_number_and_explained(service, archive, p_dat):
    response = service.client.get("/archive")
    assert [patient["participant_id"] for patient in response.json()] == ["112", "12", NAME]
    assert str(archive) not in response.text and response.headers["Cache-Control"] == "no-store"
    number = service.scans_of("112")[0]["number"]
    row = service.client.post(f"/archive/{number}/predict", params={"explain": True}).json()
    assert (row["number"], row["participant_id"], row["trained_on"]) == (number, "112", "yes")
    assert row["p_DAT"] == pytest.approx(p_dat("Poe.nii.gz"), abs=1e-5)
    assert row["regions"][0]["region"] and 0 < row["outside_brain"]["saliency"] < 1
    assert "trained on this participant" in row["report"] and str(archive) not in row["report"]
    assert service.client.post("/archive/0/predict").status_code == 404


def test_an_upload_over_the_limit_gets_413_whether_or_not_it_says_its_length(service, models):
    with service.unfinished_upload(2**30 + 2**20) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    with in_thread(models, max_upload_bytes=2**20) as small:
        chunks = iter([FILE_HEADER, *[bytes(2**18)] * 5])
        assert small.client.post("/predict", headers=FORM, content=chunks).status_code == 413
        assert small.client.post("/predict", files={"file": bytes(2**20)}).status_code == 422


def test_a_full_queue_answers_503_until_a_place_is_free(models):
    with in_thread(models, queue_size=1) as small:
        with small.unfinished_upload(10_000):
            wait_until(lambda: small.client.get("/health").json()["queued"] == 1)
            response = small.client.post("/predict", files={"file": b"x"})
            assert response.status_code == 503 and int(response.headers["Retry-After"]) >= 1
        wait_until(lambda: small.client.get("/health").json()["queued"] == 0)
        assert small.client.post("/predict", files={"file": b"x"}).status_code == 422


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"json": {"file": "a"}},
        {"files": {"scan": b"x"}},
        {"files": {"file": b"x"}, "data": {"model": "single"}},
        {"content": b"x", "headers": {"Content-Type": "application/octet-stream"}},
    ],
)
def test_a_request_without_just_the_files_says_what_to_send(service, body):
    response = service.client.post("/predict", **body)
    assert response.status_code == 400 and "`file`" in response.json()["detail"]


def test_an_unforeseen_failure_is_logged_without_its_message(service, models, monkeypatch, caplog):
    monkeypatch.setattr(models["three"].predictor, "predict", int)
    assert service.client.post(f"/archive/{service.scans_of(NAME)[0]['number']}/predict").status_code == 500
    assert "ValueError" in caplog.text and "Roe" not in caplog.text
