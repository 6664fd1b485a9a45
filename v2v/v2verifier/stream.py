"""The frames in what V2Verifier's receive flowgraph sends: a pcap file, cut at any points.

Nothing marks where a record starts, and any part of the file may be missing. So a record is known
by its header alone, and one that has the start of another inside it was cut short.
"""

import re
import zlib
from collections import Counter

from v2v import udp
from v2v.model import MS
from v2v.v2verifier import payloads
from v2v.wire.frame import FCS_BYTES

Heard = tuple[bytes, float | None]
"""A frame, and its SNR."""

_FILE_BYTES, _RECORD_BYTES = 24, 16
# A file's header: the magic number, version 2.4, and radiotap as its link type. Or a record's:
# the time, one length twice (10 to 4,351), then radiotap's version and its own length.
_START = re.compile(
    rb"(?:\xd4\xc3|\x4d\x3c)\xb2\xa1\x02\0\x04\0.{12}\x7f\0\0\0"
    rb"|.{8}([\x0a-\xff]\0|.[\x01-\x10])\0\0\1\0\0\0\0([\x08-\x7f])\0",
    re.DOTALL,
)
_TAIL_BYTES = _FILE_BYTES - 1  # The most of a start that can be there unrecognised.
# gr-foo's radiotap header, which is unaligned and gives the SNR as a signal and a noise level.
_GR_FOO = bytes.fromhex("000011006e080000")
_SIGNAL, _NOISE = 14, 15
_HELD_NS = 10 * MS


class Stream:
    """It keeps at most one record, between calls."""

    def __init__(self) -> None:
        self.counters: Counter[str] = Counter()
        self._buffer = b""
        self._used = 0  # Bytes at its start that were given out, and may yet begin a header.
        self._size = 0  # Of the record at its start, if one is there.
        self._searched = 0  # No other starts inside that record before this.
        self._begun_ns = 0
        self._broken = False

    @property
    def held_bytes(self) -> int:
        return len(self._buffer) - self._used

    def feed(self, datagram: bytes, now_ns: int) -> list[Heard]:
        """Between records, a datagram may also be one whole payload, or one whole frame."""
        if not self._size:
            whole, snr_db, _ = udp.unwrap(datagram)
            bare = whole.startswith(payloads.SNAP)
            if (bare or payloads.is_frame(whole)) and not _START.search(whole):
                return [(payloads.framed(whole) if bare else payloads.reframed(whole), snr_db)]
        buffer, at, heard = self._buffer + datagram, 0, []
        while True:
            if not self._size:
                if not (start := _START.search(buffer, at)):
                    self._skip(len(buffer) - _TAIL_BYTES)
                    at = max(at, len(buffer) - _TAIL_BYTES)
                    break
                self._skip(at := start.start())
                if at < self._used:
                    self._note_gap()
                self._broken = False
                if not start[1]:
                    at = self._used = start.end()
                    continue
                self._size = _RECORD_BYTES + int.from_bytes(start[1], "little")
                self._used, self._searched, self._begun_ns = at, at + 1, now_ns
            end = at + self._size
            inner = _START.search(buffer, self._searched, end + _TAIL_BYTES)
            if inner and inner.start() < end:
                self._size, at = 0, inner.start()
            elif end <= len(buffer):
                heard.append(_read(buffer[at + _RECORD_BYTES : end]))
                self.counters["stream_held"] += now_ns - self._begun_ns > _HELD_NS
                self._size, self._used, at = 0, end, end - _TAIL_BYTES
            else:
                self._searched = max(self._searched, len(buffer) - _TAIL_BYTES)
                break
        self._buffer, self._used, self._searched = buffer[at:], self._used - at, self._searched - at
        return heard

    def _skip(self, until: int) -> None:
        if until > self._used:
            self.counters["stream_skipped_bytes"] += until - self._used
            self._used = until
            self._note_gap()

    def _note_gap(self) -> None:
        self.counters["stream_gaps"] += not self._broken
        self._broken = True


def _read(packet: bytes) -> Heard:
    frame = packet[packet[2] :]
    if zlib.crc32(frame[:-FCS_BYTES]).to_bytes(FCS_BYTES, "little") == frame[-FCS_BYTES:]:
        frame = frame[:-FCS_BYTES]
    rated = frame and packet.startswith(_GR_FOO)
    return payloads.reframed(frame), float(packet[_SIGNAL] - packet[_NOISE]) if rated else None
