"""SUMO's floating-car data, from a file or from SUMO itself."""

import csv
import gzip
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

from v2v import geo
from v2v.cli.trace import trace
from v2v.errors import InputError
from v2v.fleet.document import Document
from v2v.fleet.resolve import load, resolve
from v2v.mobility import fcd, tracks
from v2v.mobility.reading import DEFAULT_ORIGIN

CAR = '<vehicle id="{}" x="{}" y="0" angle="90" speed="10"/>'


def fcd_text(steps, head=""):
    """Each step is on its own line, and the first on line 2."""
    lines = (f'<timestep time="{time}">{inside}</timestep>\n' for time, inside in steps)
    return f"{head}<fcd-export>\n{''.join(lines)}</fcd-export>\n"


def driving(seconds):
    return [(s, CAR.format("a", 10 * s)) for s in seconds]


def plan_of(**fleet):
    return resolve(Document.of("fleet", {"link": {"kind": "sim"}, **fleet}))


def read(path, text=None, duration_s=30, **keys):
    if text is not None:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return plan_of(traffic={"kind": "sumo", "file": str(path), **keys}, duration_s=duration_s)


def stays(plan):
    return {one.name: (one.enters_s, one.leaves_s) for one in plan.members}


def east_m(member, time_s):
    return geo.between(*DEFAULT_ORIGIN, *member.path.at(time_s)[1:3])[0]


@pytest.mark.parametrize("name", ["crossing-xy.fcd.xml", "crossing-geo.fcd.xml"])
def test_trace_prints_the_manifests_points(shared, capsys, name):
    listed = json.loads((shared / "traces/manifest.json").read_text())
    (entry,) = (one for one in listed["files"] if one["file"] == name)
    trace(str(shared / "traces" / name))
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert {row["vehicle"] for row in rows} == set(entry["expected"]["vehicles"])
    for vehicle, expected in entry["expected"]["vehicles"].items():
        own = {float(row["time_s"]): row for row in rows if row["vehicle"] == vehicle}
        assert len(own) == expected["points"]
        for point in (expected[key] for key in ("first", "middle", "last")):
            row = own[point["time"]]
            lat, lon = float(row["lat"]), float(row["lon"])
            if "geo" in name:
                assert (lon, lat) == (point["x"], point["y"])
            else:
                place = geo.between(*DEFAULT_ORIGIN, lat, lon)
                assert place == pytest.approx((point["x"], point["y"]), abs=0.05)
            assert float(row["speed_mps"]) == point["speed"]
            assert float(row["heading_deg"]) == point["angle"]


def test_both_forms_of_one_scenario_agree(shared):
    def seen(name):
        """Where each is at 25 s, ahead and aside of the first."""
        plan = read(shared / f"traces/crossing-{name}.fcd.xml")
        first, *others = (one.path.at(25) for one in plan.members)
        turn = 1j ** (first.heading_deg / 90)
        return stays(plan), [complex(*geo.between(*first[1:3], *m[1:3])) * turn for m in others]

    (metres, in_metres), (degrees, in_degrees) = seen("xy"), seen("geo")
    assert metres == degrees and len(metres) == 8
    assert in_degrees == pytest.approx(in_metres, abs=0.6)


def test_a_vehicles_trace_brings_all_or_one(shared):
    file = str(shared / "traces/crossing-geo.fcd.xml")
    ego = {"name": "ego", "role": "local", "trace": file, "trace_id": "we.0", "leaves_s": 20}
    plan = plan_of(vehicles=[ego, {"name": "cars", "trace": file}], duration_s=40)
    found = stays(plan)
    assert len(found) == 8 and "cars-we.0" not in found
    assert (found["ego"], found["cars-ns.0"]) == ((0, 20), (0, 39.9))
    assert plan.fleet.origin == (43.092952, -77.670256)
    assert stays(resolve(Document.of("again", plan.resolved()))) == found
    with pytest.raises(InputError, match="trace_id: `zz` is not on the road"):
        plan_of(vehicles=[ego | {"trace_id": "zz"}])


def test_the_centre_is_behind_the_bumper_and_the_path_goes_on(tmp_path):
    text = gzip.compress(fcd_text(driving(range(100, 200))).encode())
    (car,) = read(tmp_path / "a.xml.gz", text, begin_s=150, duration_s=5).members
    expected = [1497.6 + 10 * s for s in (-60, 0.5, 90)]
    assert [east_m(car, s) for s in (-60, 0.5, 90)] == pytest.approx(expected, abs=0.01)


def test_gaps_teleports_and_persons(tmp_path):
    def inside(s):
        cars = [CAR.format("jumps", 10 * s + 900 * (s > 5)), '<person id="p" x="1" y="1"/>']
        cars += [CAR.format("parks", 10 * s)] * (not 3 < s < 8)
        return "".join(cars + [CAR.format("blinks", 10 * s)] * (s != 4))

    plan = read(tmp_path / "a.xml", fcd_text((f"00:00:{s:02}.00", inside(s)) for s in range(11)))
    assert stays(plan) == {
        "jumps": (0, 5),
        "jumps#2": (6, 10),
        "parks": (0, 3),
        "parks#2": (8, 10),
        "blinks": (0, 10),
    }
    assert any("persons" in note for note in plan.notes)


