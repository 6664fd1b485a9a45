"""Implicit certificates (SEC 4), and the butterfly keys that a batch of them is made from.

The libraries multiply and add the points. The steps between are ours, and not constant-time.
"""

from collections.abc import Callable
from hashlib import sha256

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from v2v._native.curve import multiply_add
from v2v.crypto.ecdsa import BRAINPOOL_P256, P256, Ecdsa

# IEEE 1609.2 gives an implicit certificate a 256-bit point.
ORDERS = {one.tag: one.curve.group_order for one in (P256, BRAINPOOL_P256)}
_SCALAR_BYTES = 32


def certificate_hash(to_be_signed: bytes, issuer_certificate: bytes) -> int:
    """IEEE 1609.2's e (5.3.2), which unlike SEC 4's keeps all 256 bits."""
    both = sha256(to_be_signed).digest() + sha256(issuer_certificate).digest()
    return int.from_bytes(sha256(both).digest())


def public_key(curve: Ecdsa, e: int, reconstruction: bytes, issuer_key: bytes) -> bytes:
    """Raises ValueError if these make no key. A key is proven only by a signature under it."""
    if curve.tag not in ORDERS:
        raise ValueError(f"{curve.name} has no implicit certificates")
    return multiply_add(curve.tag, _scalar(curve, e), reconstruction, issuer_key)


def issue(
    curve: Ecdsa,
    request_key: bytes,
    issuer_secret: bytes,
    ephemeral: bytes,
    hash_with: Callable[[bytes], int],
) -> tuple[bytes, bytes]:
    """The CA's step: the reconstruction point, and its share of the secret key.

    `hash_with` gives e for the certificate that holds a given point.
    """
    point = multiply_add(curve.tag, _scalar(curve, 1), curve.public_key(ephemeral), request_key)
    share = hash_with(point) * int.from_bytes(ephemeral) + int.from_bytes(issuer_secret)
    return point, _scalar(curve, share)


def secret_key(curve: Ecdsa, e: int, request_secret: bytes, share: bytes) -> bytes:
    return _scalar(curve, e * int.from_bytes(request_secret) + int.from_bytes(share))


def butterfly(
    curve: Ecdsa, seed_secret: bytes, expansion_key: bytes, i: int, j: int, encrypts: bool = False
) -> bytes:
    """The secret of request j in period i. A registrar gets its public key from the seed's."""
    start = int.from_bytes(b"\xff" * 4 * encrypts + i.to_bytes(4) + j.to_bytes(4) + bytes(4))
    blocks = b"".join(((start + step) % 2**128).to_bytes(16) for step in (1, 2, 3))
    cipher = Cipher(algorithms.AES(expansion_key), modes.ECB()).encryptor()
    expansion = int.from_bytes(cipher.update(blocks)) ^ int.from_bytes(blocks)
    return _scalar(curve, int.from_bytes(seed_secret) + expansion)


def _scalar(curve: Ecdsa, value: int) -> bytes:
    return (value % ORDERS[curve.tag]).to_bytes(_SCALAR_BYTES)
