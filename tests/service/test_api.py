import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import uvicorn

import alzoo
from alzoo.cli.main import run
from alzoo.imaging.reading import read_scan
from alzoo.service.app import create_app
from alzoo.service.archive import PatientArchive
from alzoo.service.models import load_models
from alzoo.service.server import listen
from tests.imaging.dicom_writer import write_series

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_HEADER = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.nii"\r\n\r\n'


@contextmanager
def in_thread(models, **limits):
    """The same app with small limits."""
    server = uvicorn.Server(uvicorn.Config(create_app(models, token="t", **limits), log_config=None))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(
                base_url=url, headers={"Authorization": "Bearer t"}, timeout=60, trust_env=False
            ) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def unfinished_upload(client, n_bytes):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as connection:
        fields = {"Host": "localhost", "Authorization": client.headers["Authorization"], "Content-Length": n_bytes}
        head = "".join(f"{name}: {value}\r\n" for name, value in (fields | FORM).items())
        connection.sendall(f"POST /predict HTTP/1.1\r\n{head}\r\n".encode() + FILE_HEADER)
        yield connection


def wait_for_queue(client, length):
    deadline = time.monotonic() + 30
    while client.get("/health").json()["queued"] != length:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def models(runs):
    return load_models(runs[1:])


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
    assert service.upload(paths[0], model="single").json()["p_DAT"] != pytest.approx(expected[0]["p_DAT"], abs=1e-5)
    assert service.upload(paths[0], model="absent").status_code == 404


def test_a_dicom_zip_is_scored_like_its_nifti_and_nothing_of_it_stays(service, archive, tmp_path):
    write_series(read_scan(archive / "Poe.nii.gz"), tmp_path / "study", PatientName="Poe^Edgar")
    study = Path(shutil.make_archive(tmp_path / "Poe", "zip", tmp_path / "study"))
    expected = service.upload(archive / "Poe.nii.gz", name="../Poe é.NII.GZ").json()
    assert expected["image"] == "Poe é.NII.GZ"
    assert service.upload(study).json()["p_DAT"] == pytest.approx(expected["p_DAT"], abs=1e-3)
    reason = service.upload(Path(shutil.make_archive(tmp_path / "many", "zip", archive))).json()["reason"]
    assert "many.zip/" in reason and str(service.temporary) not in reason
    assert not list(service.temporary.glob("alzoo*"))


def test_only_the_empty_page_and_the_description_need_no_token(service):
    described = service.client.get("/openapi.json").json()["paths"]
    assert "multipart/form-data" in described["/predict"]["post"]["requestBody"]["content"]
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        with httpx.Client(base_url=service.client.base_url, headers=headers, trust_env=False) as stranger:
            for path, methods in described.items():
                status = stranger.request(next(iter(methods)), path.format(number=0)).status_code
                assert status == (200 if path == "/health" else 401), path
            assert "Roe" not in stranger.get("/").text


def test_the_archive_lists_scans_in_time_order_and_none_from_outside(service, archive):
    response = service.client.get("/archive")
    poe, roe = response.json()
    assert [scan["date"][:4] for scan in roe["scans"]] == ["2018", "2019", "2021"]
    assert str(archive) not in response.text and "2 more lie outside" in service.log.read_text()
    row = service.client.post(f"/archive/{poe['scans'][0]['number']}/predict", params={"explain": True}).json()
    assert row["participant_id"] == "Poe" and row["p_DAT"] == service.upload(archive / "Poe.nii.gz").json()["p_DAT"]
    assert row["regions"][0]["guided_grad_cam"] > 0 and 0 < row["outside_brain"]["saliency"] < 1
    assert "in the model&#39;s training data" in row["report"] and str(archive) not in row["report"]
    assert [service.client.post(f"/archive/{n}/predict").status_code for n in (-1, 4)] == [404, 404]


@pytest.mark.parametrize(("image", "link"), [("a.nii", "a.nii"), ("a.hdr", "a.img"), ("series", "series/1.dcm")])
def test_a_file_that_links_out_of_the_archive_is_refused_when_asked_for(tmp_path, image, link):
    folder = tmp_path / "archive"
    (folder / "series").mkdir(parents=True)
    (folder / "cohort.tsv").write_text(f"image\tparticipant_id\n{image}\tp\n")
    (folder / "a.hdr").write_bytes(b"header")
    patients = PatientArchive(folder)
    (tmp_path / "outside").write_bytes(b"voxels")
    (folder / link).symlink_to(tmp_path / "outside")
    with pytest.raises(alzoo.ScanRefused, match="outside the archive"):
        patients.check(patients.rows[0]["image"])


def test_a_zip_of_bare_scans_is_an_archive_too(archive, tmp_path):
    (tmp_path / "scans").mkdir()
    shutil.copy(archive / "Poe.nii.gz", tmp_path / "scans")
    patients = PatientArchive(shutil.make_archive(tmp_path / "scans", "zip", tmp_path / "scans"))
    patients.check(patients.rows[0]["image"])
    assert [scan["image"] for patient in patients.patients() for scan in patient["scans"]] == ["scans.zip/Poe.nii.gz"]


def test_an_upload_over_the_limit_gets_413_whether_or_not_it_says_its_length(service, models):
    with unfinished_upload(service.client, 2**30 + 2**20) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    with in_thread(models, max_upload_bytes=2**20) as client:
        assert (
            client.post("/predict", headers=FORM, content=iter([FILE_HEADER, *[bytes(2**18)] * 5])).status_code == 413
        )
        assert client.post("/predict", files={"file": bytes(2**20)}).status_code == 422


def test_a_full_queue_answers_503_until_a_place_is_free(models):
    with in_thread(models, queue_size=1) as client:
        with unfinished_upload(client, 10_000):
            wait_for_queue(client, 1)
            response = client.post("/predict", files={"file": b"x"})
            assert response.status_code == 503 and int(response.headers["Retry-After"]) >= 1
        wait_for_queue(client, 0)
        assert client.post("/predict", files={"file": b"x"}).status_code == 422


@pytest.mark.parametrize(
    "body",
    [{}, {"json": {"file": "a"}}, {"files": {"scan": b"x"}}, {"files": {"file": b"x"}, "data": {"model": "single"}}],
)
def test_a_request_without_just_the_file_says_what_to_send(service, body):
    response = service.client.post("/predict", **body)
    assert response.status_code == 400 and "`file`" in response.json()["detail"]


def test_an_unforeseen_failure_is_logged_without_its_message(archive, runs, caplog):
    broken = load_models(runs[1:])
    broken["single"].predictor.preprocessing = lambda data: int(data["image"].name)
    with in_thread(broken, archive=PatientArchive(archive)) as client:
        assert client.post("/archive/0/predict").status_code == 500
    assert "ValueError" in caplog.text and "Roe" not in caplog.text


def test_mistakes_on_the_command_line_are_named(service, runs, capsys):
    for words, message in [
        (["--port", str(service.client.base_url.port)], "Choose another --port"),
        (["--port", "0", "--token", "two words"], "The token must be"),
        (["--port", "0", "--model", str(runs[0])], "Two models"),
        (["--port", "0", "--port", "1"], "--port is given 2 times"),
    ]:
        assert run(["serve", "--model", str(runs[0]), *words]) == 2
        assert message in capsys.readouterr().err
