import subprocess
import sys
import tempfile

import pytest

from alzoo.jobs.scratch import remove_abandoned, scratch_folder

HOLDER = """
from alzoo.jobs.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "slice.dcm").write_text("a patient")
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def temporary_files_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_nothing_is_left_after_an_interruption(tmp_path):
    with pytest.raises(KeyboardInterrupt), scratch_folder() as folder:
        (folder / "slice.dcm").write_text("a patient")
        remove_abandoned()
        assert (folder / "slice.dcm").exists()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_folder_is_removed_only_once_its_process_is_dead(tmp_path):
    (tmp_path / "alzoo-scratch-notes").mkdir()
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        remove_abandoned()
        assert list(tmp_path.glob("*/slice.dcm"))
        holder.kill()
    remove_abandoned()
    assert [path.name for path in tmp_path.iterdir()] == ["alzoo-scratch-notes"]
