import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans, which is not part of the project."""
    folder = os.environ.get("ALZOO_TEST_DATA")
    if not folder:
        pytest.skip("ALZOO_TEST_DATA is not set")
    return Path(folder).resolve()
