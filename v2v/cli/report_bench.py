"""`v2v bench report`."""

import typer


def register(app: typer.Typer) -> None:
    pass
