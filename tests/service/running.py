"""The real `alzoo serve` in a process of its own, on a free port of the loopback interface."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx


@dataclass
class Service:
    process: subprocess.Popen
    link: str
    client: httpx.Client
    log: Path
    temporary: Path

    def upload(self, path, *, name=None, **options):
        return self.client.post("/predict", files={"file": (name or path.name, path.read_bytes())}, params=options)


@contextmanager
def serving(folder, *words):
    """`folder` gets the service's log and its temporary files."""
    log, temporary = folder / "service.log", folder / "temporary"
    temporary.mkdir()
    command = [sys.executable, "-m", "alzoo", "serve", "--port", "0", *map(str, words)]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env={**os.environ, "TMPDIR": str(temporary)})
    try:
        deadline = time.monotonic() + 180
        while not (link := re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)\n", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        headers = {"Authorization": f"Bearer {link[2]}"}
        with httpx.Client(base_url=link[1], headers=headers, timeout=300, trust_env=False) as client:
            yield Service(process, link[0].strip(), client, log, temporary)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0, log.read_text()
    finally:
        process.kill()
