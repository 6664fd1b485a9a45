"""The fleet's keys, the results, and the live links."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import rows
from typer.testing import CliRunner

from v2v.analysis.leader import tables
from v2v.analysis.report import write_report
from v2v.cli import app
from v2v.drivers.live import LiveRun
from v2v.errors import InputError
from v2v.log.merge import merge
from v2v.log.trial import find_trials
from v2v.model import MS

QUICK = "duration_s=2", "group_leader.time_scale=0.05", "group_leader.expiry_s=60"
LOCAL = "vehicles=[{name: ego, role: local, transmit: true}, {name: car, count: 2}, {role: rsu}]"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("group_leader.group=g2-encoding", "not a group of known order"),
        ("group_leader.loss=10", "loss"),
        ("group_leader.retry_s=3", "before its accept is due. Raise it above 3"),
        ("group_leader.report_s=[3, 1]", "shortest comes first"),
        ("group_leader.attacks.van=all", "no such vehicle takes part"),
        ("group_leader.attacks.car=forged", "forged-proof"),
        ("vehicles=[{name: car}]", "no unit to join"),
        ("vehicles=[{role: local}, {role: rsu}]", "no vehicle would join"),
        ("link.mtu=200", "needs frames of 233 bytes on g2-127"),
    ],
)
def test_a_fleet_that_cannot_work_is_refused(fleet, setting, message):
    with pytest.raises(InputError, match=message):
        fleet(setting)


def test_the_key_takes_a_switch_or_a_groups_name(fleet):
    on, off, named = (fleet(f"group_leader={one}").fleet for one in ("true", "off", "hecc-g3"))
    assert (on.group_leader.group, off.group_leader) == ("p256", None)
    assert named.group_leader.group == "g3-86"


def test_p256s_times_come_with_a_warning(ran):
    figures = ran("group_leader.group=p256", "duration_s=5").figures
    assert "do not rank the curves" in next(tables.caveats({"": figures}))


def test_a_cost_table_gives_exact_energy_and_repeats_the_log(ran):
    first, second = (ran(out=out) for out in "ab")
    assert first.log == second.log and first.figures["work_basis"] == "modelled"
    steps = {one["step"]: one for one in first.figures["energy"]}
    # 57 + 42 bytes take 17 symbols of 8 µs after the preamble's 40.
    assert steps["send an inform"]["radio_mj"] == pytest.approx(3 * 380 * 176e-6, abs=1e-4)
    assert steps["RSU takes a join"]["computation_mj"] == 5 * 10
    waits_s = [row.wait_ns / 1e9 for row in first.rows("sent", message="RSU_ACCEPT")]
    assert steps["RSU takes a join"]["idle_mj"] == pytest.approx(3 * 273 * sum(waits_s) / 4)


def test_it_runs_beside_beacons_and_queries_and_the_report_shows_both(ran):
    run = ran(*QUICK, LOCAL, "group_leader.beacons=true", "queries={share: 1}", "stack=etsi")
    summary = write_report(run.path)
    assert summary["group_leader"]["reporting"] == 3 and summary["metrics"]["query_success"] == 1
    assert {row["outcome"] for row in rows(run.path / "received.csv")} == {"valid"}
    page = (run.path / "report.html").read_text()
    assert "<code>v2v bench curves</code>" in page
    assert "3 of 3 vehicles joined" in page and "125 bits of security, and is not" in page

    log = run.path / "group_leader.csv"
    log.write_text(log.read_text().replace("\n1,", "\n2,"))
    with pytest.raises(InputError, match="format 2, but this release reads 1"):
        write_report(run.path)


def test_a_comparison_sets_the_runs_beside_the_paper(fleet, tmp_path):
    arguments = ["compare", str(tmp_path / "fleet.yaml"), "--out", str(tmp_path / "both")]
    result = CliRunner().invoke(app, [*arguments, "--vary", "group_leader.leader=false,true"])
    assert result.exit_code == 0 and "191 (176)" in result.stdout and "600-900" in result.stdout
    without, led = rows(tmp_path / "both" / "comparison.csv")
    assert without["group_joined"] == led["group_joined"] == "4"
    assert led["group_security"] == "125 bits" and "not constant-time" in led["group_caveat"]
    assert led["group_join_leader_s"] and not without["group_join_leader_s"]


@pytest.mark.live
def test_it_runs_through_the_flowgraph(ran):
    figures = ran(*QUICK, LOCAL, "link={kind: loopback}", "security.cpu=measured").figures
    assert figures["joined"] == figures["reporting"] == 3 and figures["delivered_in_batches"]


@pytest.mark.live
def test_two_commands_share_a_ca_and_merge_their_logs(ran, tmp_path, free_ports, monkeypatch):
    starts_ns = []
    both_ready = threading.Barrier(2, lambda: starts_ns.append(time.time_ns() + 200 * MS), 60)

    def start_together(_):
        both_ready.wait()
        return starts_ns[0]

    monkeypatch.setattr(LiveRun, "choose_start_ns", start_together)
    ran("duration_s=1", keys=tmp_path / "keys")
    link = f"link={{kind: udp, local_address: '127.0.0.1:{free_ports[0]}'}}"

    def part(role):
        return ran(*QUICK, LOCAL, link, out=role, parts=frozenset({role}), keys=tmp_path / "keys")

    with ThreadPoolExecutor() as pool:
        local, remote = pool.map(part, ["local", "remote"])
    assert (local.figures["joined"], local.figures["delivered"]) == (1, None)
    (trial,) = find_trials([local.path, remote.path])
    figures = write_report(merge(trial, tmp_path / "both"))["group_leader"]
    assert figures["joined"] == figures["reporting"] == 3 and figures["frames"]
