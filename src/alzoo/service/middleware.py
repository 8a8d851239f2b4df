"""What holds for every request, whatever its route."""

import asyncio
import secrets

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class EveryRequest:
    """No answer is cached, and each names this start of the service, so that an open page notices a restart.

    A request that is cut short because the service stops gets 503.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.headers = [(b"cache-control", b"no-store"), (b"alzoo-instance", secrets.token_hex(8).encode())]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answering = False

        async def send_with_headers(message: Message) -> None:
            nonlocal answering
            if message["type"] == "http.response.start":
                answering = True
                message["headers"] = [*message["headers"], *self.headers]
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except asyncio.CancelledError:
            if answering or scope["type"] != "http":
                raise
            await JSONResponse({"detail": "The service is stopping."}, 503)(scope, receive, send_with_headers)
