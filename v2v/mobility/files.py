"""Reading a trace that is a table, a GPX track or an NMEA log. Its content says which."""

import codecs
import zlib
from pathlib import Path

from v2v.mobility.fcd import open_file
from v2v.mobility.reading import COORDINATES, DEFAULT_ORIGIN, DEGREES, Hints, Reading, uncollected
from v2v.mobility.trace import Trace

MAX_BYTES = 100_000_000  # On disk, and once unpacked.
_FORMATS = "A trace is CSV, GPX, an NMEA 0183 log or SUMO's floating-car data."
_HEAD = 65_536
_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@uncollected()
def read(path: Path, coordinates: str | None = None, interval_s: float | None = None) -> Reading:
    from v2v.mobility import gpx, nmea, table

    reading, hints = Reading(path), Hints(coordinates and COORDINATES[coordinates], interval_s)
    text = _text(reading)
    start = text.lstrip()[:1]
    if not start:
        raise reading.error(f"is empty. {_FORMATS}")
    if not (start == "<" and "<gpx" in text[:_HEAD]) and nmea.is_nmea(text):
        nmea.read_nmea(reading, text)
    elif start == "<" or path.suffix.lower() == ".gpx":
        gpx.read_gpx(reading, text, interval_s)
    elif start == "{" or "\0" in text[:1000]:
        raise reading.error(f"is {'JSON' if start == '{' else 'not text'}. {_FORMATS}")
    else:
        table.read_table(reading, text, hints)
    if hints.coordinates not in (None, reading.coordinates):
        raise reading.error(f"this format is always in {DEGREES}. Remove `coordinates`.")
    if interval_s and reading.has_times:
        raise reading.error("has times of its own. Remove the interval that was given for it.")
    return reading


def read_trace(path: Path) -> Trace:
    """Its first vehicle's, with all the file's notes."""
    reading = read(path)
    traces = reading.traces(DEFAULT_ORIGIN)
    trace = next(iter(traces.values()))
    trace.notes = [f"{path.name}: {note}." for note in reading.remarks(traces)]
    return trace


def _text(reading: Reading) -> str:
    path = reading.path
    try:
        with open_file(path) as file:
            data = b"" if (large := path.stat().st_size > MAX_BYTES) else file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise reading.error(f"cannot be read: {getattr(error, 'strerror', 0) or error}.") from None
    if large or len(data) > MAX_BYTES:
        raise reading.error(f"over {MAX_BYTES:,} bytes. Cut it to the part you need.")
    if data.startswith(_WORKBOOKS):
        raise reading.error("is a workbook or an archive. Save the sheet as CSV.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # As Excel saves plain CSV.
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
