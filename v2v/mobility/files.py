"""Reading GPX tracks and NMEA 0183 logs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from math import isfinite
from pathlib import Path

from v2v.errors import InputError
from v2v.mobility.reading import DEFAULT_ORIGIN, ONLY, Hints, Place, Reading
from v2v.mobility.table import read_table
from v2v.mobility.trace import Fix, Trace

MAX_BYTES = 100_000_000
_KNOT_MPS = 1852 / 3600


def read_trace(path: Path, origin: Place = DEFAULT_ORIGIN) -> Trace:
    reading = read(path)
    trace = next(iter(reading.traces(origin).values()))
    trace.notes = [f"{path.name}: {note}." for note in reading.notes + trace.notes]
    return trace


def read(path: Path, coordinates: str | None = None, interval_s: float | None = None) -> Reading:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over {MAX_BYTES:,} bytes. Cut it to the part you need.")
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if "\0" in text[:4]:
        raise InputError(f"{path}: not UTF-8 text (UTF-16?). Save it as UTF-8.")
    notes: list[str] = []
    gpx = path.suffix.lower() == ".gpx"
    if not gpx and "$" not in text:
        read_table(reading := Reading(path), text, Hints(coordinates, interval_s))
        return reading
    fixes = list(_read_gpx(path, text.lstrip()) if gpx else _read_nmea(text, notes))
    if not fixes and gpx:
        raise InputError(f"{path}: has no track points. Export the drive as a track, not a route.")
    if not fixes:
        raise InputError(
            f"{path}: has no valid RMC sentence. A trace is an NMEA 0183 log, or a GPX track in a "
            "file named .gpx."
        )
    for number, fix in enumerate(fixes, start=1):
        finite = all(isfinite(value) for value in fix if value is not None)
        if not (finite and abs(fix.lat_deg) <= 90 and abs(fix.lon_deg) <= 180):
            place = f"{fix.lat_deg:g}, {fix.lon_deg:g}"
            raise InputError(f"{path}, point {number}: no fix on Earth ({place}). Remove it.")
    return Reading(path, {ONLY: [_without_unknowns(fix) for fix in fixes]}, notes=notes)


def _without_unknowns(fix: Fix) -> Fix:
    """Phones write -1 for a speed or course that they do not know."""
    speed_mps, heading_deg = (None if v is None or v < 0 else v for v in fix[-2:])
    return fix._replace(speed_mps=speed_mps, heading_deg=heading_deg)


def _read_gpx(path: Path, text: str) -> Iterator[Fix]:
    import gpxpy
    import gpxpy.gpx

    try:
        document = gpxpy.parse(text)
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"{path}: not valid GPX ({error}). Export it again.") from None
    for number, point in enumerate(document.walk(only_points=True), start=1):
        assert isinstance(point, gpxpy.gpx.GPXTrackPoint)
        if point.time is None:
            example = "<time>2024-05-01T12:00:00Z</time>"
            raise InputError(f"{path}, point {number}: needs a time, such as {example}.")
        time = point.time.replace(tzinfo=point.time.tzinfo or UTC)
        course = None if point.course is None else float(point.course)
        yield Fix(
            time.timestamp(), point.latitude, point.longitude, point.elevation, point.speed, course
        )


def _read_nmea(text: str, notes: list[str]) -> Iterator[Fix]:
    """One fix for each valid RMC sentence, with the height of the GGA that has its time."""
    import pynmea2

    fixes: list[tuple[str, Fix]] = []
    heights_m: dict[tuple[int, str], float] = {}  # By the number of fixes before it, and its time.
    damaged = 0
    for line in text.splitlines():
        sentence = line[line.find("$") :].strip()
        if sentence[3:6].upper() not in ("RMC", "GGA"):
            continue
        try:
            read = pynmea2.parse(sentence)
            if isinstance(read, pynmea2.GGA) and read.altitude is not None:
                # A BSM's elevation is above the ellipsoid, and a GGA's above the geoid.
                height_m = float(read.altitude) + float(read.geo_sep or 0)
                heights_m[len(fixes), read.data[0]] = height_m
            elif isinstance(read, pynmea2.RMC) and read.status == "A":
                if not (read.lat and read.lon and read.lat_dir and read.lon_dir):
                    raise ValueError("no position")
                knots, course = read.spd_over_grnd, read.true_course
                fix = Fix(
                    datetime.combine(read.datestamp, read.timestamp, UTC).timestamp(),
                    read.latitude,
                    read.longitude,
                    speed_mps=None if knots is None else float(knots) * _KNOT_MPS,
                    heading_deg=None if course is None else float(course),
                )
                fixes.append((read.data[0], fix))
        except (ValueError, TypeError, AttributeError):
            damaged += 1
    if damaged:
        notes.append(f"{damaged} damaged sentences are left out")
    for index, (time, fix) in enumerate(fixes):
        after_m = heights_m.get((index + 1, time))
        yield fix._replace(elevation_m=heights_m.get((index, time), after_m))
