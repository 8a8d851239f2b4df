"""How the command ends: a crash, a signal or a broken installation."""

import logging
import os
import pickle
import re
import signal
import subprocess
import sys

import pytest

import alzoo
from alzoo.cli.main import VERBS, run


def python(script, **environment):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | environment)


def test_a_crash_exits_with_2_and_its_traceback_after_the_plain_log(monkeypatch, capsys):
    def crash():
        logging.getLogger("alzoo.training").info("Epoch %d", 1)
        raise KeyError("lost")

    monkeypatch.setitem(VERBS, "crash", crash)
    assert run(["crash"]) == 2
    shown = capsys.readouterr().err
    assert shown.startswith("Epoch 1\nTraceback") and "KeyError: 'lost'" in shown


def test_sigterm_removes_temporary_files(tmp_path):
    script = """
import signal, sys
from alzoo.cli import main
from alzoo.jobs.scratch import scratch_folder
def work():
    with scratch_folder() as folder:
        (folder / "patient.dcm").touch()
        print(folder)
        signal.raise_signal(signal.SIGTERM)
main.VERBS["work"], sys.argv[1:] = work, ["work"]
main.main()
"""
    result = python(script, TMPDIR=str(tmp_path))
    assert (result.returncode, result.stderr.strip()) == (128 + signal.SIGTERM, "Interrupted.")
    assert str(tmp_path) in result.stdout and list(tmp_path.iterdir()) == []


def test_a_library_that_cannot_be_imported_gives_both_versions_and_the_fix(tmp_path):
    (tmp_path / "numpy.py").touch()
    (tmp_path / "numpy-1.0.dist-info").mkdir()
    (tmp_path / "numpy-1.0.dist-info" / "METADATA").write_text("Name: numpy\nVersion: 1.0\n")
    script = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
import alzoo
from alzoo.cli.main import run
try:
    alzoo.simulate(out={str(tmp_path / "out")!r})
except alzoo.AlzooError as error:
    print(error)
sys.exit(run(["simulate", "--out", {str(tmp_path / "out")!r}]))
"""
    result = python(script)
    assert result.returncode == 2 and result.stderr == f"Error: {result.stdout}"
    assert re.fullmatch(r'\S+ [\d.]+ cannot be imported with .*numpy 1\.0.*pip install .*"numpy.*\n', result.stdout)


@pytest.mark.parametrize("name", VERBS)
def test_a_command_can_be_sent_to_another_process(name):
    assert pickle.loads(pickle.dumps(getattr(alzoo, name))) is getattr(alzoo, name)
