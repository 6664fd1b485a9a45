"""A converted configuration as the text of a fleet."""

import os
import textwrap
from math import inf
from pathlib import Path
from typing import Any

import yaml

from v2v.text import printable
from v2v.v2verifier.convert import Conversion

_REMARKS = {
    "role": "It listens, and its outcomes are logged.",
    "start_m": "East and north of the origin.",
    "key": "Its signing key, which v2v's CA certifies.",
    "leaves_s": "Its trace ends.",
    "attack": "See docs/attacks.md.",
}


def fleet_text(done: Conversion, source: Path, home: Path | None = None) -> str:
    """Paths start from `home` if either folder holds the other, so that they can move together."""
    theirs, ours = source.absolute().parent.resolve(), home and home.resolve()
    near = ours and (theirs.is_relative_to(ours) or ours.is_relative_to(theirs))

    def spelt(value: Any) -> str:
        if isinstance(value, Path):
            path = value.parent.resolve() / value.name
            value = os.path.relpath(path, ours) if near else str(path)
            value = f"./{value}" if value.startswith("~") else value
        style: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": inf}
        return str(yaml.safe_dump([value], allow_unicode=True, **style)).strip()[1:-1]

    lines = [
        line
        for note in done.notes
        for line in textwrap.wrap(printable(note), 98, initial_indent="# ", subsequent_indent="#  ")
    ]
    lines += [
        "",
        f"duration_s: {spelt(done.duration_s)}",
        "link:",
        "  kind: loopback  # No radio. `v2verifier` goes through V2Verifier's flowgraphs.",
        "security:",
        f"  scheme: {done.scheme}  # `v2v schemes` lists the others.",
        "vehicles:",
    ]
    remarks = dict(_REMARKS)
    for vehicle in done.vehicles:
        for index, (key, value) in enumerate(vehicle.items()):
            remark = f"  # {remarks.pop(key)}" if key in remarks else ""
            lines.append(f"  {' ' if index else '-'} {key}: {spelt(value)}{remark}")
    return "\n".join(lines) + "\n"
