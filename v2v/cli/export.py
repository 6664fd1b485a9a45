"""`v2v export`: a run folder in other tools' formats."""

from pathlib import Path
from typing import Annotated

import typer

from v2v.text import printable

app = typer.Typer(no_args_is_help=True, help="Write a run in another tool's format.")


@app.command()
def veremi(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
    accepted: Annotated[
        bool, typer.Option("--accepted", help="Only what a receiver found valid or unsigned.")
    ] = False,
) -> None:
    """Write a run in the VeReMi Extension's format, for misbehaviour detection."""
    from v2v.analysis.veremi import export

    path, vehicles, sent, received = export(run, out, accepted)
    counts = f"{vehicles:,} vehicles, {sent:,} messages sent and {received:,} received"
    print(printable(f"{path}: {counts}."))
