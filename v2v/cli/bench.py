"""`v2v bench`: speeds in CPU time, each beside a baseline from the same run."""

from typing import Annotated

import typer

from v2v.cli.options import Json
from v2v.errors import InputError
from v2v.text import choose_from

app = typer.Typer(no_args_is_help=True, help="Measure this host's speed, in CPU time.")


@app.command()
def receive(
    schemes: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these schemes.", show_default="all")
    ] = None,
    messages: Annotated[int, typer.Option(min=100, max=200_000, help="For each row.")] = 12_000,
    as_json: Json = False,
) -> None:
    """Messages per CPU-second, from frame bytes to log row."""
    from v2v import registry
    from v2v.bench.receive import measure
    from v2v.cli.tables import show_records

    known = registry.scheme_names()
    names = [name.strip() for name in schemes.lower().split(",")] if schemes else known
    for name in names:
        if name not in known:
            raise InputError(f"--schemes: `{name}` is not a scheme. {choose_from(name, known)}")
    formats = {"scheme": "", "policy": "", "workload": "", "messages": ",", "valid": ","}
    formats |= {"per_cpu_s": ",", "of_primitive": ".0%", "of_openssl": ".0%"}
    show_records(measure(names, messages), as_json, formats)


@app.command()
def phy(
    seconds: Annotated[float, typer.Option(min=0.2, max=60, help="Of air, for each row.")] = 5,
    as_json: Json = False,
) -> None:
    """Megasamples per CPU-second through each 802.11p receiver. Real time is 10."""
    from v2v.bench.phy import measure
    from v2v.cli.tables import show_records

    formats = {
        "phy": "",
        "engine": "",
        "rate_mbps": "g",
        "busy": ".0%",
        "frames": ",",
        "decoded": ",",
    }
    show_records(measure(seconds), as_json, formats | {"ms_per_cpu_s": ".1f"})
