import contextlib
import json
import socket

import pytest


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
