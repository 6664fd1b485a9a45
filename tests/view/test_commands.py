"""`v2v view`, and `--gui` on a run."""

import json
import os
import signal
import urllib.request

import psutil
import pytest

from v2v.errors import InputError
from v2v.view import launch

SIM = "two-cars", "--set=link.kind=sim", "--set=security.cpu=xeon", "--set=duration_s=1"


def address(process):
    line = process.stdout.readline()
    assert line.startswith("Map: http://127.0.0.1:"), line
    return line.split()[1]


def ask(url, what):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{url}api/{what}"
    ) as reply:
        return json.load(reply)


def test_view_serves_until_ctrl_c(street, spawn):
    process = spawn("view", street.path, "--no-browser")
    assert ask(address(process), "run")["locals"][0]["name"] == "ego"
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0 and "Traceback" not in process.stderr.read()


def test_a_watched_simulation_logs_the_same_bytes(tmp_path, spawn):
    plain = spawn("run", *SIM, "--out", "plain")
    watched = spawn("run", *SIM, "--out", "watched", "-g", "--no-browser")
    address(watched)
    (server,) = watched.children()
    assert (plain.wait(120), watched.wait(120)) == (0, 0) and not server.is_running()
    assert "v2v view watched" in watched.stdout.read()
    for name in "sent.csv", "received.csv", "capture.pcapng", "motion.csv", "scene.json":
        assert (tmp_path / "plain" / name).read_bytes() == (
            tmp_path / "watched" / name
        ).read_bytes()


@pytest.mark.live
def test_a_live_runs_server_gives_way_and_dies_with_it(tmp_path, spawn, until, view):
    settings = "--set=link.kind=udp", "--set=duration_s=600"
    process = spawn("run", "two-cars", *settings, "--out", "run", "--gui", "--no-browser")
    url = address(process)
    (server,) = (one for one in process.children() if "v2v.view.beside" in one.cmdline())
    until(lambda: os.sched_getscheduler(server.pid) == os.SCHED_IDLE)
    # Beside other tests, it would wait long for an idle core. Only root may undo that.
    if os.geteuid() == 0:
        for thread in server.threads():
            os.sched_setscheduler(thread.id, os.SCHED_OTHER, os.sched_param(0))
    until(lambda: ask(url, "moment?t=1e9").get("counts", {}).get("valid"))
    assert ask(url, "state")["status"] == "running"
    process.kill()
    process.wait()
    assert view(tmp_path / "run").state()["status"] == "killed"
    until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)


def test_a_port_in_use_is_named():
    with launch.listen(0) as taken, pytest.raises(InputError, match=r"--port \d+: it is in use"):
        launch.listen(taken.getsockname()[1])
