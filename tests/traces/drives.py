"""One made-up drive, in the forms that people save."""

import csv
import io
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from functools import reduce
from math import cos, radians, sin
from operator import xor
from types import SimpleNamespace

import pytest

from v2v import geo
from v2v.cli.trace import trace

START = datetime(2024, 2, 1, 23, 59, 45, tzinfo=UTC)  # It crosses midnight, into 2 February.
HEADER = "time,lat,lon,elevation,speed,heading"


def drive(count=40, step_s=1.0, start=START):
    points, place = [], (43.0846, -77.6743)
    for index in range(count):
        speed, heading = 15 + index * step_s / 10, 60.0 + index * step_s
        lat, lon = (round(deg, 7) for deg in place)
        time = start + timedelta(seconds=index * step_s)
        values = {"lat": lat, "lon": lon, "ele": 150.5 + index % 3, "speed": speed}
        points.append(SimpleNamespace(s=index * step_s, time=time, heading=heading, **values))
        east, north = sin(radians(heading)), cos(radians(heading))
        place = geo.move(*place, speed * step_s * east, speed * step_s * north)
    return points


DRIVE = drive()


def table(header=HEADER, row=None, points=DRIVE):
    row = row or (lambda p: [p.s, p.lat, p.lon, p.ele, p.speed, p.heading])
    lines = [header] * bool(header) + [",".join(map(str, row(point))) for point in points]
    return "\n".join(lines) + "\n"


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}"


def _place(p):
    lat, lon = (int(abs(deg)) * 100 + abs(deg) % 1 * 60 for deg in (p.lat, p.lon))
    return f"{lat:011.6f},N,{lon:012.6f},W"


def rmc(p, talker="GP", status="A", date=None):
    course = f"{p.speed * 3600 / 1852:.4f},{p.heading}"
    date = f"{p.time:%d%m%y}" if date is None else date
    return sentence(f"{talker}RMC,{p.time:%H%M%S}.00,{status},{_place(p)},{course},{date},,")


def gga(p, talker="GP", quality=1):
    rest = f"{quality},08,0.9,{p.ele + 34},M,-34.0,M,,"
    return sentence(f"{talker}GGA,{p.time:%H%M%S}.00,{_place(p)},{rest}")


def gpx_points(points, tag="trkpt", timed=True):
    return "".join(
        f'<{tag} lat="{p.lat}" lon="{p.lon}"><ele>{p.ele}</ele>'
        + f"<time>{p.time.isoformat()}</time>" * timed
        + f"<extensions><g:speed>{p.speed}</g:speed><g:course>{p.heading}</g:course></extensions>"
        + f"</{tag}>\n"
        for p in points
    )


def gpx(*tracks):
    body = "".join(f"<trk><trkseg>{one}</trkseg></trk>" for one in tracks)
    return f'<?xml version="1.0"?>\n<gpx version="1.1" xmlns:g="urn:g">\n{body}</gpx>\n'


def shown(path, content=None, **options):
    """What `v2v trace` prints: its rows, its notes and its text."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        trace(str(path), **options)
    rows = [
        SimpleNamespace(**{k: v if k == "vehicle" else float(v or "nan") for k, v in row.items()})
        for row in csv.DictReader(out.getvalue().splitlines())
    ]
    return SimpleNamespace(rows=rows, notes=err.getvalue(), text=out.getvalue())


def assert_is(rows, points=DRIVE, derived=False):
    assert [row.time_s for row in rows] == pytest.approx([p.s for p in points], abs=0.002)
    for row, p in zip(rows, points, strict=True):
        assert (row.lat, row.lon) == pytest.approx((p.lat, p.lon), abs=2e-7)
        assert row.speed_mps == pytest.approx(p.speed, abs=0.4 if derived else 0.002)
        assert row.heading_deg == pytest.approx(p.heading, abs=2 if derived else 0.01)
        assert derived or row.elevation_m == pytest.approx(p.ele, abs=0.01)
