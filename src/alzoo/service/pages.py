"""The page and its scripts, which hold no data and load nothing from elsewhere."""

from importlib.resources import files

from fastapi import FastAPI, Response

from alzoo.reports.pages import render

_SCRIPTS = ("viewer.js", "history.js", "service.js")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:;"
    " style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def add_page(app: FastAPI, *, max_upload_bytes: int) -> None:
    page = render("service.html", max_upload_bytes=max_upload_bytes)
    templates = files("alzoo.reports") / "templates"
    script = "\n".join((templates / name).read_text(encoding="utf-8") for name in _SCRIPTS)

    @app.get("/", include_in_schema=False)
    async def show_page() -> Response:
        return Response(page, headers=_HEADERS, media_type="text/html")

    @app.get("/page.js", include_in_schema=False)
    async def show_script() -> Response:
        return Response(script, headers=_HEADERS, media_type="text/javascript")
