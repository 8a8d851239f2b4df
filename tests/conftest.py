import os
from pathlib import Path

import pytest
from filelock import FileLock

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


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` is a folder that `make(folder)` has filled, once for all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared"
    shared.mkdir(exist_ok=True)

    def folder(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                (shared / name).mkdir(exist_ok=True)
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(made_once):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALZOO_CACHE_DIR", str(made_once("cache", lambda folder: None)))
        yield


@pytest.fixture(scope="session")
def cohort_dir(made_once):
    """Twelve synthetic people, five each of sNC and sDAT, with `cohort.tsv`. Do not change it."""
    return made_once("cohort", lambda folder: alzoo.simulate(out=folder, subjects=12))


@pytest.fixture(scope="session")
def trained(cohort_dir, made_once):
    """`trained(name)` is a barely trained NC/DAT run of that bundle, made once. Do not change it."""
    return lambda name: made_once(name, lambda folder: alzoo.train(name, cohort=cohort_dir, out=folder, **TINY[name]))


@pytest.fixture(scope="session")
def small_bundle(tmp_path_factory):
    return assemble_small_bundle(tmp_path_factory.mktemp("bundle"))
