"""The contended channel from a fleet's keys, and both media behind one protocol."""

import json
from pathlib import Path

import pytest
import yaml

from v2v._native.phy import RATES_MBPS
from v2v.drivers.contended import Role, measurements, open_contended
from v2v.drivers.medium import open_medium
from v2v.errors import InputError
from v2v.fleet.contention import DEFAULTS, Contention
from v2v.fleet.resolve import load
from v2v.log.ledger import airtime_ns
from v2v.model import MS, NEVER
from v2v.wire.frame import mac_header

FLEET = """\
link: {kind: sim}
vehicles:
  - {name: ego, role: local}
  - {name: a}
  - {name: b}
  - {name: spy, attack: {kind: replay}}
"""
EGO, A, B, SPY = range(4)


@pytest.fixture
def fleet(tmp_path):
    def fleet(*settings, text=FLEET):
        (tmp_path / "fleet.yaml").write_text(text)
        return load(str(tmp_path / "fleet.yaml"), settings)

    return fleet


def placed(plan):
    medium = open_medium(plan, 0)
    for station in range(len(plan.members)):
        medium.place(station, 10.0 * station, 0, 0, 0)
    return medium


def hearers(medium, sender, frame):
    medium.send(sender, [frame])
    happenings = list(iter(medium.step, None))
    assert all(one[2] is frame for one in happenings)
    return sorted({station for one in happenings for station, _ in one[3]})


def address(station):
    return bytes([2, 0, 0, 0, 0, station])


@pytest.mark.parametrize("model", ["contended", "ideal"])
def test_unicast_goes_to_the_first_user_of_an_address(fleet, model):
    medium = placed(fleet(f"link.channel.model={model}"))
    assert hearers(medium, B, mac_header(address(B), 0, 5)) == [EGO, SPY]
    assert hearers(medium, SPY, mac_header(address(B), 0, 5)) == [EGO, SPY]
    to_b = mac_header(address(A), 0, 0, address(B))
    assert hearers(medium, A, to_b) == [B, SPY]
    assert hearers(medium, A, mac_header(address(A), 0, 0, address(9))) == [SPY]
    medium.leave(B)
    assert hearers(medium, A, to_b) == [SPY]


@pytest.mark.parametrize("model", ["contended", "ideal"])
def test_a_station_has_one_alarm(fleet, model):
    medium = placed(fleet(f"link.channel.model={model}"))
    for station, at_ns in (A, 9), (B, 5), (A, 7), (EGO, 7), (SPY, 1), (SPY, NEVER), (4, 8):
        medium.wake(station, at_ns)
    assert [one[:2] for one in iter(medium.step, None)] == [(5, B), (7, EGO), (7, A), (8, 4)]
    medium.wake(A, 2)
    assert medium.step() == (8, A, None, ())


@pytest.mark.parametrize("rate_mbps", RATES_MBPS)
def test_every_rate_carries_a_frame_too_long_for_802_11p(fleet, rate_mbps):
    plan = fleet("link.mtu=c-v2x", f"link.rate_mbps={rate_mbps}")
    assert any("over 4095 bytes" in note for note in plan.notes)
    medium = placed(plan)
    assert hearers(medium, A, mac_header(address(A), 0, 5).ljust(11_996)) == [EGO, SPY]
    assert medium.busy_ns(B) == airtime_ns(12_000, rate_mbps)
    assert medium.counters(A) == {"mac_sent": 1}


def test_keys_reach_the_channel(fleet):
    keys = "{nakagami: off, tx_power_dbm: 0, queue_frames: 2, edca: {video: {aifsn: 4, cw_min: 0}}}"
    medium = placed(fleet(f"link.channel={keys}"))
    medium.send(A, [mac_header(address(A), 0, 5)] * 3)
    first, second = iter(medium.step, None)
    assert first[3][0] == (EGO, pytest.approx(-47.86 - 20 + 98, abs=0.01))
    assert second[0] - first[0] == airtime_ns(30, 6) + 32_000 + 4 * 13_000
    assert medium.counters(A) == {"mac_sent": 2, "mac_overflowed": 1}


@pytest.mark.parametrize("value", ["j2945", "J2945/1", "on", "true"])
def test_congestion_control_binds_only_honest_vehicles(fleet, value):
    medium = placed(fleet(f"link.channel.congestion_control={value}"))
    assert (medium.interval_ns(A), medium.interval_ns(SPY)) == (100 * MS, None)
    assert placed(fleet()).interval_ns(A) is None


