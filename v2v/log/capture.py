"""Captures: writing capture.pcapng, and reading the frames of any pcap or pcapng file."""

import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from v2v.decode.source import Source
from v2v.errors import InputError
from v2v.wire.frame import FCS_BYTES, from_ethernet

_SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
_PACKET_HEAD, _LOW = struct.Struct("<7I"), 2**32 - 1
_PACKET_TAILS = [struct.Struct(f"<{-odd % 4}xI") for odd in range(4)]  # Padding, and the length.
_BYTE_ORDER = 0x1A2B3C4D
_RADIOTAP = 127
_NANOSECONDS = struct.pack("<HHB3xI", 9, 1, 9, 0)  # The option if_tsresol, then the end mark.
_FLAGS_AND_RATE = 0b110
_ADVICE = "Name a run folder, a pcap or pcapng file, or a .sigmf-meta file."


def _block(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    length = struct.pack("<I", len(body) + 12)
    return struct.pack("<I", kind) + length + body + length


class Capture:
    def __init__(self, write: Callable[[bytes], object], rate_mbps: float) -> None:
        self._write = write
        self._radiotap = struct.pack("<BxHIBB", 0, 10, _FLAGS_AND_RATE, 0, round(rate_mbps * 2))
        write(_block(_SECTION, struct.pack("<IHHq", _BYTE_ORDER, 1, 0, -1)))
        write(_block(_INTERFACE, struct.pack("<HxxI", _RADIOTAP, 0) + _NANOSECONDS))

    def write(self, unix_ns: int, frame: bytes) -> None:
        size = len(self._radiotap) + len(frame)
        length = _PACKET_HEAD.size + size + -size % 4 + 4
        head = _PACKET_HEAD.pack(_PACKET, length, 0, unix_ns >> 32, unix_ns & _LOW, size, size)
        self._write(head + self._radiotap + frame + _PACKET_TAILS[size % 4].pack(length))


def read_capture(path: Path) -> Iterator[tuple[int, bytes]]:
    """Unix times, and 802.11 frames without their FCS. A damaged file gives what came before."""
    with Source(path, _ADVICE) as source:
        reader, time_ns = source.reader(), 0
        if not reader.format.startswith("pcap"):
            raise InputError(f"{path}: not a capture. {_ADVICE}")
        usable = 0
        while not reader.ended:
            for unix_ns, layer, packet in reader.packets():
                time_ns = time_ns if unix_ns is None else unix_ns  # A simple packet has no time.
                if layer in ("ethernet", "802.11"):
                    usable += 1
                    yield time_ns, from_ethernet(packet) if layer == "ethernet" else _bare(packet)
        if reader.frames and not usable:
            advice = "Capture Ethernet, 802.11 or radiotap."
            raise InputError(f"{path}: its link type cannot be replayed. {advice}")
        if reader.damage and not reader.damage[0]:
            raise InputError(f"{path}: not a capture. {_ADVICE}")


def last_whole_ns(path: Path) -> int | None:
    """In a capture that is cut short or damaged, the time of the last whole frame."""
    with Source(path, _ADVICE) as source:
        reader, time_ns = source.reader(), 0
        while not reader.ended:
            time_ns = max([time_ns, *(unix_ns or 0 for unix_ns, _, _ in reader.packets())])
        return time_ns if reader.damage else None


def _bare(frame: bytes) -> bytes:
    body, end = frame[:-FCS_BYTES], frame[-FCS_BYTES:]
    return body if zlib.crc32(body).to_bytes(FCS_BYTES, "little") == end else frame
