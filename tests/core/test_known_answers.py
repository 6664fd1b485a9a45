"""ECQV, butterfly keys and linkage values against others' vectors and real certificates."""

import json
from hashlib import sha256

import pytest

from v2v._native.curve import multiply_add
from v2v._native.wire import read_certificate, read_spdu, spdu_length
from v2v.crypto import ecdsa, ecqv, linkage
from v2v.crypto.ecdsa import P256

octets = bytes.fromhex


@pytest.fixture
def vectors(shared):
    return json.loads((shared / "wire/crypto-vectors.json").read_text())


def test_ecqv(vectors):
    (case,) = vectors["ecqv"]
    e = int.from_bytes(sha256(octets(case["cert"])).digest()) >> 1
    request = octets(case["request_private"])
    secrets = octets(case["ca_private"]), octets(case["ca_ephemeral"])
    point, share = ecqv.issue(P256, P256.public_key(request), *secrets, lambda point: e)
    assert (point.hex(), share.hex()) == (case["reconstruction_point"], case["r"])
    assert ecqv.secret_key(P256, e, request, share).hex() == case["private"]
    assert ecqv.public_key(P256, e, point, octets(case["ca_public"])).hex() == case["public"]


def test_a_real_cars_implicit_key(shared):
    issuer = read_certificate((shared / "wire/us-test-pca.oer").read_bytes())
    stream = (shared / "wire/us-2017-bsm-stream.coer").read_bytes()
    second = stream[spdu_length(stream) :]
    certificate = read_certificate(read_spdu(second[: spdu_length(second)]).certificates[0])
    listed = json.loads((shared / "wire/us-2017-bsm-stream.json").read_text())["certificates"]
    (expected,) = listed.values()
    e = ecqv.certificate_hash(certificate.to_be_signed, issuer.canonical)
    key = ecqv.public_key(P256, e, certificate.reconstruction, issuer.key[1])
    assert key.hex() == expected["public_key"]
    assert certificate.linkage == (expected["i_cert"], octets(expected["linkage_value"]))


def test_butterfly_keys(vectors):
    assert {case["kind"] for case in vectors["butterfly"]} == {"signing", "encryption"}
    for case in vectors["butterfly"]:
        seed, key = octets(case["seed_private"]), octets(case["expansion_key"])
        secret = ecqv.butterfly(P256, seed, key, case["i"], case["j"], case["kind"] != "signing")
        assert (secret.hex(), P256.public_key(secret).hex()) == (case["private"], case["public"])


def test_linkage_values(vectors):
    def seeds(case):
        pairs = zip(case["la_ids"], case["seeds"], strict=True)
        return [linkage.Seed(octets(authority), octets(seed)) for authority, seed in pairs]

    first, *later = vectors["linkage"]
    for case in [first, *later]:
        (value,) = linkage.values(*seeds(case), range(case["j"], case["j"] + 1))
        assert value.hex() == case["linkage_value"]
        assert [seed.later(case["i"] - first["i"]) for seed in seeds(first)] == seeds(case)
    assert later


@pytest.mark.parametrize("tag", ecqv.ORDERS)
def test_bad_scalars_and_points_make_no_key(tag):
    curve, order = ecdsa.BY_TAG[tag], ecqv.ORDERS[tag]
    secret, point = curve.generate()
    doubled = (2 * int.from_bytes(secret) % order).to_bytes(32)
    assert multiply_add(tag, (1).to_bytes(32), point, point) == curve.public_key(doubled)
    off_curve = b"\x04" + point[1:] + bytes(32)
    for scalar, other in [
        (0, point),
        (order, point),
        (order - 1, point),
        (1, off_curve),
        (1, b"\0"),
    ]:
        with pytest.raises(ValueError, match="not a scalar and points"):
            multiply_add(tag, scalar.to_bytes(32), other, point)


@pytest.mark.parametrize("curve", ecdsa.BY_TAG.values(), ids=lambda curve: curve.name)
def test_zero_and_oversize_signatures_are_refused(curve):
    secret, public = curve.generate()
    good, verify, size = curve.signer(secret)(b"x"), curve.verifier(public), curve.scalar_bytes
    assert verify(b"x", good) and not verify(b"y", good)
    for bad in (bytes(size), b"\xff" * size, b""):
        assert not verify(b"x", bad + good[size:]) and not verify(b"x", good[:size] + bad)
