"""IEEE 1609.2's encrypted data, against pycrate and a second reading of ECIES."""

import hmac
from contextlib import suppress
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESCCM
from hypothesis import given
from hypothesis import strategies as st
from pycrate_asn1dir.ITS_IEEE1609_2 import Ieee1609Dot2

from v2v.crypto.ecdsa import BRAINPOOL_P256, P256
from v2v.procedures import RefusedError
from v2v.procedures.ieee1609dot2 import decrypt, decrypt_and_verify, encrypt, sign_and_encrypt
from v2v.wire import ieee1609dot2 as dot2
from v2v.wire.encrypted import with_encryption_key

NOW = 1_800_000_000 * 10**9
PSID = 0x23
INNER = dot2.unsecured_data(b"Is the bridge open?")


class Party:
    def __init__(self, encryption=P256):
        self.curve = encryption.curve
        secret, public = P256.generate()
        self.sign, self.verify = P256.signer(secret), P256.verifier(public)
        self.secret, point = encryption.generate()
        fields = with_encryption_key(dot2.app_permissions([PSID]), encryption.tag, point)
        body = dot2.to_be_signed_certificate(None, dot2.to_time64(NOW), 1, fields, P256.tag, public)
        signature = self.sign(dot2.signing_input(body, sha256().digest()))
        self.certificate = dot2.certificate(body, None, P256.tag, signature)

    def decrypt(self, data):
        return decrypt(data, self.certificate, self.secret)

    def open(self, data, sender):
        return decrypt_and_verify(
            data, self.certificate, self.secret, sender.certificate, sender.verify
        )


CAR, RSU, EUROPEAN = Party(), Party(), Party(BRAINPOOL_P256)


def parse(data, kind=Ieee1609Dot2.Ieee1609Dot2Data):
    kind.from_coer(data)
    assert kind.to_coer() == data
    return kind.get_val()


def reason(call, *args):
    with pytest.raises(RefusedError) as refused:
        call(*args)
    return refused.value.reason


def test_pycrate_s_fields_decrypt_by_the_standard_s_steps():
    data = sign_and_encrypt(
        bytes(300), PSID, NOW, CAR.certificate, CAR.sign, [RSU.certificate, EUROPEAN.certificate]
    )
    kind, content = parse(data)["content"]
    assert kind == "encryptedData"
    expected = [(RSU, "eciesNistP256"), (EUROPEAN, "eciesBrainpoolP256r1")]
    for (kind, info), (party, name) in zip(content["recipients"], expected, strict=True):
        certificate = parse(party.certificate, Ieee1609Dot2.Certificate)
        assert certificate["toBeSigned"]["encryptionKey"]["publicKey"][0] == name
        p1, (curve, key) = sha256(party.certificate).digest(), info["encKey"]
        assert (kind, info["recipientId"], curve) == ("certRecipInfo", p1[-8:], name)
        form, x = key["v"]
        v = ec.EllipticCurvePublicKey.from_encoded_point(
            party.curve, bytes([2 + int(form[-1])]) + x
        )
        z = ec.derive_private_key(int.from_bytes(party.secret), party.curve).exchange(ec.ECDH(), v)
        stream = b"".join(sha256(z + counter.to_bytes(4) + p1).digest() for counter in (1, 2))
        assert hmac.digest(stream[16:48], key["c"], "sha256")[:16] == key["t"]
        aes = AESCCM((int.from_bytes(key["c"]) ^ int.from_bytes(stream[:16])).to_bytes(16))
        _, sealed = content["ciphertext"]
        inner = aes.decrypt(sealed["nonce"], sealed["ccmCiphertext"], None)
        assert parse(inner)["content"][0] == "signedData"
        assert party.decrypt(data) == inner


def test_other_kinds_of_recipient_are_stepped_over():
    value = parse(encrypt(INNER, [RSU.certificate]))
    recipients = value["content"][1]["recipients"]
    ours = recipients[0][1]
    key = {
        "v": ("uncompressedP256", {"x": bytes(32), "y": bytes(32)}),
        "c": bytes(16),
        "t": bytes(16),
    }
    symmetric = "aes128ccm", {"nonce": bytes(12), "ccmCiphertext": bytes(32)}
    recipients[:0] = [
        ("pskRecipInfo", bytes(8)),
        ("symmRecipInfo", {"recipientId": bytes(8), "encKey": symmetric}),
        ("rekRecipInfo", ours | {"encKey": ("eciesNistP256", key)}),
    ]
    Ieee1609Dot2.Ieee1609Dot2Data.set_val(value)
    assert RSU.decrypt(Ieee1609Dot2.Ieee1609Dot2Data.to_coer()) == INNER


@pytest.mark.parametrize("attach", [True, False])
def test_signed_and_encrypted_data_names_its_sender(attach):
    def send(sign):
        to = [RSU.certificate]
        return sign_and_encrypt(b"query", PSID, NOW, CAR.certificate, sign, to, attach=attach)

    signed = RSU.open(send(CAR.sign), CAR)
    assert (signed.payload, signed.psid, bool(signed.certificates)) == (b"query", PSID, attach)
    assert reason(RSU.open, send(CAR.sign), EUROPEAN) == "unknown-signer"
    assert reason(RSU.open, send(RSU.sign), CAR) == "bad-signature"
    assert reason(CAR.open, send(CAR.sign), CAR) == "not-addressed"
    assert reason(RSU.open, encrypt(INNER, [RSU.certificate]), CAR) == "malformed"
    assert reason(RSU.decrypt, INNER) == "malformed"


def test_only_the_sign_of_v_may_be_flipped():
    data = encrypt(INNER, [RSU.certificate])
    accepted = []
    for at in range(len(data)):
        for bit in range(8):
            with suppress(RefusedError):
                assert (
                    RSU.decrypt(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]) == INNER
                )
                accepted.append((at, bit))
    assert accepted == [(14, 0)]


@given(
    st.lists(st.tuples(st.integers(0, 100), st.integers(0, 3), st.binary(max_size=3)), max_size=4)
)
def test_damaged_data_is_refused_or_gives_the_same_plaintext(edits):
    data = bytearray(encrypt(INNER, [RSU.certificate]))
    for at, removed, inserted in edits:
        data[at : at + removed] = inserted
    with suppress(RefusedError):
        assert RSU.decrypt(bytes(data)) == INNER
