import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import alzoo
from alzoo.cohorts import read_cohort
from alzoo.imaging.reading import read_scan
from alzoo.imaging.scan import Scan
from alzoo.record import TrainingRecord
from alzoo.service.archive import PatientArchive
from alzoo.service.models import load_models
from tests.imaging.dicom_writer import T2, write_series
from tests.service.running import in_thread

NAME = "Roe <b>Jane</b>"
THRESHOLD = 0.3


def write_archive(folder, rows, columns=("image", "participant_id", "date", "session_id")):
    table = pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows])
    table.to_csv(folder / "cohort.tsv", sep="\t", index=False)
    return folder


@pytest.fixture(scope="session")
def runs(small_bundle, cohort_dir, tmp_path_factory):
    """Two runs of one bundle. The second has a threshold."""
    folder = tmp_path_factory.mktemp("runs")
    for name, folds in (("three", 3), ("single", 1)):
        alzoo.train(small_bundle, cohort=cohort_dir, out=folder / name, epochs=1, folds=folds)
    replace(TrainingRecord.load(folder / "single"), threshold=THRESHOLD).save(folder / "single")
    return [folder / "three", folder / "single"]


@pytest.fixture(scope="session")
def models(runs):
    return load_models(runs)


@pytest.fixture(scope="session")
def archive(cohort_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    scans = read_cohort(cohort_dir / "cohort.tsv").drop_duplicates("participant_id")["image"].tolist()
    for name, source in zip(("Roe_late", "Roe_early", "Poe", "a/t1", "b/t1"), scans, strict=False):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, folder / f"{name}.nii.gz")
    (folder / "Roe_damaged.nii.gz").write_bytes((folder / "Poe.nii.gz").read_bytes()[:5000])
    rows = [
        ("Roe_late.nii.gz", NAME, "2021-03-04"),
        ("Roe_early.nii.gz", NAME, "2018-01-02"),
        ("Roe_damaged.nii.gz", NAME, "2019-06-07"),
        ("Poe.nii.gz", "112", "2022-01-01"),
        ("a/t1.nii.gz", "12", "2020-02-02"),
        ("b/t1.nii.gz", "12", "2020-02-02"),
        (scans[0], "Elsewhere", "2020-01-01"),
    ]
    return write_archive(folder, rows)


@pytest.fixture(scope="session")
def study(archive, tmp_path_factory):
    """A DICOM study of Poe's head: an MPRAGE, a T1 spin echo of thick slices, and a T2."""
    folder = tmp_path_factory.mktemp("dicom") / "study"
    scan = read_scan(archive / "Poe.nii.gz")
    thick = Scan(scan.voxels[:, :, ::3], scan.affine @ np.diag([1, 1, 3, 1]))
    spin_echo = {"ScanningSequence": "SE", "RepetitionTime": 500, "EchoTime": 12, "InversionTime": None}
    write_series(scan, folder / "SE0002")
    write_series(thick, folder / "SE0003", number=3, description="T1 SE", **spin_echo)
    write_series(thick, folder / "SE0004", number=4, description="T2", **T2)
    return folder


@pytest.fixture(scope="session")
def service(models, archive):
    with in_thread(models, archive=PatientArchive(archive)) as running:
        yield running


@pytest.fixture(scope="session")
def p_dat(models, archive):
    """`p_dat(file, model)` is the library's own score of a file in the archive."""
    return cache(lambda file, model="three": models[model].predictor.predict(archive / file).probabilities["DAT"])
