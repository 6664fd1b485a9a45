"""Linkage values (IEEE 1609.2, 5.1.3.4): two seeds revoke a vehicle's pseudonyms from then on."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

SEED_BYTES, VALUE_BYTES = 16, 9


class Seed(NamedTuple):
    """One linkage authority's secret for one vehicle and one period."""

    authority: bytes  # Its two-byte id.
    secret: bytes

    def later(self, periods: int) -> "Seed":
        """There is no way back, so earlier pseudonyms stay unlinkable."""
        secret = self.secret
        for _ in range(periods):
            secret = sha256(self.authority + secret + bytes(14)).digest()[:SEED_BYTES]
        return Seed(self.authority, secret)

    def pre_linkage(self, indices: Iterable[int]) -> list[int]:
        cipher = Cipher(algorithms.AES(self.secret), modes.ECB()).encryptor()
        blocks = [self.authority + j.to_bytes(4) + bytes(10) for j in indices]
        unused_bits = 8 * (SEED_BYTES - VALUE_BYTES)
        return [
            (int.from_bytes(cipher.update(b)) ^ int.from_bytes(b)) >> unused_bits for b in blocks
        ]


def values(first: Seed, second: Seed, indices: range) -> list[bytes]:
    pairs = zip(first.pre_linkage(indices), second.pre_linkage(indices), strict=True)
    return [(a ^ b).to_bytes(VALUE_BYTES) for a, b in pairs]
