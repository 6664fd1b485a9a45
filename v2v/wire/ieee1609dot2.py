"""IEEE 1609.2 secured data and explicit certificates, in COER (ITU-T X.696)."""

from collections.abc import Sequence
from hashlib import sha256, sha384

from v2v.model import SECOND

# Time64 counts from 2004 and includes leap seconds, of which the fifth and latest was in 2016.
_EPOCH_NS = (1_072_915_200 - 5) * SECOND

NIST_P256 = 0
"""The index of ECDSA P-256 in `Signature` and `PublicVerificationKey`."""
SHA256, SHA384 = 0, 1
HASHES = (sha256, sha384)
"""By the index of their `HashAlgorithm`."""
_WIDE_TAGS = (2, 3)


def to_time64(unix_ns: int) -> int:
    return (unix_ns - _EPOCH_NS) // 1000


def from_time64(time64_us: int) -> int:
    return time64_us * 1000 + _EPOCH_NS


def hash_for(tag: int) -> int:
    """The `HashAlgorithm` that goes with a kind of key."""
    return SHA384 if tag in _WIDE_TAGS else SHA256


def certificate_hash(certificate: bytes, tag: int = NIST_P256) -> bytes:
    """`tag` is that of the certificate's own key."""
    return HASHES[hash_for(tag)](certificate).digest()


def hashed_id8(certificate: bytes, tag: int = NIST_P256) -> bytes:
    return certificate_hash(certificate, tag)[-8:]


def signing_input(to_be_signed: bytes, signer_hash: bytes) -> bytes:
    """What a signature covers (5.3.1), given the hash of the signer's certificate."""
    return HASHES[len(signer_hash) > 32](to_be_signed).digest() + signer_hash


def _sized(octets: bytes) -> bytes:
    size = len(octets)
    if size < 0x80:
        return bytes([size]) + octets
    return (b"\x81" + size.to_bytes(1) if size < 0x100 else b"\x82" + size.to_bytes(2)) + octets


def _unsigned(value: int) -> bytes:
    return _sized(value.to_bytes(max(1, (value.bit_length() + 7) // 8)))


def _list(items: Sequence[bytes]) -> bytes:
    return _unsigned(len(items)) + b"".join(items)


def _extension(tag: int, octets: bytes) -> bytes:
    return bytes([0x80 | tag]) + _sized(octets)


def _signature(tag: int, value: bytes) -> bytes:
    # ECDSA's value is r then s, and r goes as an x-only point.
    return b"\x80\x80" + value if tag == NIST_P256 else _extension(tag, value)


def _public_key(tag: int, value: bytes) -> bytes:
    # A compressed SEC 1 point starts with 2 or 3, which are also the indices of its two forms.
    if tag == NIST_P256:
        return bytes([0x80, 0x80 | value[0]]) + value[1:]
    return _extension(tag, value)


def unsecured_data(payload: bytes) -> bytes:
    return b"\x03\x80" + _sized(payload)


def other_data(tag: int, content: bytes) -> bytes:
    """An alternative that the standard does not define, as a standard reader can step over it."""
    return b"\x03" + _extension(tag, content)


def to_be_signed_data(payload: bytes, psid: int, generation_us: int) -> bytes:
    header = b"\x40" + _unsigned(psid) + generation_us.to_bytes(8)
    return b"\x40" + unsecured_data(payload) + header


def signed_data(
    to_be_signed: bytes, signer: bytes | Sequence[bytes], tag: int, signature: bytes
) -> bytes:
    """`signer` is a HashedId8, or certificates starting with the signer's own."""
    named = b"\x80" + signer if isinstance(signer, bytes) else b"\x81" + _list(signer)
    return b"\x03\x81" + bytes([SHA256]) + to_be_signed + named + _signature(tag, signature)


def app_permissions(psids: Sequence[int]) -> tuple[int, bytes]:
    """The right to sign messages: its bit in the certificate's preamble, and its encoding."""
    return 0x10, _list([b"\x00" + _unsigned(psid) for psid in psids])


def issue_permissions(psids: Sequence[int] | None, chain_length: int) -> tuple[int, bytes]:
    """The right to issue, for these PSIDs or all, with exactly this many certificates below."""
    subject = b"\x81" if psids is None else b"\x80" + app_permissions(psids)[1]
    if chain_length == 1:  # The default, which a canonical encoding leaves out.
        return 0x08, _list([b"\x00" + subject])
    return 0x08, _list([b"\x80" + subject + _sized(chain_length.to_bytes(1))])


def to_be_signed_certificate(
    name: str | None,
    start_us: int,
    hours: int,
    permissions: tuple[int, bytes],
    tag: int,
    public_key: bytes,
) -> bytes:
    preamble, granted = permissions
    identity = b"\x83" if name is None else b"\x81" + _sized(name.encode())
    no_revocation = bytes(3 + 2)  # cracaId, crlSeries
    validity = (start_us // 1_000_000).to_bytes(4) + b"\x84" + hours.to_bytes(2)
    key = b"\x80" + _public_key(tag, public_key)
    return bytes([preamble]) + identity + no_revocation + validity + granted + key


def certificate(to_be_signed: bytes, issuer: bytes | None, tag: int, signature: bytes) -> bytes:
    """`issuer` is a HashedId8, or None for a self-signed certificate."""
    issued_by = bytes([0x81, SHA256]) if issuer is None else b"\x80" + issuer
    return b"\x80\x03\x00" + issued_by + to_be_signed + _signature(tag, signature)