def test_the_binding_refuses_what_would_break_it():
    medium = open_contended(Contention(), 6, [Role()], seed=1)
    with pytest.raises(IndexError):
        medium.send(1, [b""])
    with pytest.raises(ValueError, match="position"):
        medium.place(0, float("nan"), 0, 0, 0)
    with pytest.raises(ValueError, match="error curve"):
        open_contended(Contention(), 6, [], seed=1, curves=[(6, 300, [(1, 0.1), (2, 0.9)])])


def test_the_default_preamble_threshold_is_the_measured_one():
    half = measurements()["frames"] / 2
    nearest_db, _ = min(measurements()["header"], key=lambda point: abs(point[1] - half))
    assert DEFAULTS["preamble_sinr_db"] == nearest_db


@pytest.mark.parametrize(
    ("link", "kind", "model", "note"),
    [
        ("{channel: {model: awgn, snr_db: 9}}", "sim", "contended", "`model: awgn`, `snr_db` und"),
        ("{channel: {model: urban-los}}", "sim", "contended", "`model: urban-los` under"),
        ("{channel: {model: contended, retries: 1}}", "loopback", "awgn", "`retries` under"),
        ("{channel: {model: contended}}", "udp", "ideal", "has no effect"),
        ("{channel: {model: ideal, retries: 1}}", "sim", "ideal", "has no effect"),
    ],
)
def test_a_fleet_moves_to_another_kind_of_link_with_a_note(fleet, link, kind, model, note):
    plan = fleet(f"link={link}", f"link.kind={kind}")
    assert plan.fleet.link.channel.model == model
    assert any(note in one for one in plan.notes)
    assert fleet(text=yaml.safe_dump(plan.resolved())).resolved() == plan.resolved()


def test_resolved_fleets_load_without_a_note(fleet):
    stored = Path(__file__).parents[1] / "runs/format-1/whole/manifest.json"
    old = json.loads(stored.read_text())["fleet"]["link"] | {"kind": "sim"}
    assert not fleet(f"link={json.dumps(old)}").fleet.link.contended
    assert fleet(text=yaml.safe_dump(fleet().resolved())).notes == fleet().notes
    assert "tx_power_dbm" not in fleet("link.kind=udp").resolved()["link"]["channel"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("tx_power=20", "tx_power_dbm"),
        ("nakagami_m=[1, 2]", "one number, or three"),
        ("nakagami_m=0.1", "0.5"),
        ("nakagami_bounds_m=[150, 50]", "nearer distance first"),
        ("lifetime_ms=500", "450"),
        ("cutoff_dbm=-80", "above `sensitivity_dbm`"),
        ("edca.video.cw_min=31", "below `cw_min`"),
        ("congestion_control=dcc", "j2945"),
    ],
)
def test_bad_keys_are_named(fleet, setting, message):
    with pytest.raises(InputError, match=message):
        fleet(f"link.channel.{setting}")


def test_a_flood_is_told_that_it_has_one_radio(fleet):
    text = FLEET.replace("kind: replay", "kind: flood, rate_hz: 5000")
    assert any("spy has one radio" in note for note in fleet(text=text).notes)
    assert not any("radio" in note for note in fleet("link.channel.model=ideal", text=text).notes)


@pytest.mark.parametrize(
    ("sizes", "own", "on_air"),
    [
        ("etsi-benchmark", 217, 248),
        ("ETSI_benchmark", 560, 430),
        ("{broadcast: 100}", 300, 100),
        ("{unicast: [100]}", 300, 300),
    ],
)
def test_a_frame_takes_the_air_at_the_nearest_listed_size_and_arrives_whole(
    fleet, sizes, own, on_air
):
    medium = placed(fleet(f"link.channel.frame_bytes={sizes}"))
    frame = mac_header(b"\2" * 6, 0, 3).ljust(own - 4, b"x")
    assert hearers(medium, A, frame) == [EGO, SPY]
    assert medium.busy_ns(A) == airtime_ns(on_air, 6)


@pytest.mark.parametrize("sizes", ["etsi", "300", "{broadcast: [8]}", "{multicast: [300]}"])
def test_frame_sizes_that_mean_nothing_are_refused(fleet, sizes):
    with pytest.raises(InputError, match="frame_bytes"):
        fleet(f"link.channel.frame_bytes={sizes}")
