"""What a run does about a full disk, a stepped clock and a radio that falls behind."""

import errno
import io
import json
import select
import socket
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from attackers import EGO, LEAD, simulate

from v2v import udp
from v2v.drivers.clock_log import ClockLog
from v2v.drivers.messages import Batch, Clock
from v2v.drivers.reports import Reports
from v2v.drivers.shared_clock import Reference
from v2v.errors import RunError
from v2v.events import Sent
from v2v.log import folder
from v2v.log.mixed import Mixed
from v2v.model import MS, SECOND
from v2v.soak import logs

FULL = OSError(errno.ENOSPC, "No space left on device")
HOUR_NS = 3600 * SECOND


@pytest.mark.parametrize("room", [30_000, 64_001, 100_003, 170_000])
def test_a_disk_that_fills_in_mid_row_leaves_whole_rows_and_says_failed(
    tmp_path, monkeypatch, room
):
    write_text = Path.write_text

    class Filling(io.FileIO):
        def write(self, data):
            nonlocal room
            if not room:
                raise FULL
            written = super().write(data[:room])
            room -= written
            return written

    def write_unless_full(path, *arguments):
        if not room:
            path.touch()
            raise FULL
        return write_text(path, *arguments)

    monkeypatch.setattr("v2v.log.journal.io", Mock(FileIO=Filling))
    monkeypatch.setattr(Path, "write_text", write_unless_full)
    with pytest.raises(RunError, match="No space left on device"):
        simulate(tmp_path / "run", EGO, {**LEAD, "count": 10}, duration_s=10)
    manifest = folder.read_manifest(tmp_path / "run")
    assert manifest["status"] == "failed" and "No space" in manifest["error"]
    assert "elapsed_s" not in manifest and logs.intact(tmp_path / "run", 0).passed


def test_a_disk_that_is_full_from_the_start_leaves_the_folder_free(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "write_text", Mock(side_effect=FULL))
    with pytest.raises(RunError, match=r"device\. Free some space"):
        simulate(tmp_path / "run", EGO, LEAD)
    assert not list((tmp_path / "run").iterdir())


def test_a_fault_of_ours_does_not_leave_a_run_running(tmp_path, monkeypatch):
    monkeypatch.setattr("v2v.drivers.sim.Simulation.run", Mock(side_effect=KeyError("oops")))
    with pytest.raises(KeyError):
        simulate(tmp_path / "run", EGO, LEAD)
    assert json.loads((tmp_path / "run/manifest.json").read_text())["status"] == "failed"


def step(monkeypatch, step_ns):
    true_ns = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: true_ns() + step_ns)


@pytest.mark.parametrize("step_ns", [HOUR_NS, -HOUR_NS])
def test_a_datagram_that_waits_through_a_step_keeps_its_age(monkeypatch, step_ns):
    inbox = udp.Inbox(udp.ANY_PORT)
    time.sleep(0.05)  # The kernel takes a moment to start stamping.
    began_ns = time.monotonic_ns()
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"frame", inbox.address)
    select.select([inbox], [], [])
    time.sleep(0.03)
    step(monkeypatch, step_ns)
    ((_, age_ns),) = inbox.read(2)
    inbox.close()
    assert 0 < age_ns < time.monotonic_ns() - began_ns + 20 * MS


@pytest.mark.parametrize(("source", "logged_ns"), [("host", 0), ("ptp", -HOUR_NS)])
def test_a_step_is_noted_once_and_moves_only_a_true_clock(monkeypatch, source, logged_ns):
    clock, reference = Clock(), Reference()
    reference.facts["source"] = source
    log, recorder = ClockLog(reference), Mock(manifest={"start_unix_ns": clock.now_ns()})
    step(monkeypatch, -HOUR_NS)
    for _ in range(5):
        log.write(recorder, clock, last=True)
    (call,) = recorder.note.call_args_list
    assert "stepped by -3,600.0" in call.kwargs["notes"][0]
    assert recorder.host.clock.call_args.args[0].offset_ns == pytest.approx(logged_ns, abs=10 * MS)


@pytest.mark.parametrize(("speed", "stalls", "behind_s"), [(1, 0, 0), (0.2, 0, 1.2), (0.5, 1, 2.4)])
def test_nothing_is_lost_while_a_slow_radio_may_hold_it(speed, stalls, behind_s):
    reports, radio = Reports(), Mock(role="radio", finished=False)
    recorder = Mock(counters={}, host=None)
    for tick in range(1, 101):
        counters = {"samples": round(tick * 1e6 * speed), "stalls": tick * stalls}
        reports.add(radio, Batch(counters=counters, sent_until_ns=tick * 100 * MS), recorder)
    reports.release(recorder)
    settled_s = recorder.ledger.settle.call_args.args[0] / SECOND
    assert settled_s == pytest.approx(10 - behind_s, abs=0.11)


def test_split_attack_messages_are_forgotten_by_age():
    mixed = Mixed()
    for second in range(300):
        ids = [2 * second, 2 * second + 1]
        mixed.note(Sent("a", "s", second * SECOND, 0, True, ids, [], 0, 0, 0, 0, attack="replay"))
    assert [mixed.attack_of(2 * second) for second in (100, 200)] == ["", "replay"]
