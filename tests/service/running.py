"""The real service on a free port of the loopback interface, in a thread or as `alzoo serve`."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import uvicorn

from alzoo.service.app import create_app
from alzoo.service.server import listen

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
FILE_HEADER = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.nii"\r\n\r\n'


@dataclass
class Service:
    link: str
    client: httpx.Client
    process: subprocess.Popen | None = None
    log: Path | None = None
    temporary: Path | None = None

    def upload(self, *paths, name=None, **options):
        files = [("file", (name or path.name, path.read_bytes())) for path in paths]
        return self.client.post("/predict", files=files, params=options)

    def scans_of(self, patient):
        return next(each["scans"] for each in self.client.get("/archive").json() if each["participant_id"] == patient)

    @contextmanager
    def unfinished_upload(self, n_bytes):
        with socket.create_connection((self.client.base_url.host, self.client.base_url.port), timeout=30) as connection:
            fields = {"Host": "localhost", "Authorization": self.client.headers["Authorization"]}
            head = "".join(f"{name}: {value}\r\n" for name, value in (fields | FORM).items())
            connection.sendall(f"POST /predict HTTP/1.1\r\n{head}Content-Length: {n_bytes}\r\n\r\n".encode())
            connection.sendall(FILE_HEADER + bytes(1000))
            yield connection


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@contextmanager
def in_thread(models, *, port=0, token="t", **options):
    server = uvicorn.Server(uvicorn.Config(create_app(models, token=token, **options), log_config=None))
    with listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with _client(url, token) as client:
                yield Service(f"{url}/?token={token}", client)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving(folder, *words):
    """`folder` gets the service's log, and its temporary files in `temporary`."""
    log, temporary = folder / "service.log", folder / "temporary"
    temporary.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "alzoo", "serve", "--port", "0", *map(str, words)]
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env={**os.environ, "TMPDIR": str(temporary)})

    def invitation():
        assert process.poll() is None, log.read_text()
        return re.search(r"(http://127\.0\.0\.1:\d+)/\?token=(\S+)\n", log.read_text())

    try:
        link = wait_until(invitation)
        with _client(link[1], link[2]) as client:
            yield Service(link[0].strip(), client, process, log, temporary)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0, log.read_text()
    finally:
        process.kill()


def _client(url, token):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=300, trust_env=False)
