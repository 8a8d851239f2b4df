"""A job that is killed, or runs out of disk, resumes to the result of an unbroken one."""

import errno
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import alzoo
from alzoo import AlzooError
from alzoo.scoring import Predictor
from alzoo.scoring.journal import Journal
from alzoo.tables import read_table


@pytest.fixture(scope="module")
def unbroken(small_bundle, cohort_dir, tmp_path_factory):
    return alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path_factory.mktemp("unbroken"), epochs=4).path


def assert_same_run(run, expected):
    torch.testing.assert_close(*(torch.load(root / "models" / "model.pt") for root in (run, expected)), atol=0, rtol=0)
    for table, varying in (("predictions.tsv", "image"), ("history.tsv", "seconds")):
        assert read_table(run / table).drop(columns=varying).equals(read_table(expected / table).drop(columns=varying))


def test_a_killed_training_resumes_to_the_same_weights(small_bundle, cohort_dir, unbroken, tmp_path):
    command = ["train", small_bundle, "--cohort", cohort_dir, "--out", tmp_path, "--epochs", "4"]
    with subprocess.Popen([sys.executable, "-m", "alzoo", *command], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(tmp_path.glob("folds/fold[12].checkpoint.pt")):
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "report.html").exists()
    alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, epochs=4)
    assert_same_run(tmp_path, unbroken)


def test_a_disk_that_fills_mid_write_loses_only_an_epoch(small_bundle, cohort_dir, unbroken, tmp_path, monkeypatch):
    writes, write_bytes = [], Path.write_bytes

    def fill_up(path, content):
        writes.append(path)
        if len(writes) % 3 == 0:
            write_bytes(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        for _ in range(6):
            with pytest.raises(OSError, match="No space"):
                alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, epochs=4)
    alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path, epochs=4)
    assert_same_run(tmp_path, unbroken)
    assert not list(tmp_path.rglob(".*.pt"))


def interrupt_after(count, monkeypatch):
    add, added = Journal.add, []

    def add_then_stop(journal, index, fields):
        if len(added) == count:
            raise KeyboardInterrupt
        added.append(add(journal, index, fields))

    monkeypatch.setattr(Journal, "add", add_then_stop)


def test_predict_resumes_without_scoring_again_or_mixing_models(unbroken, trained, cohort_dir, tmp_path, monkeypatch):
    expected = alzoo.predict(cohort_dir, model=unbroken, out=tmp_path / "whole").table
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(20, patch)
        alzoo.predict(cohort_dir, model=unbroken, out=tmp_path / "out")
    with pytest.raises(AlzooError, match="holds another scoring: the model changed"):
        alzoo.predict(cohort_dir, model=trained("yee2021"), out=tmp_path / "out")
    scored, predict = [], Predictor.predict
    monkeypatch.setattr(Predictor, "predict", lambda *args, **kwargs: scored.append(0) or predict(*args, **kwargs))
    assert alzoo.predict(cohort_dir, model=unbroken, out=tmp_path / "out").table.equals(expected)
    assert len(scored) == len(expected) - 20
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["predictions.tsv"]


def test_prepare_resumes_and_notices_a_scan_that_changed_meanwhile(small_bundle, cohort_dir, tmp_path, monkeypatch):
    scans = [tmp_path / f"{name}.nii.gz" for name in "abcd"]
    for scan, source in zip(scans, sorted(cohort_dir.rglob("*.nii.gz")), strict=False):
        scan.write_bytes(source.read_bytes())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(2, patch)
        alzoo.prepare(*scans, bundle=small_bundle, out=tmp_path / "out")
    done = tmp_path / "out" / "prepared" / "0001_a.nii.gz"
    written = done.stat().st_mtime_ns
    scans[1].write_bytes(b"damaged")
    table = alzoo.prepare(*scans, bundle=small_bundle, out=tmp_path / "out").table
    assert table["status"].tolist() == ["ok", "refused", "ok", "ok"]
    assert done.stat().st_mtime_ns == written
