import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from alzoo import AlzooError
from alzoo.networks.imagenet import HUB, REVISIONS, read_weights

NAME = "resnet18.tv_in1k"


class DroppingHub(BaseHTTPRequestHandler):
    """Promises a file, and hangs up before sending it."""

    def do_HEAD(self):
        self.send_response(200)
        for header, value in {"X-Repo-Commit": REVISIONS[NAME], "ETag": "a" * 64, "Content-Length": "1000"}.items():
            self.send_header(header, value)
        self.end_headers()

    do_GET = do_HEAD


def test_a_dropped_download_gives_a_message(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the client's retries
    with ThreadingHTTPServer(("127.0.0.1", 0), DroppingHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        local = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": tmp_path, "token": False}
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", partial(huggingface_hub.hf_hub_download, **local))
        with pytest.raises(AlzooError, match=r"Cannot download timm/resnet18.*--imagenet DIR"):
            read_weights(NAME, HUB)
        server.shutdown()
    assert '"GET /timm/' in capsys.readouterr().err
