"""Frames between processes: one 802.11 frame, without its FCS, per UDP datagram."""

import errno
import ipaddress
import math
import socket
import struct
import time
from collections.abc import Iterator, Sequence

from v2v.errors import RunError

Address = tuple[str, int]
ANY_PORT: Address = ("127.0.0.1", 0)

# A radio puts the SNR in front of what it decoded. No 802.11 frame starts with this mark.
# With a sample clock, it adds the seconds since the frame ended.
_MARK, _TIMED_MARK = b"V2R1", b"V2R2"
_RADIO_HEADER, _TIMED_HEADER = struct.Struct("<4sf"), struct.Struct("<4sff")
_MAX_AGE_S = 60

# From Linux's socket.h; Python names neither.
_SO_TIMESTAMPNS, _SO_MEMINFO = 35, 55
_TIMESPEC = struct.Struct("ll")
_MEMINFO = struct.Struct("9I")
_STEP_NS = 10_000_000  # A stamp may be a little older than its datagram's place in the queue.
_BUFFER_BYTES = 8 << 20  # The kernel caps this at net.core.rmem_max.


def split_address(text: str) -> Address:
    host, _, port = text.strip().rpartition(":")
    try:
        address = ipaddress.IPv4Address("127.0.0.1" if host in ("", "localhost") else host)
        if 0 <= int(port) < 65536:
            return str(address), int(port)
    except ValueError:
        pass
    raise ValueError(f"`{text[:60]}` should be an IPv4 address and port, such as 127.0.0.1:52001.")


def join_address(address: Address) -> str:
    return "{}:{}".format(*address)


def from_radio(frame: bytes, snr_db: float, age_s: float | None = None) -> bytes:
    if age_s is None:
        return _RADIO_HEADER.pack(_MARK, snr_db) + frame
    return _TIMED_HEADER.pack(_TIMED_MARK, snr_db, age_s) + frame


def unwrap(datagram: bytes) -> tuple[bytes, float | None, int | None]:
    """The frame in a datagram and, if a radio gave them, its SNR and its age in nanoseconds."""
    age_ns = None
    if datagram.startswith(_MARK) and len(datagram) >= (size := _RADIO_HEADER.size):
        _, snr_db = _RADIO_HEADER.unpack_from(datagram)
    elif datagram.startswith(_TIMED_MARK) and len(datagram) >= (size := _TIMED_HEADER.size):
        _, snr_db, age_s = _TIMED_HEADER.unpack_from(datagram)
        age_ns = max(0, round(age_s * 1e9)) if abs(age_s) < _MAX_AGE_S else None
    else:
        return datagram, None, None
    return datagram[size:], snr_db if math.isfinite(snr_db) else None, age_ns


def is_taken(address: Address) -> bool:
    """Whether a program on this host listens there."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(address)
        except OSError as error:
            return error.errno == errno.EADDRINUSE
    return False


def route_to(address: Address) -> str:
    """This host's own address on the way there. Nothing is sent."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(address)
        except OSError as error:
            advice = "Check the network, and the addresses under `link`."
            raise RunError(f"cannot reach {address[0]}: {error.strerror}. {advice}") from None
        return str(probe.getsockname()[0])


class Inbox:
    def __init__(self, address: Address) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        self._socket.setblocking(False)
        try:
            self._socket.bind(address)
        except OSError as error:
            self._socket.close()
            raise RunError(
                f"cannot listen on {join_address(address)}: {error.strerror}. Stop what uses it, "
                "or change link.radio_address or link.local_address."
            ) from None
        self.address: Address = self._socket.getsockname()
        self.fileno = self._socket.fileno
        self.close = self._socket.close
        self.send_to = self._socket.sendto
        self.last_sender = ANY_PORT
        self._note_empty()

    def _note_empty(self) -> None:
        self._empty_ns = time.monotonic_ns()
        self._wall_ahead_ns = time.time_ns() - self._empty_ns

    def _age_ns(self, stamp_ns: int) -> int:
        """The kernel stamps by the wall clock, which may have been stepped since."""
        now_ns = time.monotonic_ns()
        age_ns, most_ns = time.time_ns() - stamp_ns, now_ns - self._empty_ns
        if 0 <= age_ns <= most_ns + _STEP_NS:
            return age_ns
        return min(max(0, now_ns + self._wall_ahead_ns - stamp_ns), most_ns)

    def read(self, limit: int) -> Iterator[tuple[bytes, int]]:
        """Waiting datagrams, each with the nanoseconds since the kernel took it."""
        for _ in range(limit):
            try:
                datagram, control, _, self.last_sender = self._socket.recvmsg(65_535, 64)
            except BlockingIOError:
                self._note_empty()
                return
            seconds, nanoseconds = _TIMESPEC.unpack(control[0][2])
            yield datagram, self._age_ns(seconds * 1_000_000_000 + nanoseconds)

    @property
    def buffer_bytes(self) -> int:
        # Linux reports twice what it granted, to cover its own bookkeeping.
        return self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2

    @property
    def drops(self) -> int:
        """Datagrams that the kernel has discarded because we read too slowly."""
        info = self._socket.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size)
        return int(_MEMINFO.unpack(info)[-1])


class Outbox:
    def __init__(self, addresses: Sequence[Address]) -> None:
        self.addresses = addresses
        self.errors = 0
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.close = self._socket.close

    def send(self, datagram: bytes) -> None:
        for address in self.addresses:
            try:
                self._socket.sendto(datagram, address)
            except OSError:
                self.errors += 1
