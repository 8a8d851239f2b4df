"""What differs on macOS and Windows, as far as Linux can stand in for them."""

import subprocess
import sys
from pathlib import Path

from alzoo.cohorts import read_cohort, write_cohort
from alzoo.files import write_json

ROOT = Path(__file__).parents[1]


def test_configs_are_ascii_since_monai_reads_them_in_the_locales_encoding(tmp_path):
    write_json(tmp_path / "written.json", {"label": "Größe"})
    configs = [tmp_path / "written.json", *ROOT.glob("bundles/*/configs/*")]
    assert len(configs) > 1
    assert [path for path in configs if not path.read_bytes().isascii()] == []


def test_a_folder_is_locked_and_written_without_fcntl_or_links(tmp_path):
    script = """
import os, sys
from pathlib import Path
sys.modules["fcntl"] = None
def refuse(*args, **kwargs):
    raise OSError("A required privilege is not held by the client")
os.symlink = os.link = refuse

from alzoo import AlzooError
from alzoo.files import write_text
from alzoo.jobs import Job
from alzoo.jobs.scratch import scratch_folder

for text in ("first", "second"):
    with Job("out", "scores", overwrite=True), scratch_folder():
        write_text(Path("out", "tables", "scores.tsv"), text)
        try:
            Job("out", "scores", overwrite=True).__enter__()
        except AlzooError as error:
            print(error)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.count("Another job is writing") == 2, result.stderr
    assert (tmp_path / "out" / "tables" / "scores.tsv").read_text() == "second"


def test_stored_paths_have_forward_slashes_and_backslashes_are_read(tmp_path):
    (tmp_path / "windows.tsv").write_text("image\tparticipant_id\nscans\\a\\t1.nii\tP1\n")
    table = read_cohort(tmp_path / "windows.tsv")
    assert Path(table["image"][0]) == tmp_path / "scans" / "a" / "t1.nii"
    write_cohort(table, tmp_path / "again.tsv")
    assert "scans/a/t1.nii" in (tmp_path / "again.tsv").read_text()
