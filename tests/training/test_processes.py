"""Two processes on loopback, under torchrun."""

import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch

import alzoo
from alzoo.tables import read_table


def torchrun(*words, cwd=None, **environment):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={port}", "-m"]
    command = [sys.executable, "-m", "torch.distributed.run", *launch, *map(str, words)]
    result = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]


def scores(folder):
    return read_table(folder / "predictions.tsv").sort_values(["participant_id", "session_id"])["p_DAT"].astype(float)


def test_two_processes_share_a_cold_cache_and_train_as_one_with_twice_the_batch(small_bundle, cohort_dir, tmp_path):
    # Without random draws on the ranks, and with an optimiser that does not magnify rounding, the two must agree.
    recipe = tmp_path / "plain.yaml"
    recipe.write_text(
        "{augmentation: [], dropout: 0.0, epochs: 2, folds: 2, validation_fraction: 0.3, train_precision: float32,"
        " one_scan_per_participant: true, batch_size: 2, select_by: auc,"
        " optimizer: {_target_: torch.optim.SGD, params: '@parameters', lr: 0.01}}"
    )
    bundle = shutil.copytree(small_bundle, tmp_path / "two")
    configs = ["configs/train.json", "configs/multi_gpu_train.json", str(recipe)]
    torchrun(
        *("monai.bundle", "run", "training", "--config_file", configs, "--dataset_dir", cohort_dir),
        cwd=bundle,
        ALZOO_CACHE_DIR=str(tmp_path / "cache"),
    )
    one = alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path / "one", recipe=recipe, batch_size=4)
    trained = read_table(bundle / "splits.tsv").query("role == 'train'").groupby("fold")["participant_id"].nunique()
    even = [int(fold) for fold, count in trained.items() if count % 2 == 0]  # an odd count draws one person twice
    assert even
    two = read_table(bundle / "predictions.tsv")
    assert two["image"].is_unique and len(two) == len(one.table)
    for fold in even:
        np.testing.assert_allclose(
            two.query(f"fold == '{fold}'")["p_DAT"].astype(float),
            one.table.query(f"fold == {fold}")["p_DAT"],
            atol=1e-3,
        )
    assert torch.load(bundle / "models" / "model.pt")["saved_size"] == 2


@pytest.fixture(scope="module")
def run(small_bundle, cohort_dir, tmp_path_factory):
    return alzoo.train(small_bundle, cohort=cohort_dir, out=tmp_path_factory.mktemp("run"), epochs=1).path


def test_two_processes_score_each_scan_once_as_one_does(run, cohort_dir, tmp_path):
    torchrun("alzoo", "predict", cohort_dir, "--model", run, "--out", tmp_path / "two")
    alzoo.predict(cohort_dir, model=run, out=tmp_path / "one")
    np.testing.assert_allclose(scores(tmp_path / "two"), scores(tmp_path / "one"), atol=1e-6)
    assert [path.name for path in (tmp_path / "two").glob("[!.]*")] == ["predictions.tsv"]


def test_each_rank_prepares_its_share_and_the_last_writes_the_table(small_bundle, cohort_dir, tmp_path, monkeypatch):
    scans = sorted(cohort_dir.rglob("*.nii.gz"))[:5]
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    assert alzoo.prepare(*scans, bundle=small_bundle, out=tmp_path).table is None
    assert len(list(tmp_path.glob("prepared/*"))) == 2
    monkeypatch.setenv("RANK", "0")
    assert alzoo.prepare(*scans, bundle=small_bundle, out=tmp_path).table["image"].tolist() == list(map(str, scans))
    assert len(list(tmp_path.glob("prepared/*"))) == 5
