"""`v2v bench avod` and `v2v bench flood`."""

from typing import Annotated

import typer

from v2v.cli.options import Json, chosen
from v2v.errors import RunError

_SCOPES = {
    "policy": "The policy alone, as the paper timed it: decoded BSMs in 160 given classes.",
    "frames": "\nFrom frame bytes to log row, with real geometry and certificates.",
}


def avod(
    policies: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these policies.", show_default="all")
    ] = None,
    messages: Annotated[
        int, typer.Option(min=100, max=10_000, help="Messages in each set.")
    ] = 10_000,
    runs: Annotated[
        int, typer.Option(min=1, max=100, help="Runs of each set. The paper made 10.")
    ] = 1,
    as_json: Json = False,
) -> None:
    """The AVoD paper's ten test sets, with real signatures: verifications and CPU time."""
    from v2v import registry
    from v2v.bench.avod import measure
    from v2v.cli.tables import show_records

    names = chosen("--policies", policies, "policy", registry.policy_names())
    rows = list(measure(names, messages, runs))
    formats = {"threat_share": ".0%", "policy": "", "verified": ",", "valid": ",", "cpu_ms": ",.1f"}
    formats |= {"times_vod": ".2f", "imx6_ms": ",.0f"}
    for scope, heading in _SCOPES.items():
        if not as_json:
            print(heading, flush=True)
        show_records([row for row in rows if row["scope"] == scope], as_json, formats)
    if not as_json:
        print("cpu_ms is measured. imx6_ms is modelled: the verifications at that table's price.")
    if failed := sum(row["verified"] - row["valid"] for row in rows):
        raise RunError(f"{failed:,} good messages were not found valid, so these times are wrong.")


def flood(
    policies: Annotated[
        str, typer.Option(metavar="A,B", help="Each policy in turn, or `all`.")
    ] = "avod",
    signatures: Annotated[
        str, typer.Option(metavar="A,B", help="The flood's: valid, forged or `all`.")
    ] = "forged",
    rate_hz: Annotated[
        float, typer.Option(min=1, max=100_000, help="The flood's messages a second.")
    ] = 10_000,
    seconds: Annotated[float, typer.Option(min=2, max=3600, help="Seconds for each row.")] = 60,
    as_json: Json = False,
) -> None:
    """A live local vehicle under a flood over loopback UDP: rate, drops, memory and CPU."""
    from v2v import registry
    from v2v.bench.flood import measure
    from v2v.cli.tables import show_records

    names = chosen("--policies", policies, "policy", registry.policy_names())
    kinds = chosen("--signatures", signatures, "choice", ["valid", "forged"])
    formats = {"policy": "", "signatures": "", "received_per_s": ",", "lost": ",", "uncounted": ","}
    formats |= {"local_cpu": ".0%", "local_mb": ".0f", "local_growth_mb": "z.1f"}
    rows = (measure(name, kind, rate_hz, seconds) for name in names for kind in kinds)
    show_records(rows, as_json, formats)
