"""Live positions, from a mock of gpsd."""

import contextlib
import csv
import json
import socket
import threading
import time
from datetime import UTC, datetime
from math import hypot, isnan
from random import Random

import pytest
import yaml
from traces.drives import shown

from v2v import geo
from v2v.beacon import Beacon, PseudonymRule
from v2v.drivers import gpsd
from v2v.drivers.request import Request
from v2v.drivers.run import run
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet.resolve import load
from v2v.mobility.gpsd import Reports
from v2v.mobility.live import LivePath, gpsd_address, nowhere
from v2v.mobility.straight import StraightPath
from v2v.model import NEVER, Ego, Motion
from v2v.policy.threats import Detector, Thresholds

HOME = 48.1, 11.6
VERSION = b'{"class":"VERSION","release":"3.22"}\r\n'
NO_FIX = b'{"class":"TPV","mode":1}\r\n'


def tpv(unix_s, east_m, **more):
    lat, lon = geo.move(*HOME, east_m, 0)
    stamp = datetime.fromtimestamp(unix_s, UTC).isoformat()
    report = {"class": "TPV", "mode": 3, "time": stamp, "lat": lat, "lon": lon} | more
    return json.dumps(report).encode() + b"\r\n"


@contextlib.contextmanager
def mock(lines):
    """It sends these to one client that has asked to watch, and hangs up."""

    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as client:
            assert client.recv(100).startswith(b"?WATCH=")
            for line in lines:
                client.sendall(line)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        (thread := threading.Thread(target=serve)).start()
        yield f"gpsd://127.0.0.1:{server.getsockname()[1]}"
        thread.join()


def slowly(line):
    while True:
        yield line() if callable(line) else line
        time.sleep(0.05)


def test_it_is_on_loopback_unless_told():
    for text in ("gpsd", "GPSD://localhost", "gpsd:2947", "gpsd://:2947/"):
        assert gpsd_address(text) == ("127.0.0.1", 2947)


def test_a_standing_receiver_keeps_its_heading_as_it_wanders():
    reports = Reports()
    reports.read(tpv(1e9, 0, speed=3, track=45), 0, 1e9)
    fixes = [reports.read(tpv(1e9 + s, s % 2, speed=0.1), s, 1e9 + s) for s in (1, 2, 3)]
    assert [fix.heading_deg for fix in fixes] == [45] * 3


def test_a_report_at_0_0_is_no_fix():
    assert Reports().read(tpv(1e9, 0, lat=0, lon=0), 0, 1e9) is None


def test_what_a_report_lacks_is_derived_and_a_wrong_clock_does_no_harm():
    for lag_s, age_s in ((0.2, 0.2), (1e8, 0.0)):
        reports = Reports()
        fixes = [reports.read(tpv(1e9 + s, 20 * s), 50 + s, 1e9 + s + lag_s) for s in range(3)]
        assert [fix.time_s + age_s for fix in fixes] == pytest.approx([50, 51, 52])
        assert fixes[2][4:6] == pytest.approx((20, 90), abs=0.01)
    again = reports.read(tpv(1e9 + 2, 40, alt=500, geoidSep=47), 52.1, 1.1e9 + 2.1)
    assert (again.time_s, again.elevation_m) == (52, 547)


def test_bad_lines_and_other_receivers_are_passed_over():
    reports = Reports()
    assert reports.read(tpv(1e9, 0, device="a"), 0, 1e9)
    bad = [b"\xff\x1b[2J", b"[" * 60_000, b'{"class":"SKY","x":' + b"[" * 60_000, b"null"]
    wrongs = {"lat": 91}, {"lon": "1"}, {"time": "noon"}, {"lat": float("nan")}, {"mode": 1e999}
    bad += [tpv(1e9 + 1, 9, device="a", **wrong) for wrong in wrongs]
    for line in [*bad, tpv(1e9 + 1, 9, device="b"), tpv(1e9 + 1, 9, device="b", mode=1)]:
        assert reports.read(line, 1, 1e9 + 1) is None
    assert reports.damaged == len(bad)
    fix = reports.read(tpv(1e9 + 1, 9, device="a", speed=1e300, track=-1e9, altHAE=1e9), 1, 1e9 + 1)
    assert fix[3:6] == (None, pytest.approx(9), pytest.approx(90))


def test_a_path_is_nowhere_once_its_fix_is_old_or_lost_and_forgets_the_past():
    path = LivePath(("127.0.0.1", 1))
    path.add(Motion(s, *geo.move(*HOME, 20 * s, 0), None, 20, 90) for s in range(1000))
    for time_s in (970.5, 1001.5):
        assert geo.between(*HOME, *path.at(time_s)[1:3])[0] == pytest.approx(20 * time_s)
    assert isnan(path.at(1002.1).lat_deg) and isnan(path.at(500).lat_deg)
    path.add([nowhere(999.5)])
    assert isnan(path.at(999.6).lat_deg)


