"""Commands that answer a question without running a fleet."""

import csv
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import Fleet, Settings
from v2v.errors import InputError
from v2v.text import cell, printable

_TRACE_COLUMNS = "vehicle", "time_s", "lat", "lon", "elevation_m", "speed_mps", "heading_deg"


def check(fleet: Fleet, settings: Settings = None) -> None:
    """Validate a fleet and its traces, and say what it would run."""
    from v2v.fleet.notes import bulk
    from v2v.fleet.resolve import load

    plan = load(fleet, settings or [])
    senders = Counter(member.scheme for member in plan.senders if member.beacons)
    listeners = Counter(member.policy for member in plan.listeners)
    lines = [f"{fleet} is valid: {plan.fleet.duration_s:g} s on a {plan.fleet.link.kind} link."]
    for title, counts in (("Transmitting", senders), ("Listening", listeners)):
        if counts:
            lines.append(
                f"{title}: {', '.join(f'{n:,} with {name}' for name, n in counts.items())}."
            )
    if passing := sum(m.enters_s > 0 or m.leaves_s < plan.fleet.duration_s for m in plan.members):
        start = sum(member.enters_s == 0 for member in plan.members)
        lines.append(f"{start:,} are there at the start, and {passing:,} enter or leave.")
    lines += [f"Note: {note}" for note in (*plan.notes, *bulk(plan))]
    print(printable("\n".join(lines)))


# A vehicle, the time, latitude and longitude; and the elevation, speed and heading if known.
_Row = tuple[str, float, float, float, float | None, float | None, float | None]


def trace(
    file: Annotated[
        Path,
        typer.Argument(help="A GPX track, an NMEA log, SUMO's floating-car data or a .sumocfg."),
    ],
    coordinates: Annotated[
        str | None, typer.Option(help="What SUMO's x and y are in: metres or degrees.")
    ] = None,
) -> None:
    """Print what is read from a trace, as CSV."""
    from v2v.mobility.fcd import is_sumo

    coordinates = coordinates and coordinates.lower()
    if coordinates not in (None, "metres", "meters", "degrees"):
        raise InputError(f"--coordinates {coordinates}: choose metres or degrees.")
    points = _floating(file, coordinates) if is_sumo(file) else _driven(file)
    rows = csv.writer(sys.stdout, lineterminator="\n")
    for number, (vehicle, time_s, lat, lon, *rest) in enumerate(points):
        if not number:
            rows.writerow(_TRACE_COLUMNS)
        known = ("" if v is None else f"{v:.{n}f}" for v, n in zip(rest, (2, 3, 2), strict=True))
        place = f"{lat:.9f}", f"{lon:.9f}"
        rows.writerow([cell(printable(vehicle)), f"{time_s:.3f}", *place, *known])


def _note(text: str) -> None:
    print(f"Note: {printable(text)}", file=sys.stderr)


def _driven(file: Path) -> Iterator[_Row]:
    from v2v.mobility.files import read_trace

    read = read_trace(file)
    for note in read.notes:
        _note(note)
    for point in read.points:
        yield file.stem, *point[:6]


def _floating(file: Path, coordinates: str | None) -> Iterator[_Row]:
    """The file's own points and times, in its order."""
    from v2v.mobility.floating import Frame, open_data
    from v2v.mobility.reading import DEFAULT_ORIGIN

    with open_data(file, coordinates) as data:
        frame = Frame(data.in_degrees, data.first, DEFAULT_ORIGIN)
        if not data.in_degrees:
            _note(f"{file.name} is in metres, placed here at the default origin, {DEFAULT_ORIGIN}.")
        for time_s, points in data.steps():
            for name, _, x, y, z, speed_mps, angle_deg, _ in points.values():
                yield name, time_s, *frame.place(x, y), z, speed_mps, angle_deg
        if data.reader.has_others:
            _note(f"{file.name}: persons and containers are left out.")
