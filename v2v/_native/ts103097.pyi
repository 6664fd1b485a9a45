"""The reader of ETSI TS 103 097 v1.2.1. It takes any bytes at all, and raises `WireError`.

Times are Time64, and positions are in tenths of a microdegree. Keys and encryption parameters are
an algorithm's code and its value; an unknown algorithm's value is the content of its vector.
"""

from typing import Any, Literal, final

_SignerKind = Literal["self", "digest", "certificate", "chain", "other-digest", "unknown"]

@final
class Signature:
    """`covers` is the signed octets as received. For P-256, `value` is r then s."""

    covers: bytes
    algorithm: int
    value: bytes

@final
class Certificate:
    """An encryption key's value is the symmetric algorithm's code, then a point.

    `permissions` holds ITS-AIDs, each with any service-specific permissions. `region` is None
    for anywhere, or one of ("circle", center, radius_m), ("rectangles", [(nw, se)]),
    ("polygon", [corner]), ("identified", dictionary, identifier, local) and ("unknown", code).
    """

    canonical: bytes
    issuer_kind: _SignerKind
    issuer: bytes | None
    subject_type: int
    name: bytes
    key: tuple[int, bytes] | None
    encryption_key: tuple[int, bytes] | None
    assurance: int | None
    permissions: list[tuple[int, bytes | None]]
    start_us: int | None
    end_us: int | None
    region: tuple[Any, ...] | None
    signature: Signature

@final
class Message:
    """`signer` is a digest, and `certificates` starts with the signer's own.

    A recipient is a certificate's digest, an algorithm, and V, the wrapped key and the tag.
    """

    length: int
    signer_kind: _SignerKind | None
    signer: bytes | None
    certificates: list[Certificate]
    generation_us: int | None
    expiry_us: int | None
    location: tuple[int, int, int] | None
    requested: list[bytes]
    its_aid: int | None
    encryption: tuple[int, bytes] | None
    recipients: list[tuple[bytes, int, bytes]]
    payload_type: int
    payload: bytes
    signature: Signature | None

def read_message(data: bytes) -> Message:
    """The SecuredMessage at the start of `data`. Its `length` tells what is left over."""

def read_certificate(data: bytes) -> Certificate: ...
