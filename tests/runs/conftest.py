import contextlib
import importlib.util
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

V2V = Path(sys.executable).with_name("v2v")


@pytest.fixture
def gnuradio(need):
    need(importlib.util.find_spec("gnuradio"), "GNU Radio")


@pytest.fixture
def until():
    def until(condition):
        """Wait for something that must happen. The limit only keeps a failure from hanging."""
        deadline_s = time.monotonic() + 30
        while not (result := condition()):
            assert time.monotonic() < deadline_s
            time.sleep(0.02)
        return result

    return until


@pytest.fixture
def spawn(tmp_path):
    """Start commands, each in a process group of its own as under a shell, and clean up."""
    started = []

    def spawn(*args, program=V2V):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [program, *map(str, args)]
        started.append(psutil.Popen(command, cwd=tmp_path, process_group=0, **output))
        return started[-1]

    yield spawn
    for process in started:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
        process.communicate()


@pytest.fixture
def running(spawn, until, tmp_path):
    def running(*args):
        """A run that has logged something, its folder and its manifest."""
        process, folder = spawn("run", *args, "--out", "run"), tmp_path / "run"
        log = folder / "received.csv"
        until(lambda: log.exists() and log.read_text().count("\n") > 5)
        return process, folder, json.loads((folder / "manifest.json").read_text())

    return running


@pytest.fixture
def free_ports():
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
        return [one.getsockname()[1] for one in sockets]
