"""capture.pcapng: radiotap frames with nanosecond times."""

import struct
from typing import BinaryIO

_SECTION, _INTERFACE, _PACKET = 0x0A0D0D0A, 1, 6
_BYTE_ORDER = 0x1A2B3C4D
_RADIOTAP = 127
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
