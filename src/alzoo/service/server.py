"""Listen, and say where."""

import asyncio
import logging
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI

from alzoo.errors import AlzooError

# After a signal, requests get this long to end. A stalled upload would otherwise stay on the disk until SIGKILL.
GRACE_S = 3


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise AlzooError(f"Cannot listen on {host}, port {port} ({error}). Choose another --port.") from error


def invitation(listener: socket.socket, token: str) -> str:
    host, port = listener.getsockname()[:2]
    address = ip_address(host)
    shown = socket.gethostname() if address.is_unspecified else f"[{host}]" if address.version == 6 else host
    lines = [
        "Open this link, and stop the service with Ctrl-C:",
        f"  http://{shown}:{port}/?{urlencode({'token': token})}",
    ]
    if not address.is_loopback:
        lines.append("Other machines can connect, and nothing is encrypted. Put a proxy with TLS in front.")
    return "\n".join(lines)


def keep_names_out_of_logs() -> None:
    """The cohort reader's notes quote folders' names, and pydicom's warnings quote headers."""
    for name in ("alzoo.cohorts", "pydicom"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="pydicom")


def run(app: FastAPI, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve until interrupted. There is no access log: the first request's address holds the token."""
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        server_header=False,
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=GRACE_S,
    )
    with suppress(KeyboardInterrupt):
        on_ready()
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Let the cancelled requests delete their uploads, before uvicorn raises the signal again."""
        await super().shutdown(sockets)
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=GRACE_S)
