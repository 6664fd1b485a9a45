"""A root, an issuing CA under it, and a certificate for each vehicle."""

from hashlib import sha256

from v2v.crypto import Algorithm
from v2v.model import SECOND, Authority, Files
from v2v.wire import ieee1609dot2
from v2v.wire.frame import BSM_PSID

ROOT = "root.oer"
ISSUER = "issuer.oer"
CERTIFICATE = "certificate.oer"
SECRET_KEY = "secret.key"

_CA_HOURS = 65_535  # Over seven years.
_VEHICLE_HOURS = 169  # A week and an hour, as on US roads.
# Validity starts early, so that a receiver whose clock is behind accepts a new certificate.
_CA_BACKDATING_NS = 24 * 3600 * SECOND
_VEHICLE_BACKDATING_NS = 3600 * SECOND

Holder = tuple[bytes, bytes]
"""A certificate and its secret key."""


def issue(
    algorithm: Algorithm,
    issuer: Holder | None,
    name: str | None,
    start_ns: int,
    hours: int,
    permissions: tuple[int, bytes],
) -> Holder:
    """Make a key pair and certify it. Without an issuer, the certificate signs itself."""
    secret_key, public_key = algorithm.generate()
    issuer_certificate, issuer_key = issuer or (b"", secret_key)
    to_be_signed = ieee1609dot2.to_be_signed_certificate(
        name, ieee1609dot2.to_time64(start_ns), hours, permissions, algorithm.tag, public_key
    )
    issuer_hash = sha256(issuer_certificate).digest()
    signature = algorithm.signer(issuer_key)(ieee1609dot2.signing_input(to_be_signed, issuer_hash))
    issuer_id = issuer_hash[-8:] if issuer else None
    return ieee1609dot2.certificate(to_be_signed, issuer_id, algorithm.tag, signature), secret_key


def found(algorithm: Algorithm, now_ns: int) -> Authority:
    """The root's secret key is discarded: it has nothing more to sign."""
    start_ns = now_ns - _CA_BACKDATING_NS
    any_psid = ieee1609dot2.issue_permissions(None, chain_length=2)
    root = issue(algorithm, None, "v2v root", start_ns, _CA_HOURS, any_psid)
    bsms = ieee1609dot2.issue_permissions([BSM_PSID], chain_length=1)
    issuer, secret_key = issue(algorithm, root, "v2v CA", start_ns, _CA_HOURS, bsms)
    return Authority({ROOT: root[0]}, {ISSUER: issuer, SECRET_KEY: secret_key})


def vehicle_validity_ns(enrolled_ns: int) -> tuple[int, int]:
    start_ns = enrolled_ns - _VEHICLE_BACKDATING_NS
    return start_ns, start_ns + _VEHICLE_HOURS * 3600 * SECOND


def enrol(algorithm: Algorithm, secrets: Files, now_ns: int) -> Files:
    certificate, secret_key = issue(
        algorithm,
        (secrets[ISSUER], secrets[SECRET_KEY]),
        None,
        now_ns - _VEHICLE_BACKDATING_NS,
        _VEHICLE_HOURS,
        ieee1609dot2.app_permissions([BSM_PSID]),
    )
    return {CERTIFICATE: certificate, ISSUER: secrets[ISSUER], SECRET_KEY: secret_key}
