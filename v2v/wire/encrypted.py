"""IEEE 1609.2's `EncryptedData` (6.3.30 onwards), for recipients named by their certificates."""

from collections.abc import Sequence
from typing import NamedTuple

from v2v._native.wire import Other, WireError, read_spdu
from v2v.wire.ieee1609dot2 import sequence_of, sized

_ENCRYPTED_DATA = 2
_PSK, _SYMMETRIC, _CERTIFICATE = 0, 1, 2  # RecipientInfo
_LAST_ROOT_CURVE = 1
_AES_128_CCM = 0
_POINT_BYTES = (32, 0, 32, 32, 64)  # By the alternative of EccP256CurvePoint.
_HAS_ENCRYPTION_KEY = 0x01  # In a certificate's preamble.


class RecipientInfo(NamedTuple):
    digest: bytes
    tag: int  # 0 is NIST P-256 and 1 is brainpoolP256r1.
    v: bytes  # A SEC 1 point.
    c: bytes
    t: bytes


class Encrypted(NamedTuple):
    recipients: Sequence[RecipientInfo]
    nonce: bytes
    ciphertext: bytes


def with_encryption_key(
    permissions: tuple[int, bytes], tag: int, point: bytes
) -> tuple[int, bytes]:
    """A certificate's permissions and then its `encryptionKey`, which is the next field."""
    preamble, granted = permissions
    return preamble | _HAS_ENCRYPTION_KEY, granted + bytes([_AES_128_CCM]) + _point(tag, point)


def write(encrypted: Encrypted) -> bytes:
    """A whole `Ieee1609Dot2Data`."""
    recipients = [
        _choice(_CERTIFICATE) + digest + _point(tag, v) + c + t
        for digest, tag, v, c, t in encrypted.recipients
    ]
    ciphertext = _choice(_AES_128_CCM) + encrypted.nonce + sized(encrypted.ciphertext)
    return b"\x03" + _choice(_ENCRYPTED_DATA) + sequence_of(recipients) + ciphertext


def read(data: bytes) -> Encrypted:
    """Recipients of other kinds or curves are left out. Raises WireError."""
    spdu = read_spdu(data)
    if not isinstance(spdu, Other) or spdu.tag != _ENCRYPTED_DATA:
        raise WireError("IEEE 1609.2 at octet 1: not encrypted data")
    cursor = _Cursor(spdu.content)
    recipients = []
    for _ in range(int.from_bytes(cursor.sized())):
        kind, digest = cursor.choice(), cursor.take(8)
        if kind == _SYMMETRIC:
            cursor.ciphertext()
        elif kind != _PSK:
            tag = cursor.choice()
            if tag > _LAST_ROOT_CURVE:
                cursor.sized()
                continue
            info = RecipientInfo(digest, tag, cursor.point(), cursor.take(16), cursor.take(16))
            if kind == _CERTIFICATE:
                recipients.append(info)
    ciphertext = cursor.ciphertext()
    if ciphertext is None:
        raise WireError("IEEE 1609.2: the cipher is not AES-128-CCM")
    return Encrypted(recipients, *ciphertext)


class _Cursor:
    """Over content whose structure `read_spdu` has accepted."""

    def __init__(self, content: bytes) -> None:
        self._content, self._position = content, 0

    def take(self, count: int) -> bytes:
        start, self._position = self._position, self._position + count
        return self._content[start : self._position]

    def choice(self) -> int:
        return self.take(1)[0] & 0x3F

    def sized(self) -> bytes:
        first = self.take(1)[0]
        return self.take(first if first < 0x80 else int.from_bytes(self.take(first & 0x7F)))

    def point(self) -> bytes:
        form = self.choice()
        return bytes([form]) + self.take(_POINT_BYTES[form])

    def ciphertext(self) -> tuple[bytes, bytes] | None:
        if self.choice() == _AES_128_CCM:
            return self.take(12), self.sized()
        self.sized()
        return None


def _choice(index: int) -> bytes:
    return bytes([0x80 | index])


def _point(tag: int, point: bytes) -> bytes:
    # The first byte of a SEC 1 point is also the index of its form.
    return _choice(tag) + _choice(point[0]) + point[1:]
