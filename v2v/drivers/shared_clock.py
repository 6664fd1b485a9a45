"""The clock that the hosts of a trial share, and how well this host knows it.

A host adopts that clock when it starts, and goes on comparing so that drift can be taken out later.
"""

import contextlib
import ctypes
import hashlib
import os
import select
import struct
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from pathlib import Path

from v2v import clock, udp
from v2v.clock import Reading
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet.link import SharedClock

_INTERVAL_S = 1.0
_EXCHANGES = 8
_ANSWER_S = 0.1
# Mark, the asker's nonce, the server's identity, and when the question came and the answer left.
# A question is as long as its answer, so the server amplifies nothing.
_EXCHANGE = struct.Struct("<4s8s8sqq")
_QUESTION, _ANSWER = b"V2C?", b"V2C!"
_TIME_ERROR = 5  # From adjtimex(2): nothing is disciplining the clock.


class Reference:
    """This host's system clock, which another command shares only if it runs here too."""

    def __init__(self) -> None:
        self._readings: deque[Reading] = deque(maxlen=4096)
        self._due_s = 0.0
        boot = Path("/proc/sys/kernel/random/boot_id").read_bytes()
        place = hashlib.sha256(boot + bytes(Path("/proc/self/ns/net").readlink())).hexdigest()
        self.facts = {"source": "host", "reference": f"host {place[:16]}"}

    def first(self, watch: Watch) -> Reading:
        return self._read()

    def again(self) -> Reading | None:
        """After a wait, in which the system clock may have been stepped. None if it is not that."""
        return self._read() if self.facts["source"] in ("host", "ptp") else None

    def take(self, last: bool = False) -> list[Reading]:
        """The readings since the previous call."""
        if last or time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + _INTERVAL_S
            self._sample()
        return [self._readings.popleft() for _ in range(len(self._readings))]

    def hear_gps(self, reading: Reading) -> None:
        pass

    def close(self) -> None:
        pass

    def _sample(self) -> None:
        self._readings.append(self._read())

    def _read(self) -> Reading:
        return min((clock.compare(time.time_ns) for _ in range(3)), key=lambda r: r.uncertainty_ns)


class _Ptp(Reference):
    """The system clock, while ptp4l and phc2sys, or chrony, keep it right."""

    def __init__(self, uncertainty_us: float | None) -> None:
        super().__init__()
        self._stated_us = uncertainty_us
        self.facts = {"source": "ptp", "reference": "ptp"}

    def first(self, watch: Watch) -> Reading:
        if not kernel_clock()[0]:
            advice = "Start ptp4l and phc2sys, or chrony; or use link.clock.address."
            raise RunError(
                f"link.clock.source is ptp, but nothing keeps this clock right. {advice}"
            )
        return self._read()

    def _read(self) -> Reading:
        disciplined, bound_us = kernel_clock()
        doubt_us = self._stated_us if disciplined and self._stated_us else bound_us
        reading = super()._read()
        return reading._replace(uncertainty_ns=reading.uncertainty_ns + round(doubt_us * 1000))


def kernel_clock() -> tuple[bool, int]:
    """Whether the system clock is disciplined, and the kernel's bound on its error in µs."""
    timex = (ctypes.c_long * 64)()  # With `modes` 0, it only reads. `maxerror` is the fourth word.
    return 0 <= ctypes.CDLL(None).adjtimex(timex) < _TIME_ERROR, timex[3]


class _Gps(Reference):
    """The time of a USRP with a GPSDO, as the radio process reads it."""

    def __init__(self) -> None:
        super().__init__()
        self._latest: Reading | None = None
        self.facts = {"source": "gps", "reference": "gps"}

    def hear_gps(self, reading: Reading) -> None:
        self._latest = reading

    def _sample(self) -> None:
        if self._latest:
            self._readings.append(self._latest)
        self._latest = None


