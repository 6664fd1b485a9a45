"""NMEA logs, GPX tracks and SUMO's data as they come, and the public files."""

import gzip
import json
import re

import pytest
from traces.drives import DRIVE, assert_is, drive, gga, gpx, gpx_points, rmc, sentence, shown

from v2v import geo
from v2v.errors import InputError
from v2v.mobility.reading import DEFAULT_ORIGIN


def log(*kinds, points=DRIVE):
    return "".join(f"{kind(point)}\r\n" for point in points for kind in kinds)


def vtg(p):
    return sentence(f"GPVTG,{p.heading},T,,M,{p.speed * 3600 / 1852:.4f},N,{p.speed * 3.6},K")


def gns(p):
    return sentence(gga(p)[1:-3].replace("GPGGA", "GNGNS").replace(",1,", ",AN,").replace(",M", ""))


POINTS = gpx_points(DRIVE)
HALVES = gpx_points(DRIVE[:20]), gpx_points(DRIVE[20:])
SAVED = {
    "gga first": log(gga, rmc),
    "rmc first": log(rmc, gga),
    "talkers": log(lambda p: gga(p, "GN"), lambda p: rmc(p, "BD"), lambda p: rmc(p, "GL")),
    "no dates": log(gga, lambda p: rmc(p, date="")),
    "a late date": log(gga, lambda p: rmc(p, date="010224" if p.s < 18 else "020224")),
    "no checksums": log(lambda p: gga(p)[:-3], lambda p: rmc(p)[:-3]),
    "a logger's own times": log(lambda p: f"NMEA,{gga(p)},17000", lambda p: f"12:00 {rmc(p)}"),
    "binary between": log(gga, lambda _: "\xb5b\x01\0\0$", rmc).encode("latin-1"),
    "a vendor's": log(gga, rmc, lambda _: sentence("PGRMC,A,218.8,100")),
    "gga and vtg": log(gga, vtg),
    "void rmc": log(gga, vtg, lambda p: rmc(p, status="V")),
    "utf-16 log": log(gga, rmc).encode("utf-16"),
    "small letters in checksums": re.sub(r"\*..", lambda match: match[0].lower(), log(gga, rmc)),
    "a date of zeros": log(gga, lambda p: rmc(p, date="000000")),
    "a prefix in angle brackets": log(lambda p: f"<{p.s}> {gga(p)}", rmc),
    "among other sensors": log(gga, rmc, lambda _: "imu,1,2,3\n" * 100),
    "a fix commented out": log(gga, rmc) + f"# {rmc(drive(45)[-1])}\n",
    "few rmc": log(gga, vtg, lambda p: "" if p.s % 10 else rmc(p)),
    "gns": log(gns, vtg),
    "vtg after a void fix": log(gga, vtg, lambda p: gga(p, quality=0), lambda _: vtg(DRIVE[0])),
    "packed log": gzip.compress(log(gga, rmc).encode()),
    "gpx": gpx(POINTS),
    "km/h": gpx(re.sub(r"(?<=<g:speed>)[\d.]+", lambda m: str(float(m[0]) * 3.6), POINTS)),
    "odd extensions": gpx(POINTS.replace("<g:sp", "<g:time>1</g:time><heading>NE</heading><g:sp")),
    "a mark, but not utf-8": b"\xef\xbb\xbf" + gpx(f"<!-- \xe9 -->{POINTS}").encode("latin-1"),
    "tracks": gpx(*HALVES),
    "tracks out of order": gpx(*HALVES[::-1], ""),
    "segments": gpx("</trkseg><trkseg>".join(HALVES)),
    "a waypoint too": gpx(POINTS).replace("<trk>", '<wpt lat="1" lon="1"/><trk>'),
    "route": f"<gpx><rte>{gpx_points(DRIVE, 'rtept')}</rte></gpx>",
    "waypoints": f"<gpx>{gpx_points(DRIVE, 'wpt')}</gpx>",
    "utf-16 gpx": ("\n" + gpx(POINTS)).encode("utf-16"),
}


@pytest.mark.parametrize("name", SAVED)
def test_the_content_says_what_it_is(tmp_path, name):
    assert_is(shown(tmp_path / "drive", SAVED[name]).rows)


def test_gga_alone_crosses_midnight(tmp_path):
    assert_is(shown(tmp_path / "drive.nmea", log(gga)).rows, derived=True)


def test_a_height_serves_until_the_next(tmp_path):
    rows = shown(tmp_path / "a.nmea", log(rmc, lambda p: "" if p.s % 2 else gga(p))).rows
    assert [row.elevation_m for row in rows] == [DRIVE[n - n % 2].ele for n in range(40)]


@pytest.mark.parametrize("name", ["drive.gz", "drive.xml.gz"])
def test_a_packed_track_is_not_taken_for_sumos(tmp_path, name):
    assert_is(shown(tmp_path / name, gzip.compress(gpx(POINTS).encode())).rows)


def test_one_time_for_every_point_is_no_time(tmp_path):
    text = gpx(re.sub("<time>[^<]*", "<time>1970-01-01T00:00:00Z", POINTS))
    result = shown(tmp_path / "a.gpx", text, interval_s=1)
    assert_is(result.rows)
    assert "all have the same time" in result.notes


