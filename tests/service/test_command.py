import os
import subprocess
import sys

import pytest

from alzoo.cli.main import run
from tests.service.conftest import NAME
from tests.service.running import serving, wait_until

KILLED_WHILE_READING = """
import os
from alzoo.jobs.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "Roe.dcm").touch()
    os._exit(0)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_no_patient_stays_in_the_log_or_on_the_disk_after_sigterm_or_a_killed_process(runs, archive, tmp_path):
    (tmp_path / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    subprocess.run([sys.executable, "-c", KILLED_WHILE_READING], env=environment, check=True)
    assert list(tmp_path.rglob("Roe.dcm"))

    with serving(tmp_path, "--model", runs[0], f"--model={runs[1]}", "--archive", archive) as service:
        assert not list(service.temporary.glob("alzoo*"))
        assert service.upload(archive / "Poe.nii.gz").status_code == 200
        assert service.client.post(f"/archive/{service.scans_of(NAME)[1]['number']}/predict").status_code == 422
        assert not list(service.temporary.glob("alzoo*"))
        with service.unfinished_upload(10_000):
            wait_until(lambda: list(service.temporary.glob("alzoo*/*")))
            service.process.terminate()
            service.process.wait(60)
        assert not list(service.temporary.glob("alzoo*"))
    log = service.log.read_text()
    assert log.startswith("Device ") and "float32" in log.splitlines()[0] and "1 more lie outside" in log
    assert "Roe" not in log and "Poe" not in log and "Traceback" not in log


def test_mistakes_on_the_command_line_are_named(service, runs, capsys):
    for words, message in [
        (["--port", str(service.client.base_url.port)], "Choose another --port"),
        (["--port", "0", "--token", "€"], "The token must be"),
        (["--port", "0", "--model", str(runs[0])], "Two models"),
    ]:
        assert run(["serve", "--model", str(runs[0]), *words]) == 2
        assert message in capsys.readouterr().err
