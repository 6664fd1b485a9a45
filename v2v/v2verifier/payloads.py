"""Frames on a link whose flowgraph writes the MAC header.

That header is the same for every vehicle but for a sequence number, which no sender learns. So both
ends put one fixed header in its place, and a frame has the same fingerprint at each.
"""

import functools
from dataclasses import replace

from v2v.model import MS
from v2v.stacks import STACKS, Stack
from v2v.wire.frame import BROADCAST, FCS_BYTES, MAC_HEADER_BYTES

SNAP = bytes.fromhex("aaaa03000000")
_DATA, _QOS_DATA = b"\x08", b"\x88"
_HEADER = _DATA + bytes(3) + BROADCAST + bytes(6) + BROADCAST + bytes(2)

MAX_PSDU_BYTES = len(_HEADER) + 1500 + FCS_BYTES  # gr-ieee802-11's MAC throws on a longer payload.
EXTRA_BYTES = len(_HEADER) + len(SNAP) - MAC_HEADER_BYTES  # Beyond a WSM's usual frame.
# 3.0's flowgraph sends only full datagrams, so a message's end waits for the next message.
REASSEMBLY_NS = 350 * MS


def framed(payload: bytes) -> bytes:
    return _HEADER + payload


def payload_of(frame: bytes) -> bytes:
    """Of a frame that has the fixed header."""
    return frame[len(_HEADER) :]


def reframed(frame: bytes) -> bytes:
    """A data frame, with the fixed header and LLC/SNAP. Any other stays as it is."""
    if not frame.startswith((_DATA, _QOS_DATA)):
        return frame
    body = frame[MAC_HEADER_BYTES if frame.startswith(_QOS_DATA) else len(_HEADER) :]
    return framed(body if body.startswith(SNAP) else SNAP + body)


def is_frame(octets: bytes) -> bool:
    return octets.startswith(_DATA) and octets.startswith(SNAP, len(_HEADER))


@functools.cache
def stack(name: str) -> Stack:
    usual = STACKS[name]

    def write(
        source: bytes, sequence: int, pdu: bytes, critical: bool, psid: int
    ) -> tuple[bytes, int]:
        frame, size = usual.write(source, sequence, pdu, critical, psid)
        return reframed(frame), size

    return replace(usual, write=write, reframe=reframed)
