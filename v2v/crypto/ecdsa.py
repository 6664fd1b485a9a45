"""ECDSA on NIST P-256, through `cryptography`."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from v2v._native.wire import der_signature
from v2v.crypto import Sign, Verify

_CURVE = ec.SECP256R1()
_ECDSA = ec.ECDSA(hashes.SHA256())
_SCALAR_BYTES = 32


class EcdsaP256:
    name = "ecdsa-p256"
    library = "cryptography"
    tag = 0
    key_bytes = 1 + _SCALAR_BYTES
    signature_bytes = 2 * _SCALAR_BYTES

    def generate(self) -> tuple[bytes, bytes]:
        key = ec.generate_private_key(_CURVE)
        point = key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint
        )
        return key.private_numbers().private_value.to_bytes(_SCALAR_BYTES), point

    def signer(self, secret_key: bytes) -> Sign:
        key = ec.derive_private_key(int.from_bytes(secret_key), _CURVE)

        def sign(message: bytes) -> bytes:
            r, s = utils.decode_dss_signature(key.sign(message, _ECDSA))
            return r.to_bytes(_SCALAR_BYTES) + s.to_bytes(_SCALAR_BYTES)

        return sign

    def verifier(self, public_key: bytes) -> Verify:
        key = ec.EllipticCurvePublicKey.from_encoded_point(_CURVE, public_key)

        def verify(message: bytes, signature: bytes) -> bool:
            try:
                key.verify(der_signature(signature), message, _ECDSA)
            except InvalidSignature:
                return False
            return True

        return verify
