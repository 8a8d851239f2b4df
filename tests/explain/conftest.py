import pytest

import alzoo
from alzoo.imaging.writing import write_scan
from alzoo.scoring import Predictor
from tests.explain.atrophy import patient, write_cohort


@pytest.fixture(scope="package")
def run(small_bundle, tmp_path_factory):
    """Three folds of a small network that has learnt simulated atrophy."""
    cohort = write_cohort(tmp_path_factory.mktemp("atrophy"), 9)
    settings = {"label": "group", "classes": ["NC", "DAT"], "epochs": 12, "validation_fraction": 0.0}
    return alzoo.train(small_bundle, cohort=cohort, out=tmp_path_factory.mktemp("run"), **settings).path


@pytest.fixture(scope="package")
def predictor(run):
    return Predictor.load(run)


@pytest.fixture(scope="package")
def scan_file(tmp_path_factory):
    """A new person with advanced atrophy."""
    path = tmp_path_factory.mktemp("patient") / "t1.nii"
    write_scan(patient(0), path)
    return path


@pytest.fixture(scope="package")
def prediction(predictor, scan_file):
    return predictor.predict(scan_file)
