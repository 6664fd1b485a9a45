"""`v2v view`, and the `--gui` of a run."""

import contextlib
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from v2v.errors import InputError
from v2v.text import printable

GuiOption = Annotated[bool, typer.Option("--gui", "-g", help="Watch the run on a map.")]
Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, help="The map's port on 127.0.0.1.", show_default="a free one"),
]
Browser = Annotated[
    bool, typer.Option(" /--no-browser", help="Only print the map's address.", show_default=False)
]


class Gui(NamedTuple):
    port: int = 0
    browser: bool = True

    @classmethod
    def asked(cls, gui: bool, port: int | None, browser: bool) -> "Gui | None":
        if not gui and port is not None:
            raise InputError(f"--port {port}: that is the map's port. Add --gui.")
        return cls(port or 0, browser) if gui else None


def _announce(url: str) -> None:
    print(f"Map: {url}", flush=True)


@contextlib.contextmanager
def _until_stopped() -> Iterator[None]:
    """Ctrl-C is how the map is meant to end, even where a shell has had it ignored."""
    stops = signal.SIGINT, signal.SIGTERM
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in stops}
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def beside_run(gui: Gui | None) -> Iterator[Callable[[Path], None] | None]:
    """Yields what to call once the run has a folder. On a terminal, the map outlasts the run."""
    if not gui:
        yield None
        return
    from v2v.view import launch

    with launch.listen(gui.port) as listener:
        url, server = launch.address(listener), launch.Beside(listener, gui.browser)
    patiently = False
    try:
        _announce(url)
        server.await_start()
        yield server.show
        patiently = not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())
        if not patiently:
            with _until_stopped():
                print(f"The map stays at {url} until Ctrl-C.", flush=True)
                server.wait()
    finally:
        server.close(patiently)
        if server.folder:
            print(printable(f"To see it again: v2v view {shlex.quote(str(server.folder))}"))


def view(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, finished or not.")],
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Watch a run on a map, with pause, seek and speed, until Ctrl-C."""
    from v2v.view import launch
    from v2v.view.run import Run
    from v2v.view.server import Server

    with (
        _until_stopped(),
        contextlib.closing(Run(run)) as opened,
        Server(launch.listen(port or 0), opened) as server,
    ):
        _announce(url := launch.address(server.socket))
        status = opened.about.status()
        if status == "running":
            launch.give_way(opened.about.manifest.fleet.link.kind)
        elif status != "complete":
            verb = "failed" if status == "failed" else f"was {status}"
            print(printable(f"This run {verb}, so it is partial."), flush=True)
        print("Ctrl-C stops it.", file=sys.stderr)
        if browser:
            launch.open_browser(url)
        try:
            server.serve_forever()
        finally:
            server.turn.acquire()  # No request may read a file that is being closed.


def register(app: typer.Typer) -> None:
    app.command()(view)
