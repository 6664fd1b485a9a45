"""Frames as an eavesdropper reads them: with no keys, and under any scheme."""

from collections import OrderedDict
from collections.abc import Sequence
from math import hypot
from typing import NamedTuple, TypeVar

from v2v import geo
from v2v._native.wire import Bsm, Other, Signed, WireError, read_spdu
from v2v.model import BSM_PSID, CRL_PSID, Motion, Pdu, Session
from v2v.stacks import US, Stack
from v2v.wire import geonet, pieces

_BSM_START = b"\x00\x14"  # J2735's messageId 20.
_GEONET_STARTS = b"\x20\x50", b"\x20\x40"  # BTP-B by single hop, and by geobroadcast.
_MAX_BEGUN, _MAX_ASIDES, _MAX_FRAMES = 256, 64, 16_384
_SAME_PLACE_M = 0.5

Key = TypeVar("Key")
Value = TypeVar("Value")


class Content(NamedTuple):
    """A vehicle's message."""

    payload: bytes
    psid: int
    bsm: Bsm

    def is_at(self, motion: Motion) -> bool:
        place = self.bsm.position_deg
        return place is not None and hypot(*geo.between(*place, *motion[1:3])) < _SAME_PLACE_M


def find_content(pdu: bytes, stack: Stack, now_ns: int) -> Content | None:
    """No scheme here hides the payload, but each puts it somewhere else."""
    for start in [_BSM_START] if stack.name == US.name else _GEONET_STARTS:
        at = -1
        while (at := pdu.find(start, at + 1)) >= 0:
            rest = pdu[at:]
            if stack.name == US.name:
                short, low = rest[2:4].ljust(2, b"\0")
                size = short + 3 if short < 0x80 else ((short & 0x7F) << 8) + low + 4
            else:
                size = geonet.packet_bytes(rest)
            psid = stack.recognise(payload := rest[:size], BSM_PSID)
            if psid is not None and psid in stack.views:
                try:
                    return Content(payload, psid, stack.views[psid](payload, now_ns))
                except WireError:
                    continue
    return None


def envelope(pdu: bytes) -> bytes | Signed | Other | None:
    try:
        return read_spdu(pdu)
    except WireError:
        return None


class Overheard(NamedTuple):
    """One frame."""

    frame: bytes
    source: bytes
    pdu: bytes
    psid: int | None
    content: Content | None
    spdu: bytes | Signed | Other | None
    scheme: str | None


class Ear:
    def __init__(self, stack: Stack, sessions: Sequence[Session]) -> None:
        """The sessions only say whose format a frame is in."""
        self._stack, self._sessions = stack, sessions
        self._frames: OrderedDict[int, None] = OrderedDict()
        self._begun: OrderedDict[tuple[bytes, bytes], dict[int, bytes]] = OrderedDict()
        self._asides: OrderedDict[bytes, list[bytes]] = OrderedDict()

    def hear(self, frame: bytes, now_ns: int) -> Overheard | None:
        """A frame counts once, though it may come both from its sender and from a radio."""
        if hash(frame) in self._frames:
            return None
        _keep(self._frames, hash(frame), None, _MAX_FRAMES)
        try:
            source, psid, pdu = self._stack.read(frame)
        except WireError:
            return None
        content, spdu = find_content(pdu, self._stack, now_ns), envelope(pdu)
        if content:
            psid = content.psid
        elif psid is None and isinstance(spdu, Signed):
            psid = spdu.psid
        return Overheard(frame, source, pdu, psid, content, spdu, self._scheme(pdu, psid, now_ns))

    def _scheme(self, pdu: bytes, psid: int | None, now_ns: int) -> str | None:
        for session in self._sessions:
            if len(self._sessions) == 1:
                return session.scheme
            said = psid if self._stack.name == US.name or session.scheme == "none" else None
            try:
                if session.open(Pdu(pdu, 0, now_ns, None, said), now_ns) is not None:
                    return session.scheme
            except WireError:
                continue
        return None

    def whole(self, heard: Overheard) -> tuple[list[bytes], list[bytes]] | None:
        """Once a message is complete: its frames, and the certificates and keys since the last.

        Revocation lists are left out. They are meant to be passed on, and carry no time.
        """
        spdu = heard.spdu
        if heard.psid == CRL_PSID:
            return None
        if not heard.content and isinstance(spdu, Other):
            asides = self._asides.get(heard.source, [])[1 - _MAX_ASIDES :]
            _keep(self._asides, heard.source, [*asides, heard.frame], _MAX_BEGUN)
            return None
        if not (heard.content or heard.psid in self._stack.kinds):
            return None
        frames = [heard.frame]
        if isinstance(spdu, Signed) and (piece := signature_piece(spdu)):
            name = heard.source, spdu.message_hash
            parts = self._begun.pop(name, {}) | {piece.position: heard.frame}
            if len(parts) < piece.total:
                _keep(self._begun, name, parts, _MAX_BEGUN)
                return None
            frames = list(parts.values())
        return frames, self._asides.pop(heard.source, [])


class Piece(NamedTuple):
    tag: int
    method: int
    sequence: int
    position: int
    total: int
    data: bytes


def signature_piece(spdu: Signed) -> Piece | None:
    tag, rest = pieces.read_algorithm(spdu.signature)
    header = pieces.SIGNATURE_HEADER
    if spdu.signature_tag != pieces.SIGNATURE_PIECE or len(rest) <= header.size:
        return None
    method, sequence, position, total = header.unpack_from(rest)
    return Piece(tag, method, sequence, position, total, rest[header.size :])


def _keep(held: OrderedDict[Key, Value], key: Key, value: Value, limit: int) -> None:
    held[key] = value
    if len(held) > limit:
        held.popitem(last=False)
