"""What the tools that open pages share: a headless Chromium, and `v2v` commands to look at."""

import contextlib
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

V2V = str(Path(sys.executable).with_name("v2v"))


@contextlib.contextmanager
def open_page(width: int = 1366, height: int = 768) -> Iterator[Page]:
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        sys.exit("This needs Chromium. Install the package `chromium`.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        yield browser.new_page(viewport={"width": width, "height": height})


@contextlib.contextmanager
def serving(*arguments: str | Path) -> Iterator[tuple[str, "subprocess.Popen[str]"]]:
    """A command that serves the map, and the map's address."""
    command = [V2V, *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            if not (line := process.stdout.readline()):
                sys.exit(process.wait())
            yield line.split()[-1], process
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
