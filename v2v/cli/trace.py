"""`v2v trace`, and `v2v bench traces`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from v2v.cli.options import Json
from v2v.errors import InputError
from v2v.text import choose_from, printable

# A vehicle, the time, latitude and longitude; and the elevation, speed and heading if known.
_Row = tuple[str, float, float, float, float | None, float | None, float | None]


def trace(
    file: Annotated[
        str,
        typer.Argument(
            help="CSV, GPX, NMEA, SUMO's floating-car data or a .sumocfg; or `gpsd`, or "
            "gpsd://HOST:PORT, for live fixes."
        ),
    ],
    coordinates: Annotated[
        str | None, typer.Option(help="What positions are in: degrees, metres or screen.")
    ] = None,
    interval_s: Annotated[
        float | None, typer.Option(min=0.001, max=3600, help="Between points that have no times.")
    ] = None,
    duration_s: Annotated[
        float | None, typer.Option(min=0, help="How long to follow gpsd.", show_default="to Ctrl-C")
    ] = None,
) -> None:
    """Print what is read from a trace, as CSV."""
    from v2v.mobility import printing
    from v2v.mobility.fcd import is_sumo
    from v2v.mobility.live import names_gpsd
    from v2v.mobility.reading import COORDINATES, SCREEN

    if coordinates and coordinates.lower() not in COORDINATES:
        advice = choose_from(coordinates, dict.fromkeys(COORDINATES.values()))
        raise InputError(f"--coordinates {coordinates}: not a choice. {advice}")
    coordinates = coordinates and COORDINATES[coordinates.lower()]
    if interval_s is not None and not interval_s > 0:
        raise InputError("--interval-s: give a number of seconds.")
    if is_live := names_gpsd(file):
        if coordinates or interval_s:
            raise InputError("--coordinates and --interval-s are for a file. Remove them.")
        rows = _live(file, duration_s)
    elif duration_s is not None:
        raise InputError("--duration-s is for gpsd. Remove it.")
    elif is_sumo(Path(file)):
        if interval_s or coordinates == SCREEN:
            raise InputError(f"{file}: SUMO's data has times, and is in metres or degrees.")
        rows = _floating(Path(file), coordinates)
    else:
        rows = _driven(Path(file), coordinates, interval_s)
    for number, row in enumerate(rows):
        sys.stdout.write(f"{printing.HEADER}\n" * (not number) + printing.row(*row))
        if is_live:
            sys.stdout.flush()


def _note(text: str) -> None:
    print(f"Note: {printable(text)}", file=sys.stderr)


def _driven(file: Path, coordinates: str | None, interval_s: float | None) -> Iterator[_Row]:
    from v2v.mobility.files import read
    from v2v.mobility.reading import DEFAULT_ORIGIN, DEGREES

    reading = read(file, coordinates, interval_s)
    traces = reading.traces(DEFAULT_ORIGIN)
    for note in reading.remarks(traces):
        _note(f"{file.name}: {note}.")
    if reading.coordinates != DEGREES:
        _note(
            f"Here the origin is the default, {DEFAULT_ORIGIN}. --coordinates reads it otherwise."
        )
    zero_s = reading.zero_s(traces)
    rows = [
        (vehicle or file.stem, round(trace.start_s - zero_s + point.time_s, 6), *point[1:6])
        for vehicle, trace in traces.items()
        for point in trace.points
    ]
    return iter(sorted(rows, key=lambda row: (row[1], row[0])))


def _floating(file: Path, coordinates: str | None) -> Iterator[_Row]:
    """The file's own points and times, in its order."""
    from v2v.mobility.floating import Frame, open_data
    from v2v.mobility.reading import DEFAULT_ORIGIN

    with open_data(file, coordinates) as data:
        frame = Frame(data.in_degrees, data.first, DEFAULT_ORIGIN)
        if not data.in_degrees:
            _note(f"{file.name} is in metres, placed here at the default origin, {DEFAULT_ORIGIN}.")
        for time_s, points in data.completed_steps():
            for name, _, x, y, z, speed_mps, angle_deg, _ in points.values():
                yield name, time_s, *frame.place(x, y), z, speed_mps, angle_deg
        if data.reader.has_others:
            _note(f"{file.name}: persons and containers are left out.")


def _live(text: str, duration_s: float | None) -> Iterator[_Row]:
    from v2v.drivers.gpsd import watch
    from v2v.mobility.live import GPSD, gpsd_address, is_known

    try:
        address = gpsd_address(text)
    except ValueError as error:
        raise InputError(str(error)) from None
    for fix in watch(address, duration_s, _note):
        if is_known(fix):
            yield GPSD, *fix[:6]
        else:
            _note(f"The fix is lost at {fix.time_s:.1f} s.")


def register(bench: typer.Typer) -> None:
    @bench.command()
    def traces(
        points: Annotated[
            int, typer.Option(min=100, max=50_000, help="In the shorter trace, at 10 Hz.")
        ] = 1000,
        as_json: Json = False,
    ) -> None:
        """What a trace ten times longer costs, to read and to run."""
        from v2v.bench.traces import measure
        from v2v.cli.tables import show_records

        formats = {"format": "", "job": "", "points": ",", "cpu_s": ".3f"}
        formats |= {"tenfold_points": ",", "tenfold_cpu_s": ".3f", "ratio": ".1f"}
        show_records(measure(points), as_json, formats)
