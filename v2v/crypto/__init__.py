"""Signature algorithms behind one shape. Established libraries do all of the mathematics."""

from collections.abc import Callable
from typing import Protocol

Sign = Callable[[bytes], bytes]
Verify = Callable[[bytes, bytes], bool]
"""Takes the message and the signature."""


class Algorithm(Protocol):
    name: str
    library: str
    tag: int  # Its index in IEEE 1609.2's `Signature` and `PublicVerificationKey`.
    key_bytes: int
    signature_bytes: int

    def generate(self) -> tuple[bytes, bytes]:
        """A secret key and its public key, from the system's randomness."""

    def signer(self, secret_key: bytes) -> Sign: ...

    def verifier(self, public_key: bytes) -> Verify:
        """Raises ValueError if the bytes are not a public key."""
