"""`v2v init` and `v2v schema`."""

import typer


def register(app: typer.Typer) -> None:
    pass
