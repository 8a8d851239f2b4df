import functools
import os
from pathlib import Path

import pytest

import alzoo
from tests.small_bundle import assemble_small_bundle

# The real configs, cut down to a few steps.
TINY = {
    "yee2021": {"folds": 3, "epochs": 1},
    "solano2021": {"recipe": "demo", "epochs": 1, "test_fraction": 0.6},
    "odusami2022": {"recipe": "demo", "epochs": 1, "slices": 2},
}


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans, which is not part of the project."""
    folder = os.environ.get("ALZOO_TEST_DATA")
    if not folder:
        pytest.skip("ALZOO_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALZOO_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def cohort_dir(tmp_path_factory):
    """Twelve synthetic people, five each of sNC and sDAT, with `cohort.tsv`. Do not change it."""
    return alzoo.simulate(out=tmp_path_factory.mktemp("cohort"), subjects=12).path


@pytest.fixture(scope="session")
def trained(cohort_dir, tmp_path_factory):
    """`trained(name)` is a barely trained NC/DAT run of that bundle, made once. Do not change it."""

    @functools.cache
    def run(name):
        return alzoo.train(name, cohort=cohort_dir, out=tmp_path_factory.mktemp(name), **TINY[name]).path

    return run


@pytest.fixture(scope="session")
def small_bundle(tmp_path_factory):
    return assemble_small_bundle(tmp_path_factory.mktemp("bundle"))
