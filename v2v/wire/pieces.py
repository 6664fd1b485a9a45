"""Our two additions to IEEE 1609.2, for what does not fit a frame. See docs/security.md."""

import struct
from collections.abc import Iterator

from v2v.wire import ieee1609dot2

SIGNATURE_PIECE = 0x3E
"""Our alternative of `Signature`: the last that a one-octet tag can name."""
CERTIFICATE_PIECE = 6
"""Our alternative of `Ieee1609Dot2Content`."""

# Algorithm, method, sequence number, index, count.
SIGNATURE_HEADER = struct.Struct(">BBHBB")
# Algorithm, HashedId8, index, count.
CERTIFICATE_HEADER = struct.Struct(">B8sBB")
NAIVE_METHOD = 0

# The most that a piece's length determinant can outgrow the one octet of an empty piece.
_LENGTH_GROWTH = 2


def _cut(data: bytes, size: int) -> Iterator[tuple[int, int, bytes]]:
    count = -(-len(data) // size)
    return ((index, count, data[index * size : (index + 1) * size]) for index in range(count))


def signature_framing_bytes(to_be_signed: bytes) -> int:
    """What each PDU of a split signature holds besides its share of the signature."""
    empty = ieee1609dot2.signed_data(to_be_signed, bytes(8), SIGNATURE_PIECE, b"")
    return len(empty) + SIGNATURE_HEADER.size + _LENGTH_GROWTH


def split_signature(
    to_be_signed: bytes, signer: bytes, tag: int, signature: bytes, sequence: int, limit: int
) -> list[bytes]:
    """Each PDU is a well-formed `SignedData` that repeats the message, as in Kim and Seo."""
    return [
        ieee1609dot2.signed_data(
            to_be_signed,
            signer,
            SIGNATURE_PIECE,
            SIGNATURE_HEADER.pack(tag, NAIVE_METHOD, sequence % 65536, index, count) + data,
            tag,
        )
        for index, count, data in _cut(signature, limit - signature_framing_bytes(to_be_signed))
    ]


def fit_signature(
    to_be_signed: bytes, signer: bytes, tag: int, signature: bytes, sequence: int, limit: int
) -> list[bytes]:
    """A message that names its signer by digest: whole if it fits, or else split."""
    whole = ieee1609dot2.signed_data(to_be_signed, signer, tag, signature)
    if len(whole) <= limit:
        return [whole]
    return split_signature(to_be_signed, signer, tag, signature, sequence, limit)


CERTIFICATE_FRAMING_BYTES = (
    len(ieee1609dot2.other_data(CERTIFICATE_PIECE, b"")) + CERTIFICATE_HEADER.size + _LENGTH_GROWTH
)


def split_certificate(certificate: bytes, tag: int, limit: int) -> list[bytes]:
    digest = ieee1609dot2.hashed_id8(certificate, tag)
    return [
        ieee1609dot2.other_data(
            CERTIFICATE_PIECE, CERTIFICATE_HEADER.pack(tag, digest, index, count) + data
        )
        for index, count, data in _cut(certificate, limit - CERTIFICATE_FRAMING_BYTES)
    ]
