import json

import pytest

from v2v.crypto import ecdsa, ecies
from v2v.crypto.ecies import CipherError

P256 = ecdsa.P256.curve
KEY, NONCE = bytes(range(16)), bytes(12)
every_curve = pytest.mark.parametrize("algorithm", ecdsa.BY_TAG.values(), ids=lambda one: one.name)


@pytest.fixture(scope="module")
def vectors(shared):
    groups = json.loads((shared / "wire/crypto-vectors.json").read_text())

    def vectors(name):
        assert groups[name]
        return [{key: bytes.fromhex(text) for key, text in one.items()} for one in groups[name]]

    return vectors


def test_aes_ccm_vectors(vectors):
    for one in vectors("aes_ccm"):
        key, nonce, sealed = one["key"], one["nonce"], one["ciphertext_and_tag"]
        assert ecies.encrypt(key, nonce, one["plaintext"]) == sealed
        assert ecies.decrypt(key, nonce, sealed) == one["plaintext"]


def test_mac1_and_kdf2_vectors(vectors):
    for one in vectors("mac1"):
        assert ecies.mac1(one["key"], one["message"]) == one["tag"]
    for one in vectors("kdf2"):
        assert ecies.kdf2(one["secret"], one["param"], len(one["output"])) == one["output"]


def test_ecies_vectors(vectors):
    for one in vectors("ecies"):
        ephemeral = ecies.private_key(P256, one["ephemeral_private"])
        recipient = ecies.public_key(P256, one["recipient_public"])
        v, c, t = ecies.wrap(recipient, one["aes_key"], one["p1"], ephemeral)
        assert (c, t) == (one["c"], one["t"])
        assert ecies.public_key(P256, v) == ecies.public_key(P256, one["ephemeral_public"])
        secret = ecies.private_key(P256, one["recipient_private"])
        sent = ecies.Wrapped(one["ephemeral_public"], c, t)
        assert ecies.unwrap(secret, sent, one["p1"]) == one["aes_key"]


@every_curve
@pytest.mark.parametrize("key_bytes", [16, 32])
def test_a_key_unwraps_only_for_its_recipient_and_unchanged(algorithm, key_bytes):
    secret, other = (ecies.private_key(algorithm.curve, algorithm.generate()[0]) for _ in "ab")
    key = bytes(range(key_bytes))
    wrapped = ecies.wrap(secret.public_key(), key, b"p1")
    assert ecies.unwrap(secret, wrapped, b"p1") == key
    assert ecies.wrap(secret.public_key(), key, b"p1").v != wrapped.v
    attempts = [(other, wrapped, b"p1"), (secret, wrapped, b"p2")]
    for name, value in wrapped._asdict().items():
        for changed in (value[:-1] + bytes([value[-1] ^ 1]), value[:-1], value + b"\0", b""):
            attempts.append((secret, wrapped._replace(**{name: changed}), b"p1"))
    for attempt in attempts:
        with pytest.raises(CipherError):
            ecies.unwrap(*attempt)


@every_curve
def test_invalid_points_and_scalars_are_refused(algorithm):
    curve, size = algorithm.curve, algorithm.scalar_bytes
    x, one = algorithm.generate()[1][1:], (1).to_bytes(size)
    infinity, off_curve, beyond_field = b"\0", b"\4" + x + one, b"\2" + b"\xff" * size
    for point in (b"", infinity, b"\0" + x, b"\4" + bytes(2 * size), off_curve, beyond_field):
        with pytest.raises(CipherError):
            ecies.public_key(curve, point)
    order = curve.group_order
    for scalar in (bytes(size), order.to_bytes(size), b"\xff" * size, b"", one * 1000):
        with pytest.raises(CipherError):
            ecies.private_key(curve, scalar)
    ecies.private_key(curve, (order - 1).to_bytes(size))


@pytest.mark.parametrize("plaintext", [b"", b"query"])
@pytest.mark.parametrize("key", [KEY, KEY * 2])
def test_every_bit_of_a_ciphertext_is_protected(key, plaintext):
    sealed = ecies.encrypt(key, NONCE, plaintext)
    assert ecies.decrypt(key, NONCE, sealed) == plaintext
    for bit in range(8 * len(sealed)):
        with pytest.raises(CipherError):
            ecies.decrypt(key, NONCE, (int.from_bytes(sealed) ^ 1 << bit).to_bytes(len(sealed)))


@pytest.mark.parametrize(
    ("operation", "key_bytes", "nonce_bytes", "data_bytes"),
    [
        (ecies.encrypt, 24, 12, 1),
        (ecies.encrypt, 16, 13, 1),
        (ecies.encrypt, 16, 12, 2**24),
        (ecies.decrypt, 16, 0, 20),
        (ecies.decrypt, 16, 12, 15),
        (ecies.decrypt, 16, 12, 2**24 + 16),
    ],
)
def test_absurd_lengths_are_refused(operation, key_bytes, nonce_bytes, data_bytes):
    with pytest.raises(CipherError, match="bytes"):
        operation(bytes(key_bytes), bytes(nonce_bytes), bytes(data_bytes))
