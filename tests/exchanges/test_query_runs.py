"""Whole runs with queries."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from harness import rows

from v2v.drivers.request import Request
from v2v.drivers.run import run
from v2v.drivers.watch import Watch
from v2v.log.capture import read_capture
from v2v.log.merge import merge
from v2v.log.trial import find_trials
from v2v.model import MS, SECOND
from v2v.wire.service import is_service


@pytest.fixture
def ran(fleet, tmp_path):
    def ran(*settings, out="run", **request):
        result = run(fleet(*settings), Request(out=tmp_path / out, **request), Watch())
        assert result.status == "complete"
        return result.folder

    return ran


def outcomes(path):
    return {row["outcome"] for row in rows(path)}


@pytest.mark.parametrize(
    "settings",
    [
        ["stack=us", "security.policy=avod-hardened"],
        ["stack=etsi", "security.policy=vod", "security.scheme=ecdsa-p384"],
        ["stack=etsi", "security.scheme=none"],
        ["security.scheme=hash-chain", "security.policy=avod"],
        ["security.scheme=tesla", "security.pseudonyms={interval_s: 0.2, distance_m: 0}"],
    ],
    ids=" ".join,
)
def test_every_vehicle_is_answered_by_its_nearest_unit(ran, settings):
    folder = ran(*settings)
    queries = rows(folder / "queries.csv")
    asked = [(row["vehicle"], row["observed"], row["rsu"], row["outcome"]) for row in queries]
    expected = [("car-1", "", "east"), ("car-2", "", "east"), ("ego", "1", "west")]
    assert sorted(asked) == [(*one, "answered") for one in expected for _ in range(2)]
    assert all(row["message"] for row in rows(folder / "received.csv"))
    frames = [frame for _, frame in read_capture(folder / "capture.pcapng") if is_service(frame)]
    assert sum(len(frame) + 4 for frame in frames) == sum(int(row["bytes"]) for row in queries)


def test_an_overloaded_query_waits_twice_and_a_seed_repeats_it(ran):
    first, second = (ran("vehicles.car.count=45", "duration_s=3", out=out) for out in "ab")
    _, middle, _ = (row for row in rows(first / "queries.csv") if row["observed"])
    work_ns = 2 * (1_840_000 + 2_870_000)
    assert 2 * 90 * MS < int(middle["delay_ns"]) - work_ns < 2 * 110 * MS
    assert (first / "queries.csv").read_text() == (second / "queries.csv").read_text()


def test_a_replay_and_an_eavesdropper_pass_over_queries(ran):
    fleet = "[{name: ego, role: local, transmit: true}, {role: rsu}, {attack: {kind: tamper}}]"
    folder = ran(f"vehicles={fleet}")
    assert outcomes(folder / "queries.csv") == {"answered"}
    again = ran(f"vehicles={fleet}", f"link={{kind: replay, file: {folder}}}", out="again")
    assert all(row["message"] for row in rows(again / "received.csv"))
    assert "valid" in outcomes(again / "received.csv")


@pytest.mark.live
def test_remote_vehicles_and_units_take_part_on_a_live_link(ran):
    folder = ran("link={kind: udp}", "duration_s=1")
    assert [row["outcome"] for row in rows(folder / "queries.csv")] == ["answered"] * 3
    assert "malformed" not in outcomes(folder / "received.csv")


@pytest.mark.live
def test_two_commands_share_the_units_keys_and_merge_their_queries(ran, tmp_path, free_ports):
    keys = ran(keys=tmp_path / "keys").with_name("keys")
    settings = f"link={{kind: udp, local_address: '127.0.0.1:{free_ports[0]}'}}", "duration_s=1"
    start_ns = time.time_ns() + 6 * SECOND

    def part(role):
        return ran(*settings, out=role, parts=frozenset({role}), keys=keys, start_ns=start_ns)

    with ThreadPoolExecutor() as pool:
        (trial,) = find_trials(list(pool.map(part, ["local", "remote"])))
    queries = rows(merge(trial, tmp_path / "both") / "queries.csv")
    assert [(row["query"], row["outcome"]) for row in queries] == [(n, "answered") for n in "123"]


@pytest.mark.live
def test_a_live_vehicle_hears_and_asks_only_while_it_is_on_the_road(fleet, tmp_path):
    plan = fleet("link={kind: udp}", "duration_s=1.5")
    ego, *others = plan.members
    plan = replace(plan, members=[replace(ego, enters_s=0.2, leaves_s=1.2), *others])
    folder = run(plan, Request(out=tmp_path / "run"), Watch()).folder
    heard = [row["last_frame_ns"] for row in rows(folder / "received.csv") if row["last_frame_ns"]]
    asked = [row["asked_ns"] for row in rows(folder / "queries.csv") if row["observed"]]
    assert heard and asked and all(200 * MS <= int(ns) < 1200 * MS for ns in heard + asked)
