"""What differs on macOS and Windows, as far as Linux can stand in for them."""

import subprocess
import sys
from pathlib import Path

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
