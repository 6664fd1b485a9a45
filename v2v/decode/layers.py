"""One decoded 802.11 frame as its layers: what each says, and which octets are its own."""

import contextlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from v2v._native import ts103097
from v2v._native.decode import Claim
from v2v._native.wire import Signed, WireError, read_frame, read_spdu, spdu_length
from v2v.decode.index import SignaturePiece
from v2v.text import printable
from v2v.wire import pieces
from v2v.wire.frame import DESTINATION, MAC_HEADER_BYTES
from v2v.wire.ieee1609dot2 import from_time64

_MOST_OCTETS, _MOST_FIELDS, _LONGEST = 4096, 400, 200
_PLAIN_HEADER_BYTES, _QOS = 24, 0x80
_LLC_BYTES = {"epd": 2, "snap": 8}
_GN_BASIC_BYTES = 4

# The research schemes' fields before and after the payload. See docs/hash-chain.md and tesla.md.
_TESLA = {"digest": 8, "MAC": 32}
_LAYOUTS: Mapping[str, tuple[dict[str, int], dict[str, int]]] = {
    "hash-chain": ({"PID": 20, "tag": 12, "index": 4, "Ts": 4}, {}),
    "2flip": ({"PID": 23, "MAC": 20, "Ts": 4}, {}),
    "tesla": (_TESLA, {"time": 6, "disclosed key": 32, "signature": 64}),
    "tesla-commitment": (_TESLA, {"time": 6, "disclosed key": 32}),
}
_UNIT_LAYOUT = {"signature": 64, "certificate": 117, "tag": 12, "index": 4, "Ts": 4}

_LINK = "source", "qos_tid", "llc", "ethertype", "fcs", "trailing_octets"
_NETWORK = "wsmp_version", "wsmp_extensions", "wsmp_psid", "gn_version"
_TRANSPORT = "gn_header_type", "btp_port"
_SECURITY = (
    *("security_version", "algorithm", "psid", "generation_time", "expiry_time", "signer"),
    *("signer_id", "r_form", "requested_certificates", "public_key"),
)
_CHECK = "verdict", "reason", "trusted", "trust_reason", "validity", "freshness"
_MESSAGE = "message_id", "its_protocol_version", "reencodes_exactly"
_HEX = "ethertype", "wsmp_psid", "psid", "gn_header_type"

Layer = dict[str, Any]
Fields = list[tuple[str, str]]


def piece_of(claim: Claim) -> SignaturePiece | None:
    with contextlib.suppress(ValueError):
        return SignaturePiece(claim) if claim.tag == pieces.SIGNATURE_PIECE else None
    return None


