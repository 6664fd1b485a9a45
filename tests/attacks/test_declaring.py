"""Attackers in fleets: what is refused, and runs on live links."""

import os

import psutil
import pytest
import yaml
from attackers import EGO, LEAD, Run, attacker, plan, simulate
from harness import finish, rows

from v2v.drivers import run as driver
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.fleet.document import Document
from v2v.fleet.resolve import load, resolve

USRP = {"kind": "usrp", "usrp": {"profile": "b210", "frequency_hz": 5.9e9}}


@pytest.mark.parametrize(
    ("attack", "fleet", "message"),
    [
        ("flod", {}, "attack.kind: `flod` is not an attack.*flood"),
        ({"kind": "replay", "rate_hz": 5}, {}, "attack.rate_hz: replay has no such key"),
        ({"kind": "spoof", "start_s": 2, "stop_s": 1}, {}, "stop_s: that is not after"),
        ({"kind": "flood", "target": "lead"}, {}, "no local vehicle is called `lead`"),
        ({"kind": "tamper", "victim": "ego"}, {}, "no honest vehicle that transmits is called"),
        ({"kind": "flood", "aim": "LTA"}, {}, "nothing can be a threat of class `LTA`.*FCW"),
        ({"kind": "flood", "aim": "FCW", "spare": "centre-forward"}, {}, "nothing else can be"),
        ({"kind": "flood", "aim": "FCW ahead"}, {}, "`ahead` is no part of a threat's class"),
        ({"kind": "flood", "rate_hz": 60_000}, {"link": {"kind": "udp"}}, "stops at 50,000"),
        ({"kind": "replay", "file": "absent.pcap"}, {}, "there is no file"),
        ("insider", {}, "ecdsa-p256 has none. Set `scheme` to hash-chain or 2flip"),
        ("fragment-poison", {}, "no signature or certificate is split"),
        ("ConstPos", {"link": USRP}, "setup: bad is an attacker"),
    ],
)
def test_what_cannot_work_is_refused(attack, fleet, message):
    with pytest.raises(InputError, match=message):
        plan(EGO, LEAD, {"name": "bad", "attack": attack}, **fleet)


def test_an_attacker_is_remote_and_its_capture_is_read_before_the_run(tmp_path):
    with pytest.raises(InputError, match="an attacker is a remote vehicle"):
        plan(EGO | {"attack": "flood"})
    with pytest.raises(InputError, match="not a capture"):
        simulate(tmp_path / "run", EGO, attacker("replay", file=__file__))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["attacks", "avod-flood"])
def test_a_manifests_fleet_is_a_fleet(name):
    resolved = load(name).resolved()
    assert resolve(Document.of(name, resolved)).resolved() == resolved


def write_fleet(path, *vehicles, **link):
    fleet = {"duration_s": 1.5, "link": {"kind": "udp", **link}, "vehicles": list(vehicles)}
    (path / "fleet.yaml").write_text(yaml.safe_dump(fleet))


@pytest.mark.live
def test_live_attackers_overhear_unlogged_and_at_a_lower_priority(tmp_path, spawn, until):
    flood = attacker("flood", rate_hz=200, signatures="forged")
    write_fleet(tmp_path, EGO, LEAD, flood, attacker("replay"), attacker("spoof"))
    process = spawn("run", "fleet.yaml", "--out=run")
    until((tmp_path / "run/sent.csv").exists)
    children = psutil.Process(process.pid).children()
    lowered = [child.nice() > os.nice(0) or os.nice(0) == 19 for child in children]
    assert "The flood of attacker flood reached" in finish(process)
    run = Run(tmp_path / "run")
    assert len(children) == 5 and sum(lowered) >= 3
    assert {row["receiver"] for row in run.received} == {"ego"}
    assert run.outcomes("replay")["replay"] and run.outcomes("flood")["bad-signature"]
    assert not any(row["attack"] and row["outcome"] == "valid" for row in run.received)
    assert run.outcomes("replay").total() <= 2 * 16  # It leaves the flood alone.


@pytest.mark.live
def test_a_remote_host_attacks_with_exported_keys(tmp_path, cli, spawn, free_ports):
    flood = attacker("flood", rate_hz=300)
    write_fleet(tmp_path, EGO, LEAD, flood, local_address=f"127.0.0.1:{free_ports[0]}")
    exported = cli("keys", "export", "fleet.yaml", "--role=remote", "--keys=ca", "--out=far")
    assert exported.returncode == 0, exported.stderr
    local = spawn("local", "fleet.yaml", "--keys=ca", "--out=local")
    assert any("Waiting" in line for line in local.stderr)
    assert cli("remote", "fleet.yaml", "--keys=far", "--out=remote").returncode == 0
    finish(local)
    attacks = {row["frame_id"]: row["attack"] for row in rows(tmp_path / "remote/sent.csv")}
    valid = [row for row in rows(tmp_path / "local/received.csv") if row["outcome"] == "valid"]
    assert {attacks[row["frame_id"]] for row in valid} == {"", "flood"}


def test_a_stop_may_be_too_unlikely_ever_to_come(tmp_path):
    run = simulate(tmp_path, EGO, attacker("eventual-stop", probability=1e-320), duration_s=0.3)
    assert {row["attack"] for row in run.sent} == {""}


def test_a_replay_that_would_come_too_late_is_noted():
    assert not plan(EGO, LEAD, attacker("replay", delay_s=0.5)).notes
    assert "replays nothing" in plan(EGO, LEAD, attacker("replay", delay_s=1)).notes[0]


def test_a_huge_flood_is_announced_before_it_starts(tmp_path):
    class Leaving(Watch):
        def announce(self, text):
            raise InterruptedError(text)

        def status(self, text):
            raise InterruptedError("It began.")

    for duration_s, said in (3600, "3,600,000,000 messages.* 1,6.* GB"), (0.5, "It began"):
        fleet = plan(EGO, attacker("flood", rate_hz=1e6), duration_s=duration_s)
        with pytest.raises(InterruptedError, match=said):
            driver.run(fleet, Request(out=tmp_path), Leaving())
