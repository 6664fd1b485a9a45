"""`v2v bench report`."""

from typing import Annotated

import typer

from v2v.cli.options import Json, chosen

_FORMATS = {
    "shape": "",
    "rows": ",",
    "counted": ",",
    "log_mb": ",",
    "wall_s": ".1f",
    "cpu_s": ".1f",
    "peak_mb": ",.0f",
    "page_mb": ".2f",
    "within_targets": "",
}


def report(
    rows: Annotated[
        int, typer.Option(min=1, max=100_000_000, help="Of received.csv, at least.")
    ] = 1_000_000,
    shapes: Annotated[
        str,
        typer.Option(metavar="A,B", help="usual, senders, receivers, flood, hour, alerts or all."),
    ] = "usual",
    as_json: Json = False,
) -> None:
    """Time `v2v report` on a made-up log. A million rows may take 20 s, 1 GB and a 5 MB page."""
    from v2v.bench.made_up import SHAPES
    from v2v.bench.report import measure
    from v2v.cli.tables import show_records

    names = chosen("--shapes", shapes, "shape", list(SHAPES))
    show_records((measure(name, rows) for name in names), as_json, _FORMATS)


def register(app: typer.Typer) -> None:
    app.command()(report)
