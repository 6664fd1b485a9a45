"""The entry point of a live run's processes. Each ends as soon as its supervisor is gone."""

import contextlib
import os
import sys
from multiprocessing.connection import Connection

from v2v.errors import InputError, RunError


def main() -> None:
    role, descriptor = sys.argv[1:]
    supervisor = Connection(int(descriptor))
    with contextlib.suppress(EOFError, ConnectionError):
        try:
            if role == "radio":
                from v2v.drivers.radio_process import serve as serve_radio

                serve_radio(supervisor)
            else:
                from v2v.drivers.vehicle_process import serve

                serve(supervisor)
        except (InputError, RunError) as error:
            supervisor.send(error)
    # Not sys.exit, which would wait for a flowgraph's threads.
    os._exit(0)


if __name__ == "__main__":
    main()
