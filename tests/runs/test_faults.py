"""Runs that meet garbage, signals and dead processes."""

import json
import os
import signal
import socket
from random import Random

import psutil
import pytest
from harness import rows

from v2v.udp import split_address

LONG = ("two-cars", "--set", "duration_s=600")


def gone(manifest):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(alive(process["pid"]) for process in manifest["processes"])


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_ctrl_c_leaves_a_whole_log_and_no_process(running):
    process, folder, manifest = running(*LONG)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()
    assert process.returncode == 130 and "Traceback" not in errors and gone(manifest)
    assert summary(folder)["status"] == "interrupted"
    sent, received = rows(folder / "sent.csv"), rows(folder / "received.csv")
    assert sorted(row["message"] for row in received) == sorted(row["message"] for row in sent)


@pytest.mark.parametrize("role", ["remote", "local", "radio"])
def test_a_dead_process_fails_the_run_and_is_named(running, role):
    process, folder, manifest = running(*LONG)
    os.kill(next(p["pid"] for p in manifest["processes"] if p["role"] == role), signal.SIGKILL)
    _, errors = process.communicate()
    assert process.returncode == 1 and gone(manifest)
    assert errors.splitlines()[-1].startswith(f"error: the {role}") and "SIGKILL" in errors
    assert summary(folder)["status"] == "failed" and rows(folder / "received.csv")


def test_after_kill_9_the_processes_end_and_the_log_opens(running, until, cli):
    process, folder, manifest = running(*LONG)
    process.kill()
    until(lambda: gone(manifest))
    with (folder / "received.csv").open("a") as log:
        log.write("99,le")
    result = cli("report", folder)
    assert result.returncode == 0 and "partial" in result.stdout
    assert summary(folder)["locals"][0]["schemes"][0]["outcomes"]["valid"] > 0


def test_any_datagram_becomes_a_counted_outcome(running, until):
    process, folder, manifest = running(*LONG)
    random = Random(1)
    garbage = [b"", b"V2R1", b"V2R1\xff\xff\xff\xff", b"\x88\x00" * 40, b"\x1b[2J", bytes(65_000)]
    garbage += [random.randbytes(random.randrange(300)) for _ in range(30)]
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in garbage:
            sender.sendto(datagram, split_address(manifest["addresses"]["locals"]["ego"]))
        for datagram in (b"through the PHY", bytes(5000)):
            sender.sendto(datagram, split_address(manifest["addresses"]["radio"]))
    until(lambda: (folder / "received.csv").read_text().count("malformed") == len(garbage) + 1)
    process.terminate()
    assert process.wait() == 130
    other = summary(folder)["locals"][0]["schemes"][-1]
    assert (other["matched"], other["outcomes"]) == (False, {"malformed": len(garbage) + 1})
    assert summary(folder)["counters"]["radio"]["oversize"] == 1


@pytest.mark.parametrize(
    ("role", "warning"),
    [("radio", "did not keep up with 10 MS/s"), ("local", "held up a local vehicle")],
)
def test_a_host_that_falls_behind_says_so_and_counts_once(running, until, role, warning):
    process, folder, manifest = running(*LONG, "--set=vehicles.lead.count=5")
    held = psutil.Process(next(p["pid"] for p in manifest["processes"] if p["role"] == role))

    def send_more(count):
        goal = len(rows(folder / "sent.csv")) + count
        until(lambda: len(rows(folder / "sent.csv")) > goal)

    held.suspend()
    send_more(70)
    held.resume()
    send_more(20)
    process.terminate()
    assert warning in process.communicate()[0]
    sent, received = rows(folder / "sent.csv"), rows(folder / "received.csv")
    assert sorted(row["message"] for row in received) == sorted(row["message"] for row in sent)


def test_a_port_in_use_is_named_and_leaves_no_folder(cli, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*taken.getsockname())
        result = cli("run", "two-cars", "--set", f"link.local_address={address}")
    assert result.returncode == 1 and f"cannot listen on {address}" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_missing_liboqs_is_an_error_and_not_a_download(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("OQS_INSTALL_PATH", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    result = cli("run", "demo")
    assert result.returncode == 1 and "liboqs does not load" in result.stderr


def test_the_doctor_finds_a_broken_liboqs_and_goes_on(cli, monkeypatch, tmp_path):
    def failures():
        result = cli("doctor", "--json")
        findings = [json.loads(line) for line in result.stdout.splitlines()]
        assert findings[-1]["check"] == "real time"
        assert all(finding["remedy"] for finding in findings if finding["status"] == "advice")
        return result.returncode, [f["check"] for f in findings if f["status"] == "failed"]

    assert failures() == (0, [])
    monkeypatch.setenv("OQS_INSTALL_PATH", str(tmp_path))
    assert failures() == (1, ["signatures"])
