import io
import zipfile
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from v2v import bundled
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.sweep.file import read_sweep
from v2v.sweep.grid import combinations
from v2v.sweep.inputs import Inputs
from v2v.sweep.jobs import Job, make_points

BASE = "fleet: fleet.yaml\n"


def points(name, *settings):
    return make_points(read_sweep(name, settings), False, Watch())


def labels(name, *settings):
    grid = combinations(read_sweep(name, settings).grids)
    return [" ".join(one.label for one in point) for point in grid]


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        ("{a: [x, y, x], b: [1, 2]}", ["x 1", "x 2", "y 1", "y 2"]),
        ("{a: {from: 0.1, to: 0.3, step: 0.1}}", ["0.1", "0.2", "0.3"]),
        ("{a: {from: 100, to: 75, step: -10}}", ["100", "90", "80"]),
        ("{a: {from: 1, to: 3}}", ["1", "2", "3"]),
        ("{a: {from: 10, to: 1000, factor: 10}}", ["10", "100", "1000"]),
        ("{a: {from: 1, to: 4, factor: 1.2}}", ["1", "2", "3", "4"]),
        ("{a: {from: 0.5, to: 2, factor: 2}}", ["0.5", "1", "2"]),
        ("{'a, b': [[1, x], [2, {k: v}]], c: [~]}", ["1 x default", "2 {k: v} default"]),
        ("{a: {b: [1], c: [2, 3]}}", ["1 2", "1 3"]),
        ("[{a: [x], b: [1, 2]}, {a: [y], b: [3]}]", ["x 1", "x 2", "y 3"]),
    ],
)
def test_grids(write, grid, expected):
    assert labels(write(f"{BASE}grid: {grid}")) == expected


def test_a_point_is_the_fleet_with_its_settings(write):
    name = write("""
        fleet: fleet.yaml
        set:
          link: {mtu: 2000}
          vehicles.Lead.scheme: falcon-512
          security.cpu:
          seed: 7
        grid:
          security.scheme: [none]
          vehicles.0.start_m: [[1, 2]]
          link.channel: [{model: ideal}]
        """)
    (point,) = points(name, "duration_s=2", "vehicles.Lead.count=3")
    assert point.fleet == {
        "duration_s": "2",
        "link": {"kind": "sim", "mtu": "2000", "channel": {"model": "ideal"}},
        "security": {"scheme": "none"},
        "vehicles": [
            {"name": "ego", "role": "local", "start_m": ["1", "2"]},
            {"name": "Lead", "start_m": ["40", "0"], "count": "3", "scheme": "falcon-512"},
        ],
    }
    assert [Job(point, n).seed for n in (1, 2)] == [7, 8]


def test_a_varied_scheme_replaces_everyones_own(write):
    name = write("""
        fleet:
          link: {kind: sim}
          traffic: {kind: highway, vehicles: 2, scheme: tesla}
          vehicles: [{role: local}, {scheme: tesla}]
        grid: {security.scheme: [none]}
        """)
    assert "tesla" not in str(points(name)[0].fleet)


