"""The `v2v` command. Commands import what they need when they run, so `--help` is instant."""

import io
import sys
from typing import Annotated

import typer

import v2v
from v2v.cli import (
    bench,
    channel,
    check,
    city,
    compare,
    curves,
    decode,
    doctor,
    export,
    keys,
    phy,
    policies,
    report_bench,
    reports,
    reproduce,
    runs,
    schemes,
    soak,
    split,
    starter,
    sweep,
    terminal,
    trace,
    usage,
    v2verifier,
    view,
)
from v2v.errors import InputError, RunError
from v2v.text import printable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (runs.run, check.check, compare.compare, sweep.sweep):
    app.command()(command)
for part in (runs.remote, runs.local, runs.radio):
    app.command()(part)
for module in (starter, view, reproduce, soak, v2verifier):
    module.register(app)
for tool in (reports.report, terminal.terminal):
    app.command()(tool)
for lookup in (decode.decode, schemes.schemes, trace.trace, doctor.doctor):
    app.command()(lookup)
app.add_typer(keys.app, name="keys")
app.add_typer(export.app, name="export")
app.add_typer(phy.app, name="phy")
bench.app.command("schemes")(schemes.bench)
for benchmark in (
    split.split,
    policies.avod,
    policies.flood,
    channel.channel,
    city.city,
    curves.curves,
):
    bench.app.command()(benchmark)
for module in (report_bench, trace):
    module.register(bench.app)
app.add_typer(bench.app, name="bench")
usage.use_for(app)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"v2v {v2v.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """What a signature scheme costs on an 802.11p channel. Start with: v2v run demo"""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may be in a script that it lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, RunError) as error:
        for line in str(error).splitlines():
            print(f"error: {printable(line)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
