"""The paper's signatures: ECDSA on P-256, and ElGamal's on a Jacobian."""

import functools
from hashlib import sha3_256

from v2v.crypto import Algorithm, Sign, Verify, ecdsa, tag_for
from v2v.crypto.groups import Element, Group, KeyPair


class ElGamal:
    """A public key is a compressed divisor. A signature is A, compressed, then b."""

    library = "v2v"

    def __init__(self, group: Group, name: str, tag: int) -> None:
        self.group, self.name, self.tag, self._n = group, name, tag, group.known_order()
        self.key_bytes = group.element_bytes
        self.signature_bytes = group.element_bytes + group.scalar_bytes

    def generate(self) -> tuple[bytes, bytes]:
        secret, public = self.group.keypair()
        return secret.to_bytes(self.group.scalar_bytes), bytes(public)

    def signer(self, secret_key: bytes) -> Sign:
        if not 0 < (secret := int.from_bytes(secret_key)) < self._n:
            raise ValueError(f"not a secret key of {self.group.name}")
        return functools.partial(self.sign, secret)

    def verifier(self, public_key: bytes) -> Verify:
        return functools.partial(self.verify, self.group.decode_key(public_key))

    def sign(self, secret: int, message: bytes) -> bytes:
        n, b = self._n, 0
        while not b:
            k, a = self.group.keypair()
            b = (self.digest(message) - secret * self.phi(a.uncompressed())) * pow(k, -1, n) % n
        # (-A, n - b) satisfies the same equation, so only the lower b counts.
        if b > n // 2:
            a, b = -a, n - b
        return bytes(a) + b.to_bytes(self.group.scalar_bytes)

    def verify(self, public: Element, message: bytes, signature: bytes) -> bool:
        n, group = self._n, self.group
        a, b = signature[: self.key_bytes], int.from_bytes(signature[self.key_bytes :])
        if len(signature) != self.signature_bytes or not 0 < b <= n // 2 or not public:
            return False
        # [phi(A)]Q + [b]A = [m]G, solved for A. An A that matches is valid and in the subgroup.
        over_b = pow(b, -1, n)
        expected = group.combine(
            (self.digest(message) * over_b, group.generator), (-self.phi(a) * over_b % n, public)
        )
        same_u = expected.uncompressed()[1 : self.key_bytes] == a[1:]  # Spares a forgery the rank.
        return same_u and bool(expected) and bytes(expected) == a

    def digest(self, message: bytes) -> int:
        return int.from_bytes(sha3_256(message).digest()) % self._n

    def phi(self, encoding: bytes) -> int:
        """The sum of the squares of u's lower coefficients, which both encodings begin with."""
        size = (self.key_bytes - 1) // self.group.genus
        u = (int.from_bytes(encoding[at : at + size]) for at in range(1, self.key_bytes, size))
        return sum(one * one for one in u) % self._n or 1


@functools.cache
def algorithm(group: Group) -> Algorithm:
    """Raises ValueError for a group whose order is unknown."""
    return ecdsa.P256 if group.genus == 1 else ElGamal(group, group.name, tag_for(group.name))


def signature_bytes(group: Group) -> int:
    return algorithm(group).signature_bytes


def signer(key: KeyPair) -> Sign:
    group = key.public.group
    return algorithm(group).signer(key.secret.to_bytes(group.scalar_bytes))


def verifier(public: Element) -> Verify:
    """For a key from `decode_key` or a certificate, which is not checked again."""
    chosen = algorithm(public.group)
    if isinstance(chosen, ElGamal):
        return functools.partial(chosen.verify, public)
    return chosen.verifier(public.uncompressed())
