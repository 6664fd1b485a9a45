"""The last section of a report: the fleet, hosts, versions and clocks behind its figures."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from v2v.analysis import cells
from v2v.analysis.blocks import Listing

Record = Mapping[str, Any]

TITLE = "How it was made"
_MAX_LISTED_VEHICLES, _MAX_CHARACTERS = 50, 200_000


def host(facts: Record) -> str:
    return f"{facts['cpu']}, {facts['cores']} cores, {facts['system']}"


def versions(found: Record) -> str:
    return ", ".join(f"{name} {version}" for name, version in found.items())


def made_by(manifest: Record) -> Iterator[tuple[str, str]]:
    virtual = ", in virtual time" * (manifest["engine"] == "sim")
    yield "Started", f"{manifest['started'][:19].replace('T', ' ')} UTC{virtual}"
    for number, one in enumerate(manifest.get("hosts") or [manifest], 1):
        if one is manifest:
            yield from (("Host", host(one["host"])), ("Versions", versions(one["versions"])))
            continue
        ran = f"It ran {' and '.join(one['parts'])}, logged in {one['folder']}."
        yield f"Host {number}", f"{host(one['host'])}. {ran}"
        yield f"Versions on host {number}", versions(one["versions"])


def clock_uncertainty(doubts_ms: Iterable[float | None], virtual: bool) -> str:
    """Of the rows that have a latency."""
    doubts = list(doubts_ms)
    if None in doubts:
        return "Unknown: the hosts' clocks were not tied, so a latency may be off by any amount."
    if worst := max(filter(None, doubts), default=0):
        return f"{cells.plus_minus(worst)} ms at most, on each latency and air time."
    if not doubts:
        return "It does not arise, since there is no latency."
    return "None: virtual time has one clock." if virtual else "None: both ends read one clock."


def names(fleet: Record) -> list[str]:
    return [str(one.get("name", "")) for one in fleet.get("vehicles") or ()]


def fleet(keys: Record, title: str = "The fleet, with every default") -> Listing:
    vehicles = keys.get("vehicles") or []
    more = len(vehicles) - _MAX_LISTED_VEHICLES
    shown = {**keys, "vehicles": vehicles[:_MAX_LISTED_VEHICLES]} if more > 0 else keys
    text = yaml.safe_dump(shown, sort_keys=False, allow_unicode=True, default_flow_style=None)
    if len(text) > _MAX_CHARACTERS:
        text = text[: text.rfind("\n", 0, _MAX_CHARACTERS) + 1] + "# It goes on.\n"
    return Listing(title, text + f"# There are {more:,} more vehicles.\n" * (more > 0))
