"""The two protocol stacks: WAVE with J2735 in the US, and GeoNetworking with CAM and DENM."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from v2v._native.wire import Bsm, WireError, read_frame, read_spdu
from v2v.beacon import MAX_BSM_BYTES
from v2v.model import BSM_PSID, CAM_PSID, CRL_PSID, DENM_PSID
from v2v.wire import etsi, frame, geonet, roadside
from v2v.wire.ieee1609dot2 import unsecured_data

_UNSECURED = unsecured_data(b"")[:2]
_LOCATION_BYTES = 10
_LONGEST_PSID_BYTES = 4
_BTP_PSIDS = {2001: CAM_PSID, 2002: DENM_PSID, 2003: 138, 2004: 137, 2006: 139}
# Where the BTP header starts, by GeoNetworking's header type: geobroadcast, and single hop.
_BTP_OFFSETS = {4: 52, 5: 36}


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
    beacon_bytes: int  # At most, with whatever its header adds to a BSM's.
    # What a frame and a message hold beyond a BSM's: a vehicle's, then a roadside unit's.
    extra_framing_bytes: tuple[int, int]
    roadside_header_bytes: int


def _write_wave(
    source: bytes, sequence: int, pdu: bytes, critical: bool, psid: int
) -> tuple[bytes, int]:
    return frame.write_frame(source, sequence, pdu, critical, psid), len(pdu)


def _write_geonet(
    source: bytes, sequence: int, pdu: bytes, critical: bool, psid: int
) -> tuple[bytes, int]:
    """GeoNetworking sends an unsigned packet as it is, with no IEEE 1609.2 wrapper."""
    bare = read_spdu(pdu) if pdu.startswith(_UNSECURED) else None
    carried = bare if isinstance(bare, bytes) else pdu
    return geonet.write_frame(source, sequence, carried, bare is None, critical), len(carried)


def _read_geonet(octets: bytes) -> tuple[bytes, int | None, bytes]:
    source, secured, pdu = geonet.read_frame(octets)
    if secured:
        return source, None, pdu
    at = _BTP_OFFSETS.get(int.from_bytes(pdu[1:2]) >> 4, 0)
    if not at or (psid := _BTP_PSIDS.get(int.from_bytes(pdu[at : at + 2]))) is None:
        raise WireError("GeoNetworking at octet 4: not a message that vehicles here read")
    return source, psid, unsecured_data(pdu)


def _roadside_kinds(stack: str) -> dict[int, str]:
    return {kind.psid: name for name, kind in roadside.KINDS[stack].items()} | {CRL_PSID: "crl"}


US = Stack(
    name="us",
    vehicle_psids=(BSM_PSID,),
    kinds={BSM_PSID: "bsm"} | _roadside_kinds("us"),
    views={BSM_PSID: lambda payload, now_ns: Bsm.from_bytes(payload)},
    write=_write_wave,
    read=read_frame,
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
    beacon_bytes=etsi.MAX_CAM_BYTES + geonet.HEADER_BYTES + _LOCATION_BYTES,
    extra_framing_bytes=(geonet.FRAMING_BYTES - frame.FRAMING_BYTES,) * 2,
    roadside_header_bytes=geonet.HEADER_BYTES + _LOCATION_BYTES,
)
STACKS = {stack.name: stack for stack in (US, ETSI)}
