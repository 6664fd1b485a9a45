import contextlib
import shutil
import threading

import pytest
from attackers import simulate

from v2v.view import launch
from v2v.view.run import Run
from v2v.view.server import Server

EAST = {"speed_mps": 20, "heading_deg": 90}


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    """Two local vehicles behind one that brakes, among attackers and awkward names."""
    vehicles = [
        {"name": "ego", "role": "local", **EAST},
        {"name": "<script>alert(1)</script>", "role": "local", "policy": "avod", **EAST},
        {"name": "lead", "start_m": [50, 0], "events": [{"at_s": 1, "brake_mps2": 6}], **EAST},
        {"name": "=1+1", "scheme": "ml-dsa-44", "start_m": [90, 7], **EAST, "heading_deg": 270},
        {"name": "<img src=x onerror=\"alert(2)\">, 'b'", "start_m": [30, -20], "heading_deg": 45},
        {"name": "far", "start_m": [0, 9000], "enters_s": 0.5, "leaves_s": 2},
        {"name": "spoofer", "start_m": [0, 30], "attack": {"kind": "spoof", "start_s": 2}},
    ]
    link = {"kind": "sim", "channel": {"model": "contended"}}
    return simulate(tmp_path_factory.mktemp("view") / "street", *vehicles, duration_s=3, link=link)


@pytest.fixture
def copy(street, tmp_path):
    return shutil.copytree(street.path, tmp_path / "copy")


@pytest.fixture
def view():
    """Opens run folders, and reads all that they hold at each request."""
    with contextlib.ExitStack() as stack:
        yield lambda path, reading_s=60: stack.enter_context(
            contextlib.closing(Run(path, reading_s))
        )


@pytest.fixture
def serve(view):
    """Serves run folders. Each server has its `url`."""
    with contextlib.ExitStack() as stack:

        def serve(path):
            server = stack.enter_context(Server(launch.listen(0), path and view(path)))
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.turn.acquire)
            stack.callback(server.shutdown)
            server.url = launch.address(server.socket)
            return server

        yield serve
