"""The fleet and the link that a command means, where V2Verifier's habits apply."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from v2v.errors import InputError
from v2v.v2verifier.config import find

if TYPE_CHECKING:
    from v2v.fleet.plan import Plan

AnyFleet = Annotated[
    str | None,
    typer.Argument(
        metavar="FLEET",
        help="A YAML file, a bundled name such as demo, or V2Verifier's configuration.",
        show_default="init.yml or config.json",
    ),
]
Dsrc = Annotated[bool, typer.Option("--dsrc", help="Go through V2Verifier's flowgraphs.")]
Test = Annotated[
    bool, typer.Option("--test", "-t", help="No radio: payloads go straight to the listeners.")
]


def locate(fleet: str | None) -> str:
    if fleet is not None:
        return fleet
    if not (found := find(Path(), json_first=sys.argv[1:2] == ["dsrc"])):
        raise InputError(
            "missing FLEET. Name a YAML file or a bundled fleet such as demo, or run this beside "
            "V2Verifier's init.yml or config.json."
        )
    return str(found)


def load(
    fleet: str, settings: Sequence[str], *, whole: bool, dsrc: bool, test: bool, own_radio: bool
) -> "Plan":
    """A part of V2Verifier's configuration uses its flowgraphs, unless asked to use our radio."""
    from v2v.fleet.imported import Imported
    from v2v.fleet.resolve import read_fleet, resolve

    document = read_fleet(fleet)
    link = document.data.get("link") if isinstance(document.data, dict) else None
    kind = str(link.get("kind", "")).lower() if isinstance(link, dict) else ""
    theirs = dsrc or (isinstance(document, Imported) and not whole)
    if theirs and not own_radio and kind != "usrp":
        document.override("link.kind=v2verifier", "dsrc")
    for setting in settings:
        document.override(setting)
    if test and whole:  # One command takes free ports, so that two can share a host.
        document.override("link.kind=udp", "--test")
    elif test:
        for setting in ("link.kind=v2verifier", "link.v2verifier.test=true"):
            document.override(setting, "--test")
    return resolve(document)


def load_for_radio(fleet: str, settings: Sequence[str]) -> "Plan":
    from v2v.fleet.imported import Imported
    from v2v.fleet.resolve import read_fleet, resolve

    plan = resolve(document := read_fleet(fleet, settings))
    if isinstance(document, Imported) and (link := plan.fleet.link).has_radio:
        advice = f"Give `remote` and `local` --set link.kind={link.kind}"
        print(f"Note: {advice}, or they will use V2Verifier's flowgraphs.", file=sys.stderr)
    return plan


def announce(plan: "Plan", parts: frozenset[str]) -> None:
    from v2v import udp

    link = plan.fleet.link
    if not (link.carries_payloads and link.radio_address):
        return
    lines = [f"Listening on UDP {link.local_address}."] * ("local" in parts)
    if "remote" in parts and link.feeds_flowgraph:
        lines.append(f"Sending to V2Verifier's flowgraph at UDP {link.radio_address}.")
        address = udp.split_address(link.radio_address)
        if address[0].startswith("127.") and not udp.is_taken(address):
            lines.append("Warning: nothing listens there. Start wifi_tx.grc, or add --test.")
    elif "remote" in parts:
        lines.append(f"Sending to UDP {link.local_address}, with no radio.")
    print("\n".join(lines), file=sys.stderr)
