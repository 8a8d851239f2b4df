from functools import partial

import pytest

from tests.cohorts.downloads import Imported


@pytest.fixture
def run(tmp_path):
    return partial(Imported, tmp_path)


@pytest.fixture
def root(tmp_path):
    """An empty folder for a download."""
    (tmp_path / "download").mkdir()
    return tmp_path / "download"
