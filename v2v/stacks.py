"""The two protocol stacks: WAVE with J2735 in the US, and GeoNetworking with CAM and DENM."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from v2v._native.wire import Bsm, WireError, read_frame, read_spdu, spdu_length
from v2v.beacon import MAX_BSM_BYTES
from v2v.model import BSM_PSID, CAM_PSID, CRL_PSID, DENM_PSID
from v2v.wire import etsi, frame, geonet, roadside
from v2v.wire.ieee1609dot2 import unsecured_data

_UNSECURED = unsecured_data(b"")[:2]
_LOCATION_BYTES = 10
_LONGEST_PSID_BYTES = 4
# By J2735's message id.
_MESSAGE_PSIDS = {20: BSM_PSID} | {
    kind.make(0, 0, 0, 0, roadside.MIN_BYTES)[1]: kind.psid
    for kind in roadside.KINDS["us"].values()
    if kind.psid != roadside.WSA_PSID
}


@dataclass(frozen=True)
class Stack:
    name: str
    vehicle_psids: tuple[int, ...]
    kinds: Mapping[int, str]  # By PSID.
    # The messages that safety applications read. Each takes the payload and the time.
    views: Mapping[int | None, Callable[[bytes, int], Bsm]]
    # From the source, sequence number, PDU, urgency and PSID: a frame, and how much of it is PDU.
    write: Callable[[bytes, int, bytes, bool, int], tuple[bytes, int]]
    # The source, the PSID if the frame has one, and the PDU.
    read: Callable[[bytes], tuple[bytes, int | None, bytes]]
    recognise: Callable[[bytes, int | None], int | None]  # As in `Context`.
    beacon_bytes: int  # At most, with whatever its header adds to a BSM's.
    # What a frame and a message hold beyond a BSM's: a vehicle's, then a roadside unit's.
    extra_framing_bytes: tuple[int, int]
    roadside_header_bytes: int
    reframe: Callable[[bytes], bytes] = bytes  # What the link makes of a frame written elsewhere.


def _write_wave(
    source: bytes, sequence: int, pdu: bytes, critical: bool, psid: int
) -> tuple[bytes, int]:
    return frame.write_frame(source, sequence, pdu, critical, psid), len(pdu)


def _write_geonet(
    source: bytes, sequence: int, pdu: bytes, critical: bool, psid: int
) -> tuple[bytes, int]:
    """GeoNetworking sends an unsigned packet as it is, with no IEEE 1609.2 wrapper."""
    bare = _unsigned_packet(pdu) if pdu.startswith(_UNSECURED) else None
    carried = pdu if bare is None else bare
    return geonet.write_frame(source, sequence, carried, bare is None, critical), len(carried)


def _unsigned_packet(pdu: bytes) -> bytes | None:
    """A format that starts with a pseudonym starts like unsecured data once in 65,536 times."""
    try:
        bare = read_spdu(pdu)
    except WireError:
        return None
    return bare if isinstance(bare, bytes) and _recognise_geonet(bare, None) else None


def _read_geonet(octets: bytes) -> tuple[bytes, int | None, bytes]:
    source, secured, pdu = geonet.read_frame(octets)
    if secured:
        # Nothing below gives the PDU's length, and a link may have padded the frame with zeros.
        if pdu.endswith(b"\0"):
            with contextlib.suppress(WireError):
                length = spdu_length(pdu)
                if len(pdu) - length <= geonet.MAX_PADDING_BYTES and not any(pdu[length:]):
                    pdu = pdu[:length]
        return source, None, pdu
    if (psid := geonet.psid_of(pdu)) is None:
        raise WireError("GeoNetworking at octet 4: not a message that vehicles here read")
    return source, psid, unsecured_data(pdu)


def _recognise_wave(payload: bytes, psid: int | None) -> int | None:
    """A J2735 `MessageFrame` gives its own length. A WSA is known by its start."""
    size = len(payload)
    if size > 3 and payload[0] == 0:
        if _MESSAGE_PSIDS.get(payload[1]) != psid:  # A format with no header does not cover it.
            return None
        short = payload[2]
        length = short + 3 if short < 0x80 else ((short & 0x7F) << 8) + payload[3] + 4
        return psid if length == size else None
    return psid if psid == roadside.WSA_PSID and roadside.is_wsa(payload) else None


def _recognise_geonet(payload: bytes, psid: int | None) -> int | None:
    return geonet.psid_of(payload) if geonet.packet_bytes(payload) == len(payload) else None


def _roadside_kinds(stack: str) -> dict[int, str]:
    return {kind.psid: name for name, kind in roadside.KINDS[stack].items()} | {CRL_PSID: "crl"}


US = Stack(
    name="us",
    vehicle_psids=(BSM_PSID,),
    kinds={BSM_PSID: "bsm"} | _roadside_kinds("us"),
    views={BSM_PSID: Bsm.from_bytes},
    write=_write_wave,
    read=read_frame,
    recognise=_recognise_wave,
    beacon_bytes=MAX_BSM_BYTES,
    extra_framing_bytes=(0, _LONGEST_PSID_BYTES - 1),
    roadside_header_bytes=_LOCATION_BYTES + _LONGEST_PSID_BYTES,
)
ETSI = Stack(
    name="etsi",
    vehicle_psids=(CAM_PSID, DENM_PSID),
    kinds={CAM_PSID: "cam", DENM_PSID: "denm"} | _roadside_kinds("etsi"),
    views=dict.fromkeys([CAM_PSID, DENM_PSID], Bsm.from_geonet),
    write=_write_geonet,
    read=_read_geonet,
    recognise=_recognise_geonet,
    beacon_bytes=etsi.MAX_CAM_BYTES + geonet.HEADER_BYTES + _LOCATION_BYTES,
    extra_framing_bytes=(geonet.FRAMING_BYTES - frame.FRAMING_BYTES,) * 2,
    roadside_header_bytes=geonet.HEADER_BYTES + _LOCATION_BYTES,
)
STACKS = {stack.name: stack for stack in (US, ETSI)}