def test_nothing_is_a_threat_to_a_vehicle_that_is_nowhere():
    stopped = StraightPath(geo.move(*HOME, 30, 0), 0, 90, [])
    bsm, _ = Beacon(stopped, 0, NEVER, Random(1), PseudonymRule()).compose(0)
    detector = Detector(Thresholds())
    assert detector.threat(bsm, Ego(Motion(0, *HOME, None, 25, 90), 0))
    assert detector.threat(bsm, Ego(nowhere(0), 0)) is None


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([VERSION], "closed the connection"),
        (slowly(NO_FIX), "has no fix after|does not answer"),
        (slowly(b"HTTP/1.1 400\r\n"), "does not answer as gpsd does"),
        (iter(lambda: b"x" * 9999, None), "a line of over 65,536 bytes"),
        (iter(lambda: b"x" * 9999 + b"\n", None), "over 1,000,000 bytes in a second"),
    ],
)
def test_a_server_that_gives_no_fix_is_an_error(monkeypatch, lines, cause):
    if "answer" in cause:
        monkeypatch.setattr(gpsd, "_ANSWER_S" if cause[0] == "d" else "FIRST_FIX_S", 0.3)
    with mock(lines) as address, pytest.raises(RunError, match=cause):
        shown(address)


def test_an_absent_gpsd_is_an_error():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(RunError, match=r"no gpsd at 127.0.0.1:\d+: Connection refused"):
            shown(f"gpsd:{unheard.getsockname()[1]}")


def test_trace_shows_the_fixes():
    with mock(slowly(lambda: tpv(time.time(), 0, speed=3, track=45))) as address:
        first = shown(address, duration_s=0.2).rows[0]
    assert (first.time_s, first.lat, first.lon, first.speed_mps) == (0, *HOME, 3)


@pytest.mark.live
def test_a_run_follows_the_fixes_through_a_loss_until_gpsd_dies(tmp_path):
    """The mock waits for each stage to show in the log, so a busy host only slows it."""
    began_s, out = time.time(), tmp_path / "run"

    def rows(name):
        text = (out / name).read_text() if (out / name).exists() else ""
        return list(csv.DictReader(text.splitlines()[:-1]))

    def heard(located):
        return sum(bool(row["distance_m"]) == located for row in rows("received.csv"))

    def stage(line, located, count):
        wanted, lines = heard(located) + count, slowly(line)
        while heard(located) < wanted and time.time() < began_s + 50:
            yield next(lines)

    def fix():
        return tpv(now_s := time.time(), 2 * (now_s - began_s), speed=2, track=90)

    stages = (fix, True, 6), (NO_FIX, False, 6), (fix, True, 6)
    with mock(line for one in stages for line in stage(*one)) as address:
        ego = {"name": "ego", "role": "local", "transmit": True, "trace": address}
        vehicles = [ego, {"name": "parked", "start_m": [200, 0], "heading_deg": 90}]
        fleet = {"duration_s": 60, "origin": list(HOME), "link": {"kind": "udp"}}
        (tmp_path / "a.yaml").write_text(yaml.safe_dump(fleet | {"vehicles": vehicles}))
        result = run(load(str(tmp_path / "a.yaml")), Request(out=out), Watch())
    assert result.status == "failed" and "gpsd at 127.0.0.1" in result.error
    manifest = json.loads((out / "manifest.json").read_text())
    assert manifest["counters"]["local ego"]["no_fix"] > 0

    sent = {row["message"]: row for row in rows("sent.csv")}

    def east_m(message):
        return 2 * ((manifest["start_unix_ns"] + int(message["generated_ns"])) / 1e9 - began_s)

    own = [row for row in sent.values() if row["sender"] == "ego"]
    assert len(own) > 5 and heard(False) >= 6 and heard(True) >= 12
    for row in own:
        east, north = geo.between(*HOME, float(row["lat"]), float(row["lon"]))
        assert hypot(east - east_m(row), north) < 3
    for row in rows("received.csv"):
        if row["distance_m"] and row["message"] in sent:
            assert float(row["distance_m"]) == pytest.approx(
                200 - east_m(sent[row["message"]]), abs=3
            )
    assert not (out / "threats.csv").exists()
    assert shown(out / gpsd.FIXES).rows[0].vehicle == "ego"
    assert not [one for one in out.glob("*.csv") if ",nan" in one.read_text().lower()]
