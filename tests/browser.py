"""Headless Chromium, for the pages and reports. It may fetch only files and loopback addresses."""

import contextlib
import shutil
from urllib.parse import urlsplit

import pytest

LAPTOP = {"width": 1366, "height": 768}
PHONE = {"width": 390, "height": 844}
_LOCAL_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


@pytest.fixture(scope="module")  # While it lasts, this thread can run no other event loop.
def chromium(need):
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    need(program, "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[_LOCAL_ONLY])
        yield browser
        browser.close()


@pytest.fixture
def browse(chromium):
    """Opens pages. The test fails if one throws, shows a dialog or asks another host."""
    faults = []

    def requested(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            faults.append(request.url)

    def asked(dialog):
        faults.append(dialog.message)
        dialog.dismiss()

    with contextlib.ExitStack() as stack:

        def browse(url, size=LAPTOP, **options):
            page = stack.enter_context(chromium.new_context(viewport=size, **options)).new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("request", requested)
            page.on("dialog", asked)
            page.goto(url)
            return page

        yield browse
    assert not faults
