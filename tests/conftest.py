import contextlib
import importlib.util
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

pytest_plugins = ["browser", "hosts"]

V2V = Path(sys.executable).with_name("v2v")
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in ("runs", "usrp"):
            item.add_marker("live")


@pytest.fixture(scope="session", autouse=True)
def private_state(tmp_path_factory):
    """Runs keep their group keys in the user's state folder, which tests must leave alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def need():
    """Skip for want of something optional, except in CI, where everything must be there."""

    def need(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return need


@pytest.fixture(scope="session")
def shared(need):
    need(SHARED.is_dir(), "other people's recordings, captures and traces in ../shared/data")
    return SHARED


@pytest.fixture
def cli(tmp_path):
    """Run the installed `v2v` command in an empty folder."""

    def cli(*args, stdin=None):
        command = [V2V, *map(str, args)]
        return subprocess.run(
            command, input=stdin, cwd=tmp_path, capture_output=True, text=True, timeout=120
        )

    return cli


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
def free_ports():
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(2)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
        return [one.getsockname()[1] for one in sockets]
