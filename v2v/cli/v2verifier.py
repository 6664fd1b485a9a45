"""V2Verifier's commands, and `v2v import`."""

import typer


def register(app: typer.Typer) -> None:
    pass
