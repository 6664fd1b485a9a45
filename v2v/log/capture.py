"""Captures: writing capture.pcapng, and reading the frames of any pcap or pcapng file."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from v2v.errors import InputError
from v2v.wire.frame import FCS_BYTES, from_ethernet

_SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
_BYTE_ORDER = 0x1A2B3C4D
_ETHERNET, _IEEE802_11, _RADIOTAP = 1, 105, 127
_NANOSECONDS = struct.pack("<HHB3xI", 9, 1, 9, 0)  # The option if_tsresol, then the end mark.
_FLAGS_AND_RATE = 0b110


def _block(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    length = struct.pack("<I", len(body) + 12)
    return struct.pack("<I", kind) + length + body + length


class Capture:
    def __init__(self, file: BinaryIO, rate_mbps: float) -> None:
        self._file = file
        self._radiotap = struct.pack("<BxHIBB", 0, 10, _FLAGS_AND_RATE, 0, round(rate_mbps * 2))
        file.write(_block(_SECTION, struct.pack("<IHHq", _BYTE_ORDER, 1, 0, -1)))
        file.write(_block(_INTERFACE, struct.pack("<HxxI", _RADIOTAP, 0) + _NANOSECONDS))

    def write(self, unix_ns: int, frame: bytes) -> None:
        packet = self._radiotap + frame
        header = struct.pack("<5I", 0, *divmod(unix_ns, 1 << 32), len(packet), len(packet))
        self._file.write(_block(_PACKET, header + packet))


def read_capture(path: Path) -> Iterator[tuple[int, bytes]]:
    """Unix times to the microsecond, and 802.11 frames without their FCS."""
    import dpkt

    try:
        with path.open("rb") as file:
            try:
                reader = dpkt.pcap.UniversalReader(file)
            except (ValueError, dpkt.Error):
                advice = "Name a run folder, a pcap or pcapng file, or a .sigmf-meta file."
                raise InputError(f"{path}: not a capture. {advice}") from None
            if (kind := reader.datalink()) not in (_ETHERNET, _IEEE802_11, _RADIOTAP):
                advice = "Capture Ethernet, 802.11 or radiotap."
                raise InputError(
                    f"{path}: its link type is {kind}, which v2v cannot read. {advice}"
                )
            for time_s, packet in reader:
                yield round(time_s * 1_000_000) * 1000, _frame_in(packet, kind)
    except (dpkt.Error, struct.error, ValueError):
        return  # A capture that was cut short ends in half a packet.
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def _frame_in(packet: bytes, kind: int) -> bytes:
    if kind == _ETHERNET:
        return from_ethernet(packet)
    frame = packet[int.from_bytes(packet[2:4], "little") :] if kind == _RADIOTAP else packet
    body, end = frame[:-FCS_BYTES], frame[-FCS_BYTES:]
    return body if zlib.crc32(body).to_bytes(FCS_BYTES, "little") == end else frame