def test_options_change_the_sweep_itself(write):
    name = write(BASE + "grid: [{link.mtu: [1500], seed: [1]}, {link.mtu: [900], seed: [2]}]")
    assert labels(name, "grid.link.mtu=[500]") == ["500 1", "500 2"]
    assert read_sweep(name, ["range_m=50"]).terms.range_m == 50


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid:\n  link.mtuu: [900]", "s.yaml, line 3: link.mtuu: unknown key. Did you mean mtu?"),
        ("grid:\n  link.rate_mbps:\n  - 6\n  - 7", "with 7: mine/s.yaml, line 5: link.rate_mbps"),
        ("grid:\n  link.mtu: [100, 900]", "1 of 2 points cannot run, so none was started"),
        ("set: {warmup_s: 0.4}\ngrid:\n  duration_s: [1, 0.2]", r"0.2 \(mine/s.yaml, line 4\)"),
        ("grid:\n  vehicles.bus.count: [1]", "line 3: the list has no `bus`"),
        ("grid:\n  link.mtu: 900", "line 3: grid.link.mtu: this needs a list"),
        ("grid:\n  seed: [1]\n  link.mtu:", "line 4: grid.link.mtu: this needs a list"),
        ("grid:\n  a, b:\n  - [1, 2]\n  - [1]", r"line 5: .* rows of \[a, b\]"),
        ("grid:\n  a, b: [[1, 2]]\n  a: [1]", "a is given twice"),
        ("grid: [{a: [1]}, {b: [1]}]", "each grid varies the same keys: a"),
        ("grid:\n  a: {from: 5, to: 1}", "line 3: step: that never leads"),
        ("grid:\n  a: {from: 1, to: 5, by: 2}", "line 3: by: unknown key. Choose from: from, to"),
        ("grid:\n  a: {from: 1, to: nan}", "line 3: to"),
        ("grid:\n  a: {from: 1, to: 1e15}\n  b: {from: 1, to: 1e15}", "the limit is 10,000"),
        ("grid: {a: {from: 1, to: 101}}\nrepetitions: 100", "are 10,100 runs"),
        ("grid: {seed: [1, 2]}\nrepetitions: 2", "line 3: repetitions: these vary `seed`"),
        ("set: {seed: 1}\ngrid: {seed: [2]}", "line 2: seed is in the grid too"),
        ("grid: {seed: [1]}\nthreshold: {level: 90, along: seed}", "For 90%, write 0.9"),
        ("grid: {seed: [1]}\nthreshold: {level: 0.9, along: sed}", "Did you mean seed"),
        ("grid: {stack: [us]}\nthreshold: {level: 0.9, along: stack}", "`us` is not a number"),
        ("grid: {seed: [1]}\nplots: [delay]", "Did you mean delay_ms"),
        ("grid: {log_range_m: [100]}", "line 2: log_range_m: .* lower `range_m`"),
        ("grid: {seed: [1]}\nformat: 2", "Upgrade v2v"),
        ("repetitions: 2", "grid: missing"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(InputError, match=message):
        points(write(BASE + text))


@pytest.mark.parametrize(
    ("settings", "timed"),
    [
        ([], False),
        (["security.scheme=none"], False),
        (["security.scheme=hash-chain", "security.cpu=cohda-mk5"], False),
        (["link.kind=udp"], True),
        (["security.cpu=measured"], True),
        (["vehicles.ego.cpu=measured"], True),
        (["security.cpu=imx6"], False),  # Its signing is priced by another table.
        (["security.scheme=mayo-1"], True),  # No table prices this.
    ],
)
def test_which_points_are_timed(write, settings, timed):
    assert points(write(BASE + "grid: {seed: [1]}"), *settings)[0].timed is timed


def test_paths_start_from_the_file_that_names_them(write):
    table = "ms: {ecdsa-p256: {sign: %d}}"
    write(table % 1, "far/t.yaml")
    write(table % 2, "t.yaml")
    Path("t.yaml").write_text(table % 3)
    write("vehicles: [{cpu: t.yaml}, {}, {}]", "far/f.yaml")
    name = write("fleet: far/f.yaml\ngrid: {vehicles.1: [{cpu: t.yaml}]}")
    (point,) = points(name, "vehicles.2.cpu=t.yaml")
    sent = [zipfile.ZipFile(io.BytesIO(one.archive)).read("t.yaml") for one in point.parcels]
    assert sent == [(table % n).encode() for n in (1, 2, 3)]
    assert [one["cpu"] for one in point.fleet["vehicles"]] == [one.path for one in point.parcels]


def test_a_result_depends_on_the_fleet_its_files_and_the_version(write, monkeypatch):
    write("ms: {}", "t.yaml")
    name = write(BASE + "set: {security.cpu: t.yaml}\ngrid: {link.mtu: [900]}")
    first = points(name)[0].digest
    assert points(name, "repetitions=3", "title=Other", "seed=5")[0].digest == first
    digests = [first, points(name, "duration_s=1")[0].digest, points(name, "range_m=9")[0].digest]
    write("ms: {tesla: {sign: 1}}", "t.yaml")
    digests.append(points(name)[0].digest)
    monkeypatch.setattr("v2v.__version__", "9.0")
    assert len({*digests, points(name)[0].digest}) == 5


def test_an_edit_to_a_plugin_outdates_only_its_own_points(write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path / "mine")
    entry = EntryPoint("tesla", "own_scheme:SCHEME", "v2v.schemes")
    monkeypatch.setattr("v2v.sweep.version.entry_points", lambda group: [entry])
    name, digests = write(BASE + "grid: {security.scheme: [none, tesla]}"), []
    for code in ("ROUNDS = 1", "ROUNDS = 2"):
        write(code, "own_scheme.py")
        digests.append([point.digest for point in points(name)])
    assert [old == new for old, new in zip(*digests, strict=True)] == [True, False]


def test_a_sumo_scenario_travels_whole(write):
    write("<net/>", "nets/a.net.xml")
    write('<routes><include href="more/b.xml"/></routes>', "city/a.rou.xml")
    write("<routes/>", "city/more/b.xml")
    write("", "city/out/trips.xml")
    config = f"""<configuration><input><net-file value="{Path("mine/nets/a.net.xml").resolve()}"/>
        <route-files value="a.rou.xml"/></input>
        <tripinfo-output value="out/trips.xml"/></configuration>"""
    write(config, "city/a.sumocfg")
    fleet = read_sweep(write("fleet: {traffic: {file: city/a.sumocfg}}\ngrid: {seed: [1]}")).fleet
    _, (parcel,) = Inputs().pack(fleet)
    archive = zipfile.ZipFile(io.BytesIO(parcel.archive))
    city = "a.rou.xml", "a.sumocfg", "more/b.xml", "out/.folder"
    assert archive.namelist() == [*(f"city/{name}" for name in city), "nets/a.net.xml"]
    sent = archive.read(parcel.entry).decode()
    assert '"../nets/a.net.xml"' in sent


@pytest.mark.parametrize("name", bundled.sweeps())
def test_bundled_sweeps_are_valid_and_need_no_clock(name):
    assert not any(point.timed for point in points(name))
