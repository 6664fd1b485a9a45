"""Starting the map: its socket, a browser, and the process that serves it beside a run."""

import contextlib
import errno
import json
import os
import socket
import subprocess
import sys
import threading
import webbrowser
from pathlib import Path

from v2v.errors import InputError, RunError

_NICENESS = 10
_PARTING_S = 10.0


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        advice = "Choose another, or leave it out for a free one."
        raise InputError(f"--port {port}: {why}. {advice}") from None


def address(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/"


def open_browser(url: str) -> None:
    """Not without a display, where Python would start a text browser in the run's terminal."""
    if any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")):
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def give_way(link: str) -> None:
    """To a run. Under SCHED_IDLE, any process of a live one that wakes takes the core at once."""
    for thread in (int(one.name) for one in Path("/proc/self/task").iterdir()):
        with contextlib.suppress(OSError):
            if link not in ("sim", "replay"):
                os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
            os.setpriority(os.PRIO_PROCESS, thread, max(_NICENESS, os.nice(0)))


class Beside:
    """The server as a process of its own, which learns nothing from a run but its folder."""

    def __init__(self, listener: socket.socket, browser: bool) -> None:
        descriptor = listener.fileno()
        ours, theirs = socket.socketpair()
        arguments = map(str, (theirs.fileno(), descriptor, int(browser)))
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "v2v.view.beside", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), descriptor],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                process_group=0,  # Ctrl-C is for the run.
            )
        self._socket = ours
        self.folder: Path | None = None

    def await_start(self) -> None:
        """Its imports are over before anything is measured."""
        if not self._socket.recv(1):
            raise RunError("the map's server did not start. Run without --gui.")

    def show(self, folder: Path) -> None:
        self.folder = folder
        with contextlib.suppress(OSError):  # The run goes on without its map.
            self._socket.sendall(json.dumps(str(folder.absolute())).encode() + b"\n")

    def wait(self) -> None:
        self._process.wait()

    def close(self, patiently: bool) -> None:
        """With patience, a page that is open gets to the end of the run first."""
        self._socket.close()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_PARTING_S * patiently)
        finally:
            self._process.kill()
            self._process.wait()
