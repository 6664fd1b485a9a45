"""A vehicle process's sockets on a `v2verifier` link, where frames change form at the edge."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from v2v import udp
from v2v.fleet.link import Link
from v2v.v2verifier import payloads
from v2v.v2verifier.stream import Stream

_OWN_FRAMES = 256  # Seconds of one vehicle's.
_PIECES = 32  # Times the usual limit: enough datagrams for a whole frame in single bytes.


def facts(link: Link) -> dict[str, str]:
    """For the manifest."""
    return {"engine": "external"} if link.feeds_flowgraph else {}


class Inbox(udp.Inbox):
    """Gives whole frames, and passes each on to the local vehicles that the flowgraph misses."""

    def __init__(self, address: udp.Address) -> None:
        super().__init__(address)
        self.stream = Stream()
        self.onward: udp.Outbox | None = None
        self.own: deque[bytes] = deque(maxlen=_OWN_FRAMES)  # No address tells them from others.
        self._ready: deque[tuple[bytes, float | None, int]] = deque()

    def gather(self, limit: int) -> bool:
        """Whether a frame is ready. The flowgraph's file header alone starts no run."""
        for count, (datagram, age_ns) in enumerate(super().read(limit * _PIECES), 1):
            came_ns = time.monotonic_ns() - age_ns
            self._ready += [(*heard, came_ns) for heard in self.stream.feed(datagram, came_ns)]
            if self._ready and max(count, len(self._ready)) >= limit:
                break
        return bool(self._ready)

    def read(self, limit: int) -> Iterator[tuple[bytes, int]]:
        """All that those datagrams held, since no wait on the socket would end for the rest."""
        self.gather(limit)
        while self._ready:
            frame, snr_db, came_ns = self._ready.popleft()
            datagram = frame if snr_db is None else udp.from_radio(frame, snr_db)
            if self.onward and payloads.is_frame(frame):
                self.onward.send(datagram)
            if frame in self.own:
                self.stream.counters["own_frames"] += 1
            else:
                yield datagram, time.monotonic_ns() - came_ns


class Outbox(udp.Outbox):
    def __init__(self, link: Link, listeners: Sequence[udp.Address], inbox: Inbox | None) -> None:
        assert link.radio_address and link.local_address
        radio, first = udp.split_address(link.radio_address), udp.split_address(link.local_address)
        super().__init__([radio] if link.feeds_flowgraph else listeners)
        self._inbox = inbox
        if inbox and inbox.address == first and link.feeds_flowgraph:
            inbox.onward = udp.Outbox([one for one in listeners if one != first])

    def send(self, datagram: bytes) -> None:
        if self._inbox:
            self._inbox.own.append(datagram)
        super().send(payloads.payload_of(datagram))
