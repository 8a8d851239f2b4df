"""Receive files of limited size and number, and keep them no longer than their request."""

import os
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import HTTPException, Request
from python_multipart import create_form_parser
from python_multipart.exceptions import FileError
from python_multipart.multipart import File
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from alzoo.jobs.scratch import scratch_folder

MAX_UPLOAD_BYTES = 2**30
MAX_UPLOAD_FILES = 20_000
# For the multipart boundaries and headers around a file of the largest size.
_ENVELOPE_BYTES = 2**14
_NOT_A_FORM = "Send the scan's files in the multipart field `file`, and no other field. Options go in the URL."
_NOT_IN_FILE_NAMES = re.compile(r'[\0-\x1f<>:"|?*]')
# FastAPI would read a declared file to its end before the token, the size or the queue is checked.
OPENAPI_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["file"],
                    "properties": {"file": {"type": "array", "items": {"type": "string", "format": "binary"}}},
                }
            }
        },
    }
}


@asynccontextmanager
async def received(request: Request, max_bytes: int) -> AsyncIterator[tuple[Path, list[Path]]]:
    """Yield a private folder that holds the form's files, laid out as they were on the sender's disk, and the files.

    Starlette's own form would keep every small file, and so a whole DICOM study, in memory.
    """
    too_large = HTTPException(413, f"The upload is over {max_bytes / 2**20:,.0f} MiB. Send the T1 series alone.")
    if int(request.headers.get("content-length", 0)) > max_bytes + _ENVELOPE_BYTES:
        raise too_large
    with scratch_folder() as scratch:
        store = _Store(scratch / "upload")
        config: Any = {"UPLOAD_DIR": str(scratch), "UPLOAD_DELETE_TMP": False, "MAX_MEMORY_FILE_SIZE": 0}
        try:
            parser = create_form_parser(request.headers, _refuse_field, store.add, config=config)  # type: ignore[arg-type]
            async for chunk in request.stream():
                if parser.bytes_received + len(chunk) > max_bytes + _ENVELOPE_BYTES:  # chunked, of no declared length
                    raise too_large
                await run_in_threadpool(parser.write, chunk)
            store.finish()
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut off. Send it again.") from None
        except (OSError, FileError) as error:
            cause = getattr(error, "strerror", None) or "No temporary file could be made"
            raise HTTPException(507, f"The service could not store the upload: {cause}.") from None
        except ValueError:
            raise HTTPException(400, _NOT_A_FORM) from None
        if not store.paths:
            raise HTTPException(400, _NOT_A_FORM)
        yield store.folder, store.paths


class _Store:
    """Gives each received file its name back, since a header finds its voxels by name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths: list[Path] = []
        self._namesakes: Counter[str] = Counter()
        self._open: list[File] = []

    def add(self, file: File) -> None:
        """The parser may flush its latest file again when the form ends, so that one stays open until ``finish``."""
        self.finish()
        self._open.append(file)

    def finish(self) -> None:
        if self._open:
            self._keep(self._open.pop())

    def _keep(self, file: File) -> None:
        if file.in_memory:  # it is empty
            file.flush_to_disk()
        file.close()
        if file.field_name != b"file":
            _refuse_field(file)
        if len(self.paths) == MAX_UPLOAD_FILES:
            raise HTTPException(413, f"The upload has over {MAX_UPLOAD_FILES:,} files. Send the T1 series alone.")
        name = _safe_name((file.file_name or b"").decode(errors="replace"))
        self._namesakes[name.casefold()] += 1
        count = self._namesakes[name.casefold()]
        path = self.folder / (name if count == 1 else f"namesake {count}/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.paths.append(Path(os.fsdecode(file.actual_file_name or b"")).rename(path))


def _safe_name(sent: str) -> str:
    """A relative path that stays inside its folder, on any system."""
    parts = re.split(r"[/\\]", _NOT_IN_FILE_NAMES.sub("_", sent))
    return "/".join(part for part in parts if part.strip(". ")) or "upload"


def _refuse_field(_: object) -> None:
    raise HTTPException(400, _NOT_A_FORM)
