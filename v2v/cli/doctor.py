"""`v2v doctor`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import Json, Settings, Transmit
from v2v.errors import InputError
from v2v.text import printable

_LINK_TEST_S = 5


def doctor(
    as_json: Json = False,
    radios: Annotated[
        bool, typer.Option("--radios", help="Look for USRPs. UHD broadcasts on every network.")
    ] = False,
    link: Annotated[
        str | None,
        typer.Option(metavar="FLEET", help="Listen on this fleet's link, and say where it breaks."),
    ] = None,
    settings: Settings = None,
    transmit: Transmit = False,
    keys: Annotated[Path | None, typer.Option(metavar="DIR", help="This host's keys.")] = None,
) -> None:
    """Check GNU Radio, the PHYs, liboqs, host limits and speed, and say how to mend each.

    With --radios or --link, it checks only those. A link test hears another host's
    `v2v remote`, or with --transmit this host's own.
    """
    from v2v.doctor import FAILED, Finding, host

    if not link and (settings or transmit or keys):
        raise InputError("--set, --transmit and --keys belong to a link test. Add --link FLEET.")
    findings: Iterable[tuple[str, Finding]]
    findings = host.find_radios() if radios else () if link else host.examine()
    if link:
        from v2v.cli.progress import Display
        from v2v.doctor.link import examine
        from v2v.fleet.resolve import load

        plan = load(link, [f"duration_s={_LINK_TEST_S}", "warmup_s=1", *(settings or [])])
        with Display(plan.fleet.duration_s) as display:
            findings = [*findings, *examine(plan, transmit, keys, display)]

    failed = False
    for name, finding in findings:
        failed |= finding.status == FAILED
        if as_json:
            print(json.dumps({"check": name, **finding._asdict()}), flush=True)
            continue
        print(printable(f"{finding.status:7} {name}: {finding.detail}"), flush=True)
        if finding.remedy:
            print(printable(f"{'':7} {finding.remedy}"))
    if failed:
        raise typer.Exit(1)
