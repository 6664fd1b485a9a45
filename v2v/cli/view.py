"""`v2v view`, and the `--gui` of a run."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from v2v.errors import InputError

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


@contextlib.contextmanager
def beside_run(gui: Gui | None) -> Iterator[Callable[[Path], None] | None]:
    """Yields what to call once the run has a folder."""
    yield None


def register(app: typer.Typer) -> None:
    pass
