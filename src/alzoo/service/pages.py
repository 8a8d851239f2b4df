"""The page and its scripts, which hold no data and load nothing from elsewhere."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

# Spelt out, because Python's own table follows the Windows registry, and a browser runs no module of another type.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_REPORT_PARTS = [files("alzoo.reports") / "templates" / name for name in ("base.css", "viewer.js")]
_FILES = {file.name: file for file in [*(files("alzoo.service") / "page").iterdir(), *_REPORT_PARTS]}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:;"
    " style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def show_page() -> Response:
    return show_file("index.html")


@router.get("/page/{name}")
def show_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404, "The page has no such file.")
    return Response(_FILES[name].read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES.get(PurePath(name).suffix))
