import os
from pathlib import Path

import pytest

from tests.integrations.exports import exported, two_scans  # noqa: F401

SOURCE = Path(__file__).parents[2] / "src"


def activated(variable):
    """The environment variables for running a command in that virtual environment, with this checkout's alzoo."""
    folder = os.environ.get(variable)
    if not folder:
        pytest.skip(f"{variable} is not set. Run these with `make test-integrations`")
    path = os.pathsep.join([f"{folder}/bin", os.environ["PATH"]])
    # The environments are installed without bytecode, and are slow to start until some has been written.
    python = {"PYTHONPATH": str(SOURCE), "PYTHONDONTWRITEBYTECODE": ""}
    return {**os.environ, **python, "VIRTUAL_ENV": folder, "PATH": path}


def with_cuda_runtime(variables):
    (cuda,) = Path(variables["VIRTUAL_ENV"]).glob("lib/python*/site-packages/nvidia/cu13/lib")
    return {**variables, "LD_LIBRARY_PATH": str(cuda)}


@pytest.fixture(scope="session")
def label_env(_private_cache):
    return activated("ALZOO_LABEL_ENV")


@pytest.fixture(scope="session")
def deploy_env(_private_cache):
    return with_cuda_runtime(activated("ALZOO_DEPLOY_ENV"))
