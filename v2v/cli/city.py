"""`v2v bench city`."""

from typing import Annotated

import typer

from v2v.cli.options import Json, Settings, chosen
from v2v.errors import RunError

_CASES = ["beacons", "queries", "area-x10", "all-x10", "ns-3"]
_FORMATS = {"case": "", "vehicles": ",", "observed": ",", "seconds": "g", "sent": ",", "heard": ","}
_FORMATS |= {"accepted": ",", "cpu_per_s": ".2f", "times_beacons": ".1f", "peak_mb": ","}
_LEGEND = (
    "cpu_per_s is measured: CPU seconds for each simulated second, so 1 is real time. Ours covers "
    "the whole command, from start-up to report. That of ns-3 covers its event loop, with no "
    "cryptography."
)


def city(
    only: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help=f"The cases: {', '.join(_CASES)}.",
            show_default="all that can run here",
        ),
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=0.5, max=600, help="Virtual seconds for each case.")
    ] = 20,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """The 800-vehicle city against real time, ten times its area, and ns-3. About 13 minutes."""
    from v2v.bench.channel import ns3
    from v2v.bench.city import NS3, measure
    from v2v.cli.tables import show_records
    from v2v.fleet.resolve import load

    cases = list(chosen("--only", only, "case", _CASES))
    load("city", settings or [])
    if NS3 in cases and not ns3.is_installed():
        missing = "ns-3 was not found: apt install g++ libns3-dev."
        if only:
            raise RunError(missing)
        typer.echo(f"{missing} Its row is left out.", err=True)
        cases.remove(NS3)
    records = list(measure(cases, seconds, settings or []))
    show_records(records, as_json, _FORMATS)
    if not as_json:
        print(_LEGEND)
    if any(not one["heard"] or one["accepted"] == 0 for one in records):
        raise RunError("In some case nothing got through, so these times mean nothing.")
