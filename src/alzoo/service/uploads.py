"""Receive one file of limited size, and keep it no longer than its request."""

import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect
from starlette.types import Message

MAX_UPLOAD_BYTES = 2**30
# For the multipart boundaries and headers around a file of the largest size.
_ENVELOPE_BYTES = 2**14
# FastAPI would read a declared file to its end before the token, the size or the queue is checked.
OPENAPI_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["file"],
                    "properties": {"file": {"type": "string", "format": "binary"}},
                }
            }
        },
    }
}


@asynccontextmanager
async def received(request: Request, max_bytes: int) -> AsyncIterator[tuple[Path, str]]:
    """Yield the form's ``file`` in a private folder, and the name it came with. Only its suffix reaches the disk."""
    too_large = HTTPException(413, f"The upload is over {max_bytes / 2**20:,.0f} MiB. Send the T1 series alone.")
    if int(request.headers.get("content-length", 0)) > max_bytes + _ENVELOPE_BYTES:
        raise too_large
    n_bytes = 0

    async def counted() -> Message:  # a chunked upload declares no length
        nonlocal n_bytes
        message = await request.receive()
        n_bytes += len(message.get("body", b""))
        if n_bytes > max_bytes + _ENVELOPE_BYTES:
            raise too_large
        return message

    try:
        form = await Request(request.scope, counted).form(max_files=1, max_fields=8)
    except ClientDisconnect:
        raise HTTPException(400, "The upload was cut off. Send it again.") from None
    with tempfile.TemporaryDirectory(prefix="alzoo-upload-") as folder:
        try:
            upload = form.get("file")
            if not isinstance(upload, UploadFile) or len(form) > 1:
                raise HTTPException(400, "Send the scan as the one multipart field, `file`. Options go in the URL.")
            name = re.split(r"[/\\]", upload.filename or "")[-1] or "upload"
            suffix = re.search(r"(\.[a-z]{1,5}(\.gz)?)?$", name.lower())
            path = Path(folder, "upload" + (suffix[0] if suffix else ""))
            with path.open("wb") as copy:
                await run_in_threadpool(shutil.copyfileobj, upload.file, copy, 2**20)
        finally:
            await form.close()
        yield path, name