class _Networked(Reference, ABC):
    def __init__(self, inbox: udp.Inbox) -> None:
        super().__init__()
        self._inbox = inbox
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def close(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()
        self._inbox.close()

    @abstractmethod
    def _work(self) -> None:
        """This side of the exchange, on a thread of its own until `close`."""

    def _identify(self, identity: bytes) -> None:
        self.facts = {"source": "network", "reference": f"network {identity.hex()}"}

    def _exchanges(self, mark: bytes, timeout_s: float) -> list[tuple[udp.Address, int, bytes]]:
        """Who sent each, and when it came. That may be overstated, which keeps the bound true."""
        select.select([self._inbox], [], [], timeout_s)
        return [
            (self._inbox.last_sender, time.monotonic_ns() - age_ns, datagram)
            for datagram, age_ns in self._inbox.read(64)
            if len(datagram) == _EXCHANGE.size and datagram.startswith(mark)
        ]

    def _send(self, address: udp.Address, datagram: bytes) -> None:
        with contextlib.suppress(OSError):  # The next second brings another try.
            self._inbox.send_to(datagram, address)


class _Server(_Networked):
    def __init__(self, inbox: udp.Inbox) -> None:
        super().__init__(inbox)
        self._identity, self._offset_ns = os.urandom(8), super()._read().offset_ns
        self._identify(self._identity)
        self._thread.start()

    def _read(self) -> Reading:
        return Reading(time.monotonic_ns(), self._offset_ns, 0)

    def _work(self) -> None:
        while not self._stopped.is_set():
            for asker, came_ns, question in self._exchanges(_QUESTION, _ANSWER_S):
                nonce = _EXCHANGE.unpack(question)[1]
                times = came_ns + self._offset_ns, time.monotonic_ns() + self._offset_ns
                self._send(asker, _EXCHANGE.pack(_ANSWER, nonce, self._identity, *times))


class _Follower(_Networked):
    """NTP's exchange. Whatever the paths' asymmetry, the error is under half the round trip."""

    def __init__(self, server: udp.Address) -> None:
        super().__init__(udp.Inbox((udp.route_to(server), 0)))
        self._server = server
        self._identity: bytes | None = None

    def first(self, watch: Watch) -> Reading:
        if not (reading := self._measure()):
            address = udp.join_address(self._server)
            watch.status(f"Waiting for the clock at {address}, which v2v on that host serves")
        while not reading:
            if watch.interrupted:
                raise KeyboardInterrupt
            reading = self._measure()
        self._readings.append(reading)
        self._thread.start()
        return reading

    def _sample(self) -> None:
        pass

    def _work(self) -> None:
        while not self._stopped.wait(_INTERVAL_S):
            if reading := self._measure():
                self._readings.append(reading)

    def _measure(self) -> Reading | None:
        readings = filter(None, (self._ask() for _ in range(_EXCHANGES)))
        return min(readings, key=lambda reading: reading.uncertainty_ns, default=None)

    def _ask(self) -> Reading | None:
        nonce = os.urandom(8)
        question = _EXCHANGE.pack(_QUESTION, nonce, b"", 0, 0)
        asked_ns = time.monotonic_ns()
        self._send(self._server, question)
        deadline_s = time.monotonic() + _ANSWER_S
        while (wait_s := deadline_s - time.monotonic()) > 0 and not self._stopped.is_set():
            for _, heard_ns, answer in self._exchanges(_ANSWER, wait_s):
                _, echo, identity, came_ns, left_ns = _EXCHANGE.unpack(answer)
                trip_ns = (heard_ns - asked_ns) - (left_ns - came_ns)
                if echo == nonce and self._identity in (None, identity) and trip_ns >= 0:
                    self._identity = identity
                    self._identify(identity)
                    offset_ns = (came_ns - asked_ns + left_ns - heard_ns) // 2
                    return Reading((asked_ns + heard_ns) // 2, offset_ns, trip_ns // 2 + 1)
        return None


def open_reference(shared: SharedClock | None) -> Reference:
    if shared is None:
        return Reference()
    if shared.source != "network":
        return _Gps() if shared.source == "gps" else _Ptp(shared.uncertainty_us)
    # The first command to start on the host that has this address is the server.
    address = udp.split_address(shared.address or "")
    try:
        return _Server(udp.Inbox(address))
    except RunError:
        return _Follower(address)