def _text(name: str, value: object) -> str:
    if name in _HEX and isinstance(value, int):
        return f"{value:#04x}"
    if name.endswith("_time") and isinstance(value, int):
        with contextlib.suppress(OverflowError):
            when = datetime.fromtimestamp(0, UTC) + timedelta(seconds=from_time64(value) / 1e9)
            return f"{when:%Y-%m-%d %H:%M:%S.%f} UTC"
    text = ("yes" if value else "no") if isinstance(value, bool) else printable(str(value))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _flatten(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flatten(f"{name}.{key}" if name else key, part)
    elif isinstance(value, list) and any(isinstance(part, dict | list) for part in value):
        for index, part in enumerate(value):
            yield from _flatten(f"{name}[{index}]", part)
    elif value is not None:
        yield name, _text(name, ", ".join(map(str, value)) if isinstance(value, list) else value)


def _pick(record: Mapping[str, Any], names: tuple[str, ...]) -> Fields:
    return list(_flatten("", {name: record.get(name) for name in names}))


def _layer(name: str, fields: Fields, frame: bytes, *spans: tuple[int, int]) -> Layer:
    parts = [(at, frame[at:end]) for at, end in spans]
    return {
        "name": name,
        "fields": fields[:_MOST_FIELDS],
        "size": sum(len(part) for _, part in parts),
        "octets": [(at, part[:_MOST_OCTETS].hex()) for at, part in parts if part],
    }


def layers(frame: bytes, record: Mapping[str, Any], claim: Claim | None) -> list[Layer]:
    """`record` is the frame's row of `v2v decode --json`, with any `certificate` of its signer."""
    header = MAC_HEADER_BYTES if frame[:1] and frame[0] & _QOS else _PLAIN_HEADER_BYTES
    at = min(len(frame), header + _LLC_BYTES.get(record.get("llc", ""), 0))
    link = [("destination", frame[DESTINATION].hex(":"))] if "source" in record else []
    end = max(at, len(frame) - record.get("trailing_octets", 0))
    found = [_layer("IEEE 802.11", link + _pick(record, _LINK), frame, (0, at), (end, len(frame)))]
    if "gn_version" in record:
        basic = at, at + _GN_BASIC_BYTES
        found.append(_layer("GeoNetworking", _pick(record, _NETWORK), frame, basic))
        at += _GN_BASIC_BYTES
    elif "wsmp_version" in record:
        with contextlib.suppress(WireError):
            start = max(at, end - len(read_frame(frame)[2]))
            found.append(_layer("WSMP", _pick(record, _NETWORK), frame, (at, start)))
            at = start

    name, fields, (first, last) = _envelope(frame[at:end], record, claim)
    if name:
        spans = (at, at + first), (at + last, end)
        found.append(_layer(name, _pick(record, _SECURITY) + fields, frame, *spans))
    if certificate := record.get("certificate"):
        shown = {key: value for key, value in certificate.items() if key != "first_frame"}
        found.append(_layer("Signer's certificate", list(_flatten("", shown)), frame))
    if first < last or "message" in record:
        fields = [
            *_pick(record, _TRANSPORT + _MESSAGE),
            *_flatten("", record.get("value", _core(record))),
        ]
        title = record.get("message", "Unread octets")
        found.append(_layer(title, _plainly(record) + fields, frame, (at + first, at + last)))
    check = _pick(record, _CHECK) + list(_flatten("error", record.get("error")))
    return [*found, _layer("Checked again from the capture", check, frame)]


def _envelope(
    data: bytes, record: Mapping[str, Any], claim: Claim | None
) -> tuple[str, Fields, tuple[int, int]]:
    """The security layer's name and further fields, and where in it the payload lies."""

    def around(payload: bytes) -> tuple[int, int]:
        at = max(0, data.find(payload))
        return at, at + len(payload)

    fields: Fields = []
    if claim and (piece := piece_of(claim)):
        fields.append(("signature", f"piece {piece.position + 1} of {piece.count}"))
    if claim:
        fields.append(("signature_octets", str(len(claim.signature))))
    scheme = record.get("algorithm", "")
    if scheme in _LAYOUTS and record.get("message") not in ("key", "commitment"):
        return _research(data, scheme)
    with contextlib.suppress(ValueError):
        if "security_version" in record:
            return "ETSI TS 103 097", fields, around(ts103097.read_message(data).payload)
        spdu = read_spdu(data[: spdu_length(data)])
        if isinstance(spdu, bytes):
            return "IEEE 1609.2", [("content", "unsecured")], around(spdu)
        payload = spdu.payload if isinstance(spdu, Signed) else spdu.content
        return "IEEE 1609.2", fields, around(payload)
    return "Security" if claim else "", fields, (0, len(data))


def _research(data: bytes, scheme: str) -> tuple[str, Fields, tuple[int, int]]:
    head, tail = _LAYOUTS[scheme]
    if scheme == "hash-chain" and _is_a_units(data):
        head = _UNIT_LAYOUT
    first, last = sum(head.values()), len(data) - sum(tail.values())
    fields = []
    for at, sizes in (0, head), (last, tail):
        for name, size in sizes.items():
            fields.append((name, _text("", data[at : at + size].hex())))
            at += size
    return scheme, fields, (first, last)


def _is_a_units(data: bytes) -> bool:
    """Whether a roadside unit's certificate follows a signature, by its version and key's form."""
    certificate = data[_UNIT_LAYOUT["signature"] :]
    sound = len(data) > sum(_UNIT_LAYOUT.values())
    return sound and certificate[0] == 1 and certificate[20] in (2, 3)


def _core(record: Mapping[str, Any]) -> Mapping[str, int]:
    return record.get("bsm") or record.get("cam") or record.get("denm") or {}


def _plainly(record: Mapping[str, Any]) -> Fields:
    """A beacon's main numbers, in everyday units."""
    core = _core(record)
    per_deg, per_mps, unknown = (80, 50, 8191) if "bsm" in record else (10, 100, 16383)
    fields = []
    if abs(core.get("lat", 2**31)) <= 900_000_000 and abs(core.get("long", 2**31)) <= 1_800_000_000:
        fields.append(("Position", f"{core['lat'] / 1e7:.7f}, {core['long'] / 1e7:.7f}"))
    if core.get("speed", unknown) < unknown:
        fields.append(("Speed", f"{core['speed'] / per_mps:.2f} m/s"))
    if core.get("heading", 2**31) < 360 * per_deg:
        fields.append(("Heading", f"{core['heading'] / per_deg:.1f}°"))
    return fields