def test_missing_speeds_and_angles_are_derived(tmp_path):
    steps = [(s, f'<vehicle id="a" x="{500 - 7 * s}" y="0" signals="2"/>') for s in range(5)]
    motion = read(tmp_path / "a.xml", fcd_text(steps)).members[0].path.at(2.5)
    assert (motion.speed_mps, motion.heading_deg, motion.turn_signal) == (7, 270, 1)


def test_metres_or_degrees(tmp_path):
    path, parked = tmp_path / "a.xml", [(s, CAR.format("a", 5)) for s in range(3)]
    header = '<!-- <fcd-output value="a"/> <fcd-output.geo value="true"/> -->'
    with pytest.raises(InputError, match=r"metres or degrees\. Set `coordinates`"):
        read(path, fcd_text(parked))
    assert read(path, coordinates="degrees").fleet.origin == (0, 5)
    assert read(path, coordinates="metres").fleet.origin == DEFAULT_ORIGIN
    assert read(path, fcd_text(parked, header)).fleet.origin == (0, 5)
    assert read(path, fcd_text(driving(range(5)), header)).fleet.origin == DEFAULT_ORIGIN


def test_only_the_window_is_read_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(tracks, "_CHECKED_BYTES", 0)
    monkeypatch.setattr(tracks, "MAX_POINTS", 100)
    path = tmp_path / "a.xml"
    assert stays(read(path, fcd_text(driving(range(6000)))[:-99], begin_s=4000))["a"][0] == 0
    with pytest.raises(InputError, match="over 100 points"):
        read(path, duration_s=200)
    monkeypatch.setattr(fcd, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="over 1,000 bytes"):
        read(path)


GOOD = fcd_text(driving(range(50)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD[:-30], ", line 51: cut short"),
        (gzip.compress(GOOD.encode())[:-20], r", line \d+: cannot be read further"),
        (GOOD.replace('x="30"', 'x="3,0"'), ", line 5: `x` is `3,0`"),
        (GOOD.replace('x="30"', 'x="nan"'), ", line 5: `x` is `nan`"),
        (GOOD.replace('x="30"', ""), ", line 5: a vehicle needs `x`"),
        (GOOD.replace('x="30"', "x=30"), ", line 5: not valid XML"),
        (GOOD.replace('time="3"', 'time="1"'), ", line 5: time 1 follows 2"),
        (fcd_text([(0, CAR.format("a", 1) * 2)]), ", line 2: `a` is in this time step twice"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + GOOD, ", line 1: a DOCTYPE"),
        ("<routes/>", ", line 1: <routes> is not floating-car data"),
        ("<fcd-export>" + " " * 5_000_000, ", line 1: 4,000,000 bytes pass"),
        (fcd_text([(0, "")]), ": has no vehicles"),
        (fcd_text([(0, ""), *driving([70, 71])]), ": no vehicle .* first enters at 70 s"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_damage_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"a.xml{message}"):
        read(tmp_path / "a.xml", text)


@pytest.mark.skipif(not importlib.util.find_spec("sumo"), reason="needs the sumo extra")
def test_sumo_runs_a_configuration_and_leaves_nothing(tmp_path):
    make = [Path(sys.executable).with_name("netgenerate"), "--grid", "--grid.number", "2"]
    subprocess.run([*make, "-o", tmp_path / "n.xml"], check=True, capture_output=True)
    routes = '<routes><flow id="f" from="A0B0" to="B0B1" period="4" end="1e6"/></routes>'
    (tmp_path / "r.xml").write_text(routes)
    loop = '<inductionLoop id="l" lane="A0B0_0" pos="9" period="1" file="loop.xml"/>'
    (tmp_path / "a.xml").write_text(f"<additional>{loop}</additional>")
    options = {"net-file": "n.xml", "route-files": "r.xml", "additional-files": "a.xml"}
    options |= {"tripinfo-output": "trips.xml", "log": "log.txt", "fcd-output": "own.xml"}
    listed = "".join(f'<{key} value="{value}"/>' for key, value in options.items())
    (config := tmp_path / "s.sumocfg").write_text(f"<configuration>{listed}</configuration>")
    before = set(tmp_path.iterdir())
    found = stays(read(config, duration_s=30))
    assert [found[f"f.{n}"][0] for n in range(8)] == list(range(0, 30, 4))
    assert found["f.0"][1] < 30 and set(tmp_path.iterdir()) == before
    (tmp_path / "r.xml").write_text(routes.replace("B0B1", "nowhere"))
    with pytest.raises(InputError, match=r"s\.sumocfg: SUMO stopped.*'nowhere'"):
        read(config)


def test_without_sumo_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "sumo", None)
    with pytest.raises(InputError, match=r"install '\.\[sumo\]'"):
        read(tmp_path / "s.sumocfg", "<configuration/>")


def test_a_configuration_given_as_the_fleet_is_told_where_it_goes(tmp_path):
    (path := tmp_path / "town.sumocfg").write_text('<?xml version="1.0"?>\n<configuration/>')
    with pytest.raises(InputError, match=r"XML.*traffic: \{kind: sumo, file: town.sumocfg\}"):
        load(str(path))
