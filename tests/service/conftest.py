import shutil

import pandas as pd
import pytest

import alzoo
from alzoo.cohorts import read_cohort
from tests.service.running import serving

NAME = "Roe <b>Jane</b>"


@pytest.fixture(scope="session")
def runs(small_bundle, cohort_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return [
        alzoo.train(small_bundle, cohort=cohort_dir, out=folder / name, epochs=1, folds=folds).path
        for name, folds in (("three", 3), ("single", 1))
    ]


@pytest.fixture(scope="session")
def archive(cohort_dir, tmp_path_factory):
    """One patient with two scans and a damaged one, another with one, and two rows that lead outside."""
    folder = tmp_path_factory.mktemp("archive")
    scans = read_cohort(cohort_dir / "cohort.tsv")["image"]
    for name, source in zip(("Roe_late.nii.gz", "Roe_early.nii.gz", "Poe.nii.gz"), scans, strict=False):
        shutil.copy(source, folder / name)
    (folder / "Roe_damaged.nii.gz").write_bytes((folder / "Poe.nii.gz").read_bytes()[:5000])
    (folder / "link.nii.gz").symlink_to(scans[0])
    rows = [
        ("Roe_late.nii.gz", NAME, "2021-03-04"),
        ("Roe_early.nii.gz", NAME, "2018-01-02"),
        ("Roe_damaged.nii.gz", NAME, "2019-06-07"),
        ("Poe.nii.gz", "Poe", "2022-01-01"),
        ("link.nii.gz", "Linked", "2020-01-01"),
        (scans[0], "Elsewhere", "2020-01-01"),
    ]
    pd.DataFrame(rows, columns=["image", "participant_id", "date"]).to_csv(folder / "cohort.tsv", sep="\t", index=False)
    return folder


@pytest.fixture(scope="session")
def service(runs, archive, tmp_path_factory):
    words = ["--model", runs[0], f"--model={runs[1]}", "--archive", archive]
    with serving(tmp_path_factory.mktemp("service"), *words) as running:
        yield running
    log = running.log.read_text()
    assert "Roe" not in log and "Poe" not in log and "Traceback" not in log
