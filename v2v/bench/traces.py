"""How the cost of a trace grows with its length, in each format: to read it, and to run it."""

import functools
import gc
import operator
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from v2v import geo
from v2v.drivers.request import Request
from v2v.drivers.run import run
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet.resolve import load
from v2v.log import folder
from v2v.mobility.files import read_trace
from v2v.mobility.floating import open_data
from v2v.mobility.reading import DEFAULT_ORIGIN

_RATE_HZ, _SPEED_MPS = 10, 10
_START_S = 1_714_607_940  # A minute before midnight.
_FLEET = """
duration_s: {duration_s}
link: {{kind: sim, channel: {{model: ideal}}}}
security: {{scheme: none}}
vehicles: [{{role: local}}, {{trace: {name}}}]
"""


def _nmea(at: datetime, lat: float, lon: float, _: int) -> str:
    north, west = (int(deg) * 100 + deg % 1 * 60 for deg in (lat, -lon))
    place = f"{north:010.5f},N,{west:011.5f},W"
    body = f"GPRMC,{at:%H%M%S}.{at.microsecond // 10_000:02},A,{place},19.44,90.0,{at:%d%m%y},,"
    return f"${body}*{functools.reduce(operator.xor, body.encode()):02X}"


def _spreadsheet(at: datetime, lat: float, lon: float, _: int) -> str:
    return f"{at:%d/%m/%Y;%H:%M:%S.%f};{lat:.7f};{lon:.7f};36".replace(".", ",")


def _gpx(at: datetime, lat: float, lon: float, _: int) -> str:
    return f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><time>{at.isoformat()}</time></trkpt>'


def _sumo(_: datetime, __: float, ___: float, index: int) -> str:
    vehicle = f'<vehicle id="a" x="{index}" y="0" angle="90" speed="{_SPEED_MPS}"/>'
    return f'<timestep time="{index / _RATE_HZ}">{vehicle}</timestep>'


# What comes first, a point's line, and what comes last.
FORMATS: dict[str, tuple[str, Callable[[datetime, float, float, int], str], str]] = {
    "csv": ("time,lat,lon", lambda at, lat, lon, _: f"{at.isoformat()},{lat:.7f},{lon:.7f}", ""),
    "spreadsheet": ("Date;Time;Latitude;Longitude;Speed (km/h)", _spreadsheet, ""),
    "pixels": ("", lambda *point: f"{point[3]},52.5", ""),
    "nmea": ("", _nmea, ""),
    "gpx": ("<gpx><trk><trkseg>", _gpx, "</trkseg></trk></gpx>"),
    "sumo": ("<fcd-export>", _sumo, "</fcd-export>"),
}


def _write(home: Path, kind: str, points: int) -> Path:
    head, line, tail = FORMATS[kind]
    lines = [
        line(
            datetime.fromtimestamp(_START_S + index / _RATE_HZ, UTC),
            *geo.move(*DEFAULT_ORIGIN, index * _SPEED_MPS / _RATE_HZ, 0.0),
            index,
        )
        for index in range(points)
    ]
    path = home / f"{kind}-{points}"
    path.write_text("\n".join([head, *lines, tail]))
    fleet = _FLEET.format(duration_s=points / _RATE_HZ, name=path.name)
    path.with_suffix(".yaml").write_text(fleet)
    return path


def _read(path: Path) -> int:
    if not path.name.startswith("sumo"):
        return len(read_trace(path).points)
    with open_data(path, None) as data:
        return sum(len(step.points) for step in data.completed_steps())


def _run(path: Path) -> int:
    """From the fleet file to the closed log, for the whole trace. Returns how many BSMs went."""
    path.touch()  # So that no earlier reading is kept.
    with tempfile.TemporaryDirectory() as home:
        result = run(load(str(path.with_suffix(".yaml"))), Request(out=Path(home, "run")), Watch())
        return (result.folder / folder.SENT).read_bytes().count(b"\n") - 1


def _timed(job: Callable[[Path], int], path: Path, times: int) -> tuple[float, int]:
    gc.collect()
    began_s = time.process_time()
    counts = [job(path) for _ in range(times)]
    return (time.process_time() - began_s) / times, min(counts)


def measure(points: int, repeats: int = 2) -> Iterator[dict[str, Any]]:
    """Each is the best of `repeats`. For a run, `points` counts BSMs."""
    with tempfile.TemporaryDirectory() as home:
        for kind in FORMATS:
            paths = [_write(Path(home), kind, count) for count in (points, 10 * points)]
            # The best of a few brief readings would dodge noise that a long one cannot.
            for name, job, times in (("read", _read, (10, 1)), ("run", _run, (1, 1))):
                rounds = [list(map(_timed, (job, job), paths, times)) for _ in range(repeats)]
                (short_s, few), (long_s, many) = map(min, zip(*rounds, strict=True))
                if min(few / points, many / points / 10) < 0.85:
                    raise RunError(f"{kind}: only {few:,} and {many:,} points came through.")
                yield {
                    "format": kind,
                    "job": name,
                    "points": few,
                    "cpu_s": short_s,
                    "tenfold_points": many,
                    "tenfold_cpu_s": long_s,
                    "ratio": long_s / short_s,
                }
