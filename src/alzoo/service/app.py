"""The routes."""

import secrets
from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from alzoo.errors import ScanRefused
from alzoo.service import pages
from alzoo.service.archive import PatientArchive
from alzoo.service.middleware import EveryRequest
from alzoo.service.models import Model
from alzoo.service.queueing import WorkQueue
from alzoo.service.studies import score_upload
from alzoo.service.uploads import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES, OPENAPI_BODY, received

QUEUE_SIZE = 16

ModelName = Annotated[str | None, Query(description="A name from /models. By default the first.")]
Explain = Annotated[bool, Query(description="Add `regions`, `outside_brain` and `report`, a self-contained page.")]
ScanName = Annotated[str, Query(description="Which of several usable scans to score: a `scan` from `scans`.")]


class Row(BaseModel):
    """A row of predictions.tsv. It also has `p_<class>` for each class, null if the scan was refused."""

    model_config = ConfigDict(extra="allow")

    image: str
    status: Literal["ok", "refused"]
    reason: str = Field(description="Why the scan was refused.")
    prediction: str
    model: str
    weights: str = Field(description="The SHA-256 digest of the model's weights.")
    caveat: str = Field("", description="Must be shown wherever the score is.")


_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"model": Row},
    404: {"description": "No such model or scan."},
    422: {"model": Row, "description": "The scan was refused."},
    503: {"description": "The queue is full. See Retry-After."},
}


def create_app(
    models: Mapping[str, Model],
    *,
    token: str,
    archive: PatientArchive | None = None,
    queue_size: int = QUEUE_SIZE,
    max_upload_bytes: int = MAX_UPLOAD_BYTES,
) -> FastAPI:
    """Only the empty page, ``/health`` and ``/openapi.json`` are served without the token."""
    app = FastAPI(
        title="alzoo",
        summary="Scores T1 MRI scans. For research use only: this is not a medical device.",
        version=version("alzoo"),
        docs_url=None,  # both load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "logs": False},  # a collector would get the token, and errors that name patients
    )
    api = APIRouter(dependencies=[Depends(_token_check(token))], responses={401: {"description": "No valid token."}})
    queue = WorkQueue(queue_size)
    app.add_middleware(EveryRequest)

    def chosen(name: str | None) -> Model:
        if name is not None and name not in models:
            raise HTTPException(404, f"There is no such model. Use one of {', '.join(models)}.")
        return models[name or next(iter(models))]

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """The models are loaded before the service answers at all."""
        limits = {"max_upload_bytes": max_upload_bytes, "max_upload_files": MAX_UPLOAD_FILES}
        return {"status": "ok", "version": app.version, "queued": queue.taken, **limits}

    @api.get("/models")
    async def list_models() -> list[dict[str, Any]]:
        return [model.description for model in models.values()]

    @api.get("/archive")
    async def list_patients() -> JSONResponse:
        """Each patient's scans, oldest first, with the `number` to score them by. `time` is null if it is unknown."""
        return JSONResponse(archive.patients if archive else [])

    @api.post("/predict", responses=_ANSWERS | {413: {"description": "Over 1 GiB."}}, openapi_extra=OPENAPI_BODY)
    async def predict(
        request: Request, model: ModelName = None, explain: Explain = False, scan: ScanName = ""
    ) -> JSONResponse:
        """Score the T1 scan in a file, a zip, or the files of a folder. `scans` lists all that the upload holds."""
        scorer = chosen(model)
        with queue.place():
            async with received(request, max_upload_bytes) as (folder, files):
                return _respond(await queue.run(lambda: score_upload(scorer, folder, files, scan, explain=explain)))

    @api.post("/archive/{number}/predict", responses=_ANSWERS)
    async def predict_archived(number: int, model: ModelName = None, explain: Explain = False) -> JSONResponse:
        """Score a scan of the archive. The answer repeats its `number`."""
        scorer = chosen(model)
        if archive is None or number not in archive.rows:
            raise HTTPException(404, "The archive does not have this scan, or no longer has it. Choose it anew.")
        with queue.place():
            return _respond(await queue.run(lambda: _score_archived(scorer, archive, number, explain)))

    app.include_router(api)
    app.include_router(pages.router)
    return app


def _token_check(token: str) -> Callable[..., Awaitable[None]]:
    async def check(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if given is None or not secrets.compare_digest(given.credentials.encode(), token.encode()):
            message = "The token is missing or wrong. Use the link that `alzoo serve` printed."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    return check


def _score_archived(model: Model, archive: PatientArchive, number: int, explain: bool) -> dict[str, Any]:
    try:
        answer = model.answer(*archive.locate(number), explain=explain)
    except ScanRefused as refusal:
        answer = model.refusal(archive.rows[number], archive.shown(refusal.reason))
    return answer | {"number": number}


def _respond(row: dict[str, Any]) -> JSONResponse:
    return JSONResponse(row, 200 if row["status"] == "ok" else 422)
