"""CSV as people save it gives the clean file's result, or a message that names the cause."""

import gzip
from datetime import datetime, timedelta, timezone
from math import radians
from random import Random

import pytest
from traces.drives import DRIVE, HEADER, START, assert_is, drive, shown, table

from v2v import geo
from v2v.errors import InputError
from v2v.mobility import files
from v2v.mobility.reading import DEFAULT_ORIGIN

CLEAN = table()
LINES = CLEAN.splitlines(keepends=True)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def dms(deg, sides):
    minutes, seconds = divmod(abs(deg) * 3600, 60)
    return f"{minutes // 60:.0f}°{minutes % 60:02.0f}'{seconds:.4f}\"{sides[deg < 0]}"


def serial(p):
    return (p.time.replace(tzinfo=None) - datetime(1899, 12, 30)) / timedelta(days=1)


SAVED = {
    "clean": CLEAN,
    "no header": table(""),
    "no header, a vehicle": table(
        "", lambda p: ["a", p.s, p.lat, p.lon, p.ele, p.speed, p.heading]
    ),
    "no header, time last": table("", lambda p: [p.lat, p.lon, p.ele, p.speed, p.heading, p.time]),
    "semicolons": EUROPEAN,
    "semicolons, no header": EUROPEAN.partition("\n")[2],
    "quoted decimal commas": "".join(f'"{one}"\n' for one in EUROPEAN.split()).replace(";", '","'),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "spaces": CLEAN.replace(",", " , "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.replace("heading", "Kurs (°)")
    .replace("elevation", "Höhe")
    .encode("cp1252"),
    "title": "sep=,\nDrive 3, lat and lon,,,,\n2024-02-01,,,,,\n\n" + CLEAN,
    "title, no header": "Drive on 1 February 2024\n" + table(""),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "comments": "# by a logger, in lat,lon\n" + CLEAN.replace("\n", '\n# a "note\n'),
    "commented header": "# " + CLEAN,
    "header twice": "".join([*LINES[:9], LINES[0], *LINES[9:]]),
    "footer": CLEAN + "\nTotal: 40 points\n",
    "totals": CLEAN + "Total,1723.4,-3106.9,6059,678,3180\n",
    "cut short": CLEAN + "40.0,43.0871,-77.6",
    "empty columns": "".join(f",{one},,\n" for one in CLEAN.split()),
    "no fix yet": "".join([LINES[0], "-2,,,,,\n-1,0,0,0,0,0\n", *LINES[1:]]),
    "newest first": table(points=DRIVE[::-1]),
    "shuffled": table(points=Random(1).sample(DRIVE, 40)),
    "rows twice": table(points=[p for p in DRIVE for _ in "ab"]),
    "units row": table(
        HEADER + "\ns,deg,deg,ft,knots,deg",
        lambda p: [p.s, p.lat, p.lon, p.ele / 0.3048, p.speed * 3600 / 1852, p.heading],
    ),
    "units in names": table(
        "Course [rad],Speed (mph),LONGITUDE,altitude_ft,Latitude (°),timeMs,Speed accuracy",
        lambda p: [
            radians(p.heading),
            p.speed / 0.44704,
            p.lon,
            p.ele / 0.3048,
            p.lat,
            p.s * 1e3,
            1,
        ],
    ),
    "units in cells": table(
        row=lambda p: [
            f"{p.s} s",
            p.lat,
            p.lon,
            f"{p.ele}m",
            f"{p.speed * 3.6} km/h",
            f"{p.heading}°",
        ]
    ),
    "km/h unsaid": table(row=lambda p: [p.s, p.lat, p.lon, p.ele, p.speed * 3.6, p.heading]),
    "sexagesimal": table(
        row=lambda p: [p.s, dms(p.lat, "NS"), dms(p.lon, "EW"), p.ele, p.speed, p.heading]
    ),
    "hemispheres": table(
        "INDEX,DATE,TIME,LATITUDE,N/S,LONGITUDE,E/W,HEIGHT(m),SPEED(km/h),HEADING",
        lambda p: [
            p.s,
            f"{p.time:%y%m%d,%H%M%S}",
            p.lat,
            "N",
            -p.lon,
            "W",
            p.ele,
            p.speed * 3.6,
            p.heading,
        ],
    ),
    "gpsbabel": table(
        "No,Latitude,Longitude,Name,Altitude,Speed,Course,Date,Time",
        lambda p: [
            p.s,
            p.lat,
            p.lon,
            f'"P{p.s}"',
            p.ele,
            p.speed,
            p.heading,
            f"{p.time:%Y/%m/%d,%T}",
        ],
    ),
    "phone": table(
        "time,seconds_elapsed,bearingAccuracy,speed,bearing,altitude,longitude,latitude,provider",
        lambda p: [
            int(p.time.timestamp()) * 10**9,
            p.s,
            5,
            p.speed,
            p.heading,
            p.ele,
            p.lon,
            p.lat,
            "gps",
        ],
    ),
    "gis": table(
        "X,Y,ele,time,speed,course", lambda p: [p.lon, p.lat, p.ele, p.time, p.speed, p.heading]
    ),
}

TIMES = {
    "unix": lambda p: p.time.timestamp(),
    "unix ms": lambda p: int(p.time.timestamp() * 1000),
    "unix, grouped": lambda p: f'"{p.time.timestamp():,.0f}"',
    "iso": lambda p: f"{p.time:%FT%T.000Z}",
    "changing zone": lambda p: p.time.astimezone(timezone(timedelta(hours=p.s // 20))).isoformat(),
    "zone after a space": lambda p: (
        f"{p.time + timedelta(hours=p.s // 20):%d %b %Y %T} +0{p.s // 20:.0f}00"
    ),
    "zone name": lambda p: f"{p.time:%a %b %d %T CET %Y}",
    "compact": lambda p: f"{p.time:%Y%m%d%H%M%S}",
    "clock": lambda p: f"{p.time:%T}",
    "clock, am and pm": lambda p: f"{p.time:%-I:%M:%S %p}",
    "minutes": lambda p: f"{p.time:%M:%S}.0",
    "day first": lambda p: f"{p.time:%d/%m/%Y %T}",
    "dotted": lambda p: f"{p.time:%d.%m.%y %T}",
    "month first": lambda p: f"{p.time:%-m/%-d/%Y %-I:%M:%S %p}",
    "month first, past the 12th": lambda p: f"{p.time + timedelta(days=11):%m/%d/%Y %T}",
    "month name": lambda p: f'"{p.time:%B %-d, %Y %I:%M:%S %p}"',
    "bare midnight": lambda p: f"{p.time:%d/%m/%Y %T}".removesuffix(" 00:00:00"),
    "serial days": serial,
    "part of a day": lambda p: serial(p) % 1,
    "duration": lambda p: f"0 days 00:00:{p.s:02.0f}",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_saved(tmp_path, name):
    assert_is(shown(tmp_path / "drive.csv", SAVED[name]).rows)


@pytest.mark.parametrize("name", TIMES)
def test_a_time_as_spelt(tmp_path, name):
    text = table(row=lambda p: [TIMES[name](p), p.lat, p.lon, p.ele, p.speed, p.heading])
    assert_is(shown(tmp_path / "drive.csv", text).rows)


@pytest.mark.parametrize("date", ["%d/%m/%Y", "%m/%d/%Y", "%F 00:00:00"])
def test_a_date_in_its_own_column_and_no_speed_or_heading(tmp_path, date):
    text = table(
        "lng,Date,lat,Time (UTC)", lambda p: [p.lon, f"{p.time:{date}}", p.lat, f"{p.time:%T}"]
    )
    assert_is(shown(tmp_path / "drive.csv.gz", gzip.compress(text.encode())).rows, derived=True)


def test_times_without_their_seconds_are_spread(tmp_path):
    points = drive(150, start=START - timedelta(seconds=15))
    text = table("time,lat,lon", lambda p: [f"{p.time:%d/%m/%Y %H:%M}", p.lat, p.lon], points)
    assert_is(shown(tmp_path / "drive.csv", text).rows, points, derived=True)


def test_without_times_the_speeds_or_the_user_give_the_interval(tmp_path):
    text = table("", lambda p: [p.lat, p.lon, p.ele, p.speed, p.heading])
    assert_is(shown(tmp_path / "a", text).rows)
    assert_is(
        shown(tmp_path / "a", table("", lambda p: [p.lat, p.lon]), interval_s=1).rows, derived=True
    )


@pytest.mark.parametrize(
    ("text", "options", "north_m", "note"),
    [
        ("25,52.5\n26,53.5\n", {}, -52.5, "screen"),
        ("25,52.5\n25,52.5\n", {}, -52.5, "screen"),
        ("25,52.5,0,0,135\n26,53.5,0,0,135\n", {}, -52.5, "screen"),
        ("x;y\n25;52,5\n26;53,5\n", {}, -52.5, "screen"),
        ("lon,lat\n52.5,25\n53.5,26\n", {}, -52.5, "screen"),
        ("25,52.5\n26,53.5\n", {"coordinates": "Meters"}, 52.5, "metres"),
        ("t,x,y\n0,25,52.5\n1,26,53.5\n", {}, 52.5, "metres"),
        ("t,x,y\n0,25,52.5\n1,26,53.5\n", {"coordinates": "screen"}, -52.5, "screen"),
        ("t;x;y\n0;25,0;52,5\n30;1.025,0;52,5\n", {}, 52.5, "metres"),
        ("north_m,east_m\n52.5,25\n53.5,26\n", {}, 52.5, "metres"),
    ],
)
def test_pixels_and_metres_count_from_the_origin(tmp_path, text, options, north_m, note):
    result = shown(tmp_path / "coords", text, **options)
    place_m = geo.between(*DEFAULT_ORIGIN, result.rows[0].lat, result.rows[0].lon)
    assert place_m == pytest.approx((25, north_m), abs=0.01)
    assert note in result.notes


def changed(line, old, new):
    assert old in LINES[line - 1]
    return "".join([*LINES[: line - 1], LINES[line - 1].replace(old, new, 1), *LINES[line:]])


REFUSED = {
    r"line 5: `4x3\..*` in `lat` is not a number": changed(5, ",43.", ",4x3."),
    r"line 5: `430\..*` in `lat` is not a latitude": changed(5, ",43.", ",430."),
    "line 5: 7 cells, where the header has 6.*decimal commas": changed(5, "43.", "43,"),
    "line 5: `inf` in `time` is too large": changed(5, "3.0", "inf"),
    "line 5: a quote": changed(5, ",43", ',"43'),
    "line 3: `soon` in `time` is not a time": "time,lat,lon\n1:00:00,1,1\nsoon,1,1\n",
    "line 2: .* is not a latitude. Swap": "t,lat,lon\n0,-119.7655,39.4328\n1,-119.7654,39.4328\n",
    "line 2: .* Give decimal degrees": "lat,lon\n3925.9702,11945.9354\n3925.9479,11945.9211\n",
    "line 1: `foo,bar` names no position": "foo,bar\n43.0846,-77.6743\n",
    "line 1: nothing says what its 3 columns are": "0,0,0\n0.1,2.5,0\n",
    "column 1 may or may not be": "0,0,0,25,90\n0.1,2.5,0,25,90\n0.2,5,0,25,90\n",
    "column 3 may or may not be the time": table("", lambda p: [p.lat, p.lon, p.s]),
    "line 3: `1000.0` in `time` may be seconds or milli": table(
        "time,lat,lon", lambda p: [p.s * 1e3, p.lat, p.lon]
    ),
    "line 3: .* its day or its month first": "time,lat,lon\n1/2/24 1:00,1,1\n4/3/24 1:00,1,1\n",
    "`furlongs`, is not known": CLEAN.replace("speed", "speed (furlongs)"),
    "two columns are named `lat`": CLEAN.replace("elevation", "lat"),
    "would drive at 1.. m/s.*trace_interval_s": table("lat,lon", lambda p: [p.lat, p.lon]),
    "several places at once.*`vehicle`": table(
        "t,lat,lon,who", lambda p: [f"{p.s},{p.lat},{p.lon},a\n{p.s}", p.lat + 4e-4, p.lon, "b"]
    ),
    "has a header, but no rows": HEADER,
    "is empty": "\n",
    "Save the sheet as CSV": b"PK\x03\x04",
    "has no header that names a position": "Dear reader,\nhello\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, cause):
    with pytest.raises(InputError, match=f"drive.csv.*{cause}"):
        shown(tmp_path / "drive.csv", REFUSED[cause])


def test_the_limits_refuse(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over 100,000,000 bytes"):
        shown(tmp_path / "large.csv")
    with pytest.raises(InputError, match="over 2,000,000 points"):
        shown(tmp_path / "long.csv", "1,1\n" * 2_001_000)


@pytest.mark.parametrize("name", ["clean", "semicolons, no header", "gpsbabel", "sexagesimal"])
def test_damage_never_ends_in_a_traceback(tmp_path, name):
    random, pieces = Random(name), [*',;"\n\t:-.e9 #\0/', "1e300", "nan", "°", "T", ""]
    refused = 0
    for _ in range(100):
        text = SAVED[name][:400]
        for _ in range(random.randrange(1, 5)):
            at = random.randrange(len(text))
            text = text[:at] + random.choice(pieces) + text[at + random.randrange(4) :]
        try:
            assert all(abs(row.lat) <= 90 for row in shown(tmp_path / "a.csv", text).rows)
        except InputError:
            refused += 1
    assert 0 < refused < 100
