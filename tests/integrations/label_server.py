"""Start the real MONAI Label server as the manual does."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

PATIENCE_SECONDS = 240


def wait_for(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "the server took too long"
        time.sleep(0.3)
    return found


class DidNotStart(Exception):
    """Holds the server's output."""


@contextmanager
def serving(env, app, studies, **conf):
    """Yield an HTTP client for the server. Its `log` is the file with the server's output."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    command = ["monailabel", "start_server", "--host", "127.0.0.1", "--port", port, "--app", app, "--studies", studies]
    command += [word for name, value in conf.items() for word in ("--conf", name, value)]
    log = app / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(list(map(str, command)), env=env, cwd=app, stdout=output, stderr=output)

    def answers():
        if server.poll() is not None:
            raise DidNotStart(log.read_text())
        with suppress(httpx.TransportError):
            return client.get("/info/").raise_for_status()

    try:
        with httpx.Client(base_url=address, timeout=PATIENCE_SECONDS, trust_env=False) as client:
            client.log = log
            wait_for(answers)
            try:
                yield client
            finally:
                if client.get("/train/", params={"check_if_running": True}).is_success:
                    client.delete("/train/")
    finally:
        server.kill()
        server.wait()


def infer(client, model, scan):
    """Upload a scan for scoring."""
    return client.post(f"/infer/{model}", params={"output": "json"}, files={"file": (scan.name, scan.read_bytes())})


def scores(response):
    return [entry["score"] for entry in response.raise_for_status().json()["prediction"]]


def train(client, model, **options):
    """Train in the background, as the viewers do, and return the finished task."""
    client.post(f"/train/{model}", json=options).raise_for_status()
    return wait_for(lambda: (task := client.get("/train/").json())["status"] in ("DONE", "ERROR") and task)
