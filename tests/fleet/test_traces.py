"""Real GPX and NMEA drives."""

from itertools import pairwise
from math import hypot

import pytest

from v2v import geo
from v2v.errors import InputError
from v2v.mobility.files import read_trace
from v2v.mobility.straight import StraightPath
from v2v.mobility.trace import TracePath

DRIVES = ["drive-nevada.nmea", "bt451.nmea", "visnjan-car.gpx"]


def apart_m(a, b):
    return hypot(*geo.between(a.lat_deg, a.lon_deg, b.lat_deg, b.lon_deg))


@pytest.mark.parametrize("name", DRIVES)
@pytest.mark.parametrize("behind_m", [0, 30])
def test_a_vehicle_never_jumps(shared, name, behind_m):
    trace = read_trace(shared / "traces" / name)
    path = TracePath(trace, behind_m)
    motions = [path.at(tick / 10) for tick in range(-20, round(trace.times_s[-1] * 10) + 20)]
    assert max(apart_m(a, b) for a, b in pairwise(motions)) < 3.5
    assert motions[-1].speed_mps == 0


def test_a_follower_keeps_its_distance_and_midnight_is_crossed(shared):
    trace = read_trace(shared / "traces/drive-nevada.nmea")
    assert trace.times_s[-1] == 644
    for time_s in (0, 0.5, 100):
        gap_m = apart_m(TracePath(trace).at(time_s), TracePath(trace, 30).at(time_s))
        assert 29 < gap_m < 30.01  # A chord, on a bend.


def test_a_damaged_sentence_is_left_out_and_mentioned(shared, tmp_path):
    text = (
        (shared / "traces/drive-nevada.nmea")
        .read_text()
        .replace("3925.9479,N,11945.9211,W,44", "3925.9479,S,11945.9211,W,44")
    )
    (tmp_path / "drive.log").write_text(text)
    trace = read_trace(tmp_path / "drive.log")
    assert len(trace.points) == 322 and "1 damaged" in trace.notes[0]


GPX = '<gpx version="1.1"><trk><trkseg>{}</trkseg></trk></gpx>'


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "a.gpx",
            GPX.format('<trkpt lat="91" lon="2"><time>2024-01-01T00:00:00Z</time></trkpt>'),
            "line 1: 91, 2 is not on Earth",
        ),
        ("a.gpx", GPX.format(""), "no track points"),
        ("a.gpx", GPX[:30], "not valid GPX"),
    ],
)
def test_an_unusable_trace_names_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_trace(tmp_path / name)


def test_a_speed_of_minus_one_is_derived(tmp_path):
    point = '<trkpt lat="{}" lon="0"><time>2024-01-01T00:00:{}Z</time><speed>-1</speed></trkpt>'
    text = GPX.replace("1.1", "1.0").format(point.format(0, 10) + point.format(0.001, 20))
    (tmp_path / "a.gpx").write_text(text)
    assert read_trace(tmp_path / "a.gpx").points[0].speed_mps == pytest.approx(11.06, abs=0.01)


def test_a_later_braking_event_takes_over():
    path = StraightPath((0, 0), 30, 0, [(1, 2, 0), (3, 8, 10), (9, 1, 20)])
    assert [path.at(time_s).speed_mps for time_s in (0, 2, 4, 6, 20)] == [30, 28, 18, 10, 10]


def test_distances_agree_with_the_ellipsoid():
    # Published lengths of a degree of longitude and of latitude at 45 degrees.
    assert geo.metres_per_degree(45) == pytest.approx((78_847, 111_132), abs=1)
