"""Traces in a fleet, and the positions that its vehicles send."""

import csv
from copy import copy
from itertools import pairwise
from math import hypot
from random import Random

import pytest
import yaml
from traces.drives import DRIVE, drive, table

from v2v import geo
from v2v.beacon import Beacon, PseudonymRule
from v2v.bench.traces import FORMATS, measure
from v2v.drivers.request import Request
from v2v.drivers.run import run
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.fleet.resolve import load
from v2v.model import MS, NEVER

ORIGIN = 48.1, 11.6


@pytest.fixture
def plan(tmp_path):
    def plan(files, *vehicles, **more):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        fleet = {"link": {"kind": "sim"}, "vehicles": list(vehicles), **more}
        (tmp_path / "fleet.yaml").write_text(yaml.safe_dump(fleet))
        return load(str(tmp_path / "fleet.yaml"))

    return plan


def altered(points, which, **shifts):
    points = list(map(copy, points))
    for point in points[which]:
        for key, shift in shifts.items():
            setattr(point, key, getattr(point, key) + shift)
    return points


def frozen(points, which):
    points = list(map(copy, points))
    for point in points[which]:
        point.lat, point.lon = points[which.start].lat, points[which.start].lon
    return points


FLAWS = {
    "across 1 gap, the longest of 21 s": DRIVE[:9] + DRIVE[29:],
    "across 1 gap, the longest of 61 s": altered(DRIVE, slice(20, None), s=60),
    "left out 3 points that only a jump": altered(DRIVE, slice(9, 12), lat=0.01),
    "left out 1 point that only a jump would reach": altered(DRIVE, slice(-1, None), lat=0.01),
    "left out 1 point that only a jump": altered(DRIVE, slice(1), lat=5),
    "left out 9 points that only a jump": frozen(DRIVE, slice(9, 19)),
    "the position jumps after point 20": altered(DRIVE, slice(20, None), lat=0.004),
    "time jumps back after point 20": altered(DRIVE, slice(20, None), s=-3600),
    "left out 1 point with a time far out": altered(DRIVE, slice(20, 21), s=9000),
}


@pytest.mark.parametrize("note", FLAWS)
def test_no_bsm_teleports_and_each_says_its_true_speed(plan, note):
    loaded = plan({"a.csv": table(points=FLAWS[note])}, {"trace": "a.csv"})
    assert note in " ".join(loaded.notes)
    beacon = Beacon(loaded.members[0].path, 0, NEVER, Random(1), PseudonymRule())
    bsms = [beacon.compose(tick * 100 * MS)[0] for tick in range(1100)]
    steps_m = [hypot(*geo.between(*a.position_deg, *b.position_deg)) for a, b in pairwise(bsms)]
    assert max(steps_m) < 2.2
    errors_mps = [abs(10 * m - b.speed_mps) for m, b in zip(steps_m, bsms[1:], strict=True)]
    assert sorted(errors_mps)[-3] < 1  # But for a sharp corner, and the end.
    end = FLAWS[note][-2]
    assert hypot(*geo.between(end.lat, end.lon, *bsms[-1].position_deg)) < 20


def test_a_run_sends_pixels_in_one_frame_and_says_so(plan, tmp_path):
    files = {
        "coords_1": "".join(f"{25 + n},52.5\n" for n in range(30)),
        "2.csv": "".join(f"212.5,{95 + n},0,0,180\n" for n in range(30)),
    }
    vehicles = [{"name": name, "trace": name} for name in files]
    loaded = plan(files, *vehicles, origin=list(ORIGIN), duration_s=2)
    assert sum("screen coordinates" in note for note in loaded.notes) == 2
    run(loaded, Request(out=tmp_path / "run"), Watch())
    rows = list(csv.DictReader((tmp_path / "run/sent.csv").read_text().splitlines()))
    assert len(rows) > 36
    for row in rows:
        driven_m = int(row["generated_ns"]) / 1e8
        wanted = (212.5, -95 - driven_m) if row["sender"] == "2.csv" else (25 + driven_m, -52.5)
        place_m = geo.between(*ORIGIN, float(row["lat"]), float(row["lon"]))
        assert place_m == pytest.approx(wanted, abs=0.05)


def test_files_in_a_projection_share_a_frame(plan):
    files = {
        n: f"t,x,y\n0,{x},4773000\n1,{x + 9},4773000\n" for n, x in [("a", 282_000), ("b", 282_070)]
    }
    a, b = (m.path.at(0)[1:3] for m in plan(files, {"trace": "a"}, {"trace": "b"}).members)
    assert geo.between(*a, *b) == pytest.approx((70, 0), abs=0.01)


CROWD = {
    "all.csv": table("id,t,lat,lon", lambda p: ["bus", p.s + 50, p.lat, p.lon])
    + table("", lambda p: ["van", p.s + 54, p.lat, p.lon], drive(5))
}


def test_several_vehicles_keep_their_own_times(plan):
    bus, van = plan(CROWD, {"name": "a", "trace": "all.csv"}).members
    assert (bus.name, van.name, van.enters_s, van.leaves_s) == ("a-bus", "a-van", 4, 8)
    assert van.path.at(6)[:3] == pytest.approx((6, *bus.path.at(2)[1:3]))
    own = {"name": "ego", "role": "local", "trace": "all.csv", "trace_id": "van", "begin_s": 5}
    ego, other = plan(CROWD, own, {"name": "a", "trace": "all.csv", "begin_s": 5}).members
    assert (ego.name, ego.enters_s, ego.leaves_s, other.name) == ("ego", 0, 3, "a-bus")
    assert other.path.at(0)[1:3] == pytest.approx((DRIVE[5].lat, DRIVE[5].lon))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"trace_id": "vam"}, "no vehicle `vam`. Did you mean van"),
        ({"count": 2}, "has 2 vehicles, so name the one"),
        ({"begin_s": 99}, "nobody is left"),
        ({"trace_interval_s": 1}, "has times of its own"),
        ({"trace": "gpsd"}, "real time, which `link.kind: sim` lacks"),
        ({"trace": "gpsd://nowhere"}, "IPv4 address and port"),
        ({"trace": "gpsd", "count": 2}, "one real vehicle"),
    ],
)
def test_keys_that_do_not_suit_the_trace_are_refused(plan, keys, cause):
    with pytest.raises(InputError, match=cause):
        plan(CROWD, {"trace": "all.csv", **keys})


def test_the_benchmark_counts_what_it_read_and_sent():
    rows = list(measure(20, repeats=1))
    assert [(row["format"], row["job"]) for row in rows] == [
        (f, j) for f in FORMATS for j in ("read", "run")
    ]
    for row in rows:
        assert (row["points"], row["tenfold_points"]) == pytest.approx((20, 200), abs=3)
