"""`v2v view`."""

import typer


def register(app: typer.Typer) -> None:
    pass
