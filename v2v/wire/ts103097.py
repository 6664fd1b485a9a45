"""Writes ETSI TS 103 097 v1.2.1, the format before the ASN.1 one. `v2v._native.ts103097` reads it.

The value of an algorithm without a standard code goes in a vector, which other readers step over.
"""

from collections.abc import Sequence
from enum import IntEnum
from hashlib import sha256

ECDSA_P256_SHA256, ECIES_P256 = 0, 1  # PublicKeyAlgorithm
AES_128_CCM = 0  # SymmetricAlgorithm
CAM, DENM = 36, 37  # ITS-AID

_VERSION = b"\x02"
_SIGNATURE_TRAILER = b"\x01"
_X_ONLY = b"\x00"

Coded = tuple[int, bytes]
"""An algorithm's code, and a value that belongs to it."""
Location = tuple[int, int, int]
"""Latitude and longitude in tenths of a microdegree, and the 16 bits of the elevation."""


class PayloadType(IntEnum):
    UNSECURED = 0
    SIGNED = 1
    ENCRYPTED = 2
    SIGNED_EXTERNAL = 3
    SIGNED_AND_ENCRYPTED = 4


class Subject(IntEnum):
    TICKET = 1
    AUTHORITY = 2
    ROOT = 4


def digest(canonical_certificate: bytes) -> bytes:
    return sha256(canonical_certificate).digest()[-8:]


def int_x(value: int) -> bytes:
    """A length or an ITS-AID: each leading one bit announces one more byte."""
    if not 0 <= value < 2**56:
        raise ValueError(f"{value} does not fit in an IntX")
    size = max(1, -(-value.bit_length() // 7))
    return (((1 << size) - 2) << 7 * size | value).to_bytes(size)


def vector(content: bytes) -> bytes:
    return int_x(len(content)) + content


def _coded(coded: Coded, standard: int) -> bytes:
    algorithm, value = coded
    return bytes([algorithm]) + (value if algorithm == standard else vector(value))


def signature(algorithm: int, r_and_s: bytes) -> bytes:
    form = _X_ONLY if algorithm == ECDSA_P256_SHA256 else b""
    return _coded((algorithm, form + r_and_s), ECDSA_P256_SHA256)


def signer_info(signer: bytes | Sequence[bytes] | None) -> bytes:
    """`signer` is a digest, certificates starting with the signer's own, or None for itself."""
    if signer is None:
        return b"\x00"
    if isinstance(signer, bytes):
        return b"\x01" + signer
    if len(signer) == 1:
        return b"\x02" + signer[0]
    return b"\x03" + vector(b"".join(reversed(signer)))


def headers(
    signer: bytes | Sequence[bytes], generation_us: int, location: Location | None, its_aid: int
) -> bytes:
    """Signer info comes first, and the rest in ascending order of type."""
    fields = b"\x80" + signer_info(signer) + b"\x00" + generation_us.to_bytes(8)
    if location:
        lat, lon, elevation = location
        fields += b"\x03" + lat.to_bytes(4, signed=True) + lon.to_bytes(4, signed=True)
        fields += elevation.to_bytes(2)
    return fields + b"\x05" + int_x(its_aid)


def encryption_headers(nonce: Coded, recipient: bytes, wrapped_key: Coded) -> bytes:
    """These follow `headers`. `recipient` is the digest of its certificate."""
    recipients = vector(recipient + _coded(wrapped_key, ECIES_P256))
    return b"\x81" + _coded(nonce, AES_128_CCM) + b"\x82" + recipients


def message(fields: bytes, kind: PayloadType, payload: bytes, signature_bytes: int = 0) -> bytes:
    """Everything that a signature covers. An encoded signature of that size completes it."""
    trailer = int_x(1 + signature_bytes) + _SIGNATURE_TRAILER if signature_bytes else vector(b"")
    return _VERSION + vector(fields) + bytes([kind]) + vector(payload) + trailer


def to_be_signed_certificate(
    issuer: bytes | None,
    subject: Subject,
    key: Coded,
    encryption_key: Coded | None,
    permissions: Sequence[tuple[int, bytes]],
    start_us: int,
    end_us: int,
) -> bytes:
    """A signature completes it. A ticket lists ITS-AIDs with their SSPs, and a CA without."""
    attributes = b"\x00" + _coded(key, ECDSA_P256_SHA256)
    if encryption_key:
        attributes += b"\x01" + _coded(encryption_key, ECIES_P256)
    attributes += b"\x02\x00"  # The lowest assurance level.
    if subject == Subject.TICKET:
        attributes += b"\x21" + vector(b"".join(int_x(a) + vector(ssp) for a, ssp in permissions))
    else:
        attributes += b"\x20" + vector(b"".join(int_x(a) for a, _ in permissions))
    validity = b"\x01" + (start_us // 1_000_000).to_bytes(4) + (end_us // 1_000_000).to_bytes(4)
    subject_info = bytes([subject]) + vector(b"")
    return _VERSION + signer_info(issuer) + subject_info + vector(attributes) + vector(validity)