def test_bad_and_void_sentences_are_left_out_and_counted(tmp_path):
    lines = list(map(rmc, DRIVE))
    lines[3], lines[4] = lines[3].replace(",N,", ",S,"), lines[4][:-9]
    lines[5], lines[6] = rmc(DRIVE[5], status="V"), sentence(lines[6][1:-3].replace("4305", "4375"))
    result = shown(tmp_path / "drive.nmea", "\n".join(lines))
    assert_is(result.rows, DRIVE[:3] + DRIVE[7:], derived=True)
    assert "3 damaged sentences" in result.notes and "line 4" in result.notes
    assert "1 void" in result.notes


def test_a_track_without_times(tmp_path):
    result = shown(tmp_path / "drive.xml", gpx(gpx_points(DRIVE, timed=False).replace("g:", "g:x")))
    assert [row.speed_mps for row in result.rows] == pytest.approx([50 / 3.6] * 40, abs=0.01)
    assert "no times" in result.notes
    assert_is(shown(tmp_path / "a.gpx", gpx(gpx_points(DRIVE, timed=False)), interval_s=1).rows)
    partly = gpx(
        gpx_points(DRIVE[:9]) + gpx_points(DRIVE[9:11], timed=False) + gpx_points(DRIVE[11:])
    )
    times_s = [row.time_s for row in shown(tmp_path / "a.gpx", partly).rows]
    assert times_s == pytest.approx(range(40), abs=0.02)


def test_tracks_at_the_same_time_are_vehicles(tmp_path):
    text = gpx(POINTS, HALVES[1]).replace("<trk>", "<trk><name>van</name>", 1)
    rows = shown(tmp_path / "drive.gpx", text).rows
    assert_is([row for row in rows if row.vehicle == "van"])
    assert_is([row for row in rows if row.vehicle == "track#2"], DRIVE[20:])


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
REFUSED = {
    "every fix is void": log(lambda p: rmc(p, status="V"), lambda p: gga(p, quality=0)),
    "line 1: a bad checksum": log(rmc).replace(",N,", ",S,"),
    "has no RMC, GGA, GNS or GLL": log(lambda _: sentence("GPGSV,1,1,00")),
    "line 1: it defines an XML entity": f'<!DOCTYPE gpx [<!ENTITY e0 "a">{LAUGHS}]><gpx>&e9;</gpx>',
    "line 4: `noon` is not a time": gpx(POINTS).replace(DRIVE[1].time.isoformat(), "noon"),
    "line 3: `lat` is ``": gpx(POINTS).replace("lat=", "tal="),
    "cut short": gpx(POINTS)[:900],
    "nested over 20": "<gpx>" + "<a>" * 99,
    "<kml> is not GPX": "<kml/>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unusable_file_names_the_cause(tmp_path, cause):
    with pytest.raises(InputError, match=f"drive.*{cause}"):
        shown(tmp_path / "drive", REFUSED[cause])


def test_what_sumo_left_out_is_derived(tmp_path):
    steps = (
        f'<timestep time="{s}"><vehicle id="a" x="{200 + 9 * s}" y="5"/></timestep>'
        for s in range(3)
    )
    rows = shown(tmp_path / "a.xml", f"<fcd-export>{''.join(steps)}</fcd-export>").rows
    assert [(row.speed_mps, row.heading_deg) for row in rows] == [(9, 90)] * 3


def check_point(file, row, point):
    east_m, north_m = geo.between(*DEFAULT_ORIGIN, row.lat, row.lon)
    if isinstance(point, list) and "test_trace" not in file:
        assert (east_m, -north_m) == pytest.approx(point[:2], abs=0.02)
        assert point[4:] in ([], [row.heading_deg])
    elif isinstance(point, list):
        assert [row.lat, row.lon, row.elevation_m] == pytest.approx(point[:3], abs=1e-9)
    elif "x" in point:
        place, slack = ((east_m, north_m), 0.05) if "xy" in file else ((row.lon, row.lat), 1e-9)
        assert place == pytest.approx((point["x"], point["y"]), abs=slack)
        assert [row.time_s, row.speed_mps, row.heading_deg] == [
            point[k] for k in ("time", "speed", "angle")
        ]
    else:
        names = {"lat": "lat", "lon": "lon", "speed_mps": "speed_mps"}
        for key, name in (names | {"heading": "heading_deg", "ele": "elevation_m"}).items():
            assert point.get(key) in (None, pytest.approx(getattr(row, name), abs=1e-7))


def test_every_public_file_gives_its_manifests_points_and_reads_back(shared, tmp_path):
    entries = json.loads((shared / "traces/manifest.json").read_text())["files"]
    traces = [one for one in entries if not one["file"].endswith((".yml", ".json"))]
    assert len(traces) >= 14
    for entry in traces:
        file, expected = entry["file"], entry["expected"]
        result = shown(shared / "traces" / file)
        vehicles = expected.get("vehicles", {result.rows[0].vehicle: expected})
        assert {row.vehicle for row in result.rows} == set(vehicles)
        for name, points in vehicles.items():
            rows = [row for row in result.rows if row.vehicle == name]
            assert len(rows) == points["points"], file
            for index, which in [(0, "first"), (len(rows) // 2, "middle"), (-1, "last")]:
                check_point(file, rows[index], points[which])
        assert shown(tmp_path / "again.csv", result.text).text == result.text, file
