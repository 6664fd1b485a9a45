"""With this folder on PYTHONPATH, Python sees a system clock that is WRONG_BY_NS ahead.

Linux has no namespace for the wall clock. The kernel's stamps on datagrams are moved too.
"""

import os
import socket
import struct
import time

_AHEAD_NS = int(os.environ["WRONG_BY_NS"])
_true_ns = time.time_ns
time.time_ns = lambda: _true_ns() + _AHEAD_NS
time.time = lambda: time.time_ns() / 1e9


def _recvmsg(self, *args):
    datagram, [(level, kind, stamp)], flags, sender = super(socket.socket, self).recvmsg(*args)
    seconds, nanoseconds = struct.unpack("ll", stamp)
    stamp = struct.pack("ll", *divmod(seconds * 10**9 + nanoseconds + _AHEAD_NS, 10**9))
    return datagram, [(level, kind, stamp)], flags, sender


socket.socket.recvmsg = _recvmsg
