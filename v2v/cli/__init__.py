"""The `v2v` command. Commands import what they need when they run, so `--help` is instant."""

import sys

import typer

from v2v.cli import phy
from v2v.errors import InputError, RunError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(phy.app, name="phy")


def main() -> None:
    try:
        app()
    except (InputError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
