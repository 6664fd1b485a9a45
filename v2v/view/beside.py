"""The process that serves the map during a run. It ends when the run's socket closes."""

import contextlib
import json
import os
import socket
import sys
import threading
import time
from pathlib import Path

from v2v.errors import InputError
from v2v.text import printable
from v2v.view import launch
from v2v.view.run import Run
from v2v.view.server import Server

_PARTING_S = 2.5  # The page is a little over a second behind a live run.


def main() -> None:
    supervisor, listener = (socket.socket(fileno=int(number)) for number in sys.argv[1:3])
    server = Server(listener)
    threading.Thread(target=server.serve_forever, args=[3600], daemon=True).start()
    if int(sys.argv[3]):
        launch.open_browser(launch.address(listener))
    with contextlib.suppress(ConnectionError):
        supervisor.sendall(b"\n")
        for line in supervisor.makefile("rb"):
            try:
                run = Run(Path(json.loads(line)))
            except InputError as error:
                print(f"The map cannot be shown: {printable(str(error))}", file=sys.stderr)
                continue
            launch.give_way(run.about.manifest.fleet.link.kind)
            server.run = run
    if server.run and server.asked.is_set():
        time.sleep(_PARTING_S)
    os._exit(0)


if __name__ == "__main__":
    main()
