"""Headless Chromium for tests of pages."""

import shutil
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome")
LOCAL_HOSTS = {None, "127.0.0.1", "localhost"}


@contextmanager
def chromium():
    """Yield a browser for several pages to share. Skips the test where there is none."""
    playwright = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, NAMES)), None)
    if executable is None:
        pytest.skip("Chromium is not installed")
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=executable, args=["--enable-unsafe-swiftshader"]) as browser,
    ):
        yield browser


@contextmanager
def open_page(address, *, width=1200, height=900, browser=None):
    """Yield a Playwright page showing a file or a local URL, in a browser of its own unless one is given.

    On leaving, fails if a script of the page threw or the page asked another machine for anything.
    """
    faults = []

    def block(route):
        faults.append(f"network request: {route.request.url}")
        route.abort()

    with (
        nullcontext(browser) if browser else chromium() as browser,
        browser.new_page(viewport={"width": width, "height": height}) as page,
    ):
        page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
        page.route(lambda url: urlsplit(url).hostname not in LOCAL_HOSTS, block)
        page.goto(address.resolve().as_uri() if isinstance(address, Path) else address)
        yield page
    assert not faults, faults
