"""With this folder on PYTHONPATH, Python sees a wall clock that the soak can step.

Linux has no namespace for that clock. The file V2V_CLOCK_STEP holds the true time of the step and
its size, in nanoseconds. The kernel's stamps on datagrams are moved too, if they came after it.
"""

import mmap
import os
import socket
import struct
import time
from typing import Any


def _install(path: str) -> None:
    with open(path, "rb") as file:  # noqa: PTH123
        shared = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    true_ns, recvmsg = time.time_ns, socket.socket.recvmsg

    def seen_ns(time_ns: int) -> int:
        at_ns, step_ns = struct.unpack("qq", shared)
        return time_ns + int(step_ns) if time_ns >= at_ns else time_ns

    def stamped(self: socket.socket, *sizes: int) -> Any:
        datagram, control, flags, sender = recvmsg(self, *sizes)
        for index, (level, kind, stamp) in enumerate(control):
            seconds, nanoseconds = struct.unpack("ll", stamp)
            moved = divmod(seen_ns(seconds * 10**9 + nanoseconds), 10**9)
            control[index] = level, kind, struct.pack("ll", *moved)
        return datagram, control, flags, sender

    time.time_ns = lambda: seen_ns(true_ns())
    time.time = lambda: time.time_ns() / 1e9
    socket.socket.recvmsg = stamped  # type: ignore[method-assign, assignment]


if "V2V_CLOCK_STEP" in os.environ:
    _install(os.environ["V2V_CLOCK_STEP"])
