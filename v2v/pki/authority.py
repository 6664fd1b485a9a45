"""A root, an issuing CA under it, and a batch of pseudonyms for each vehicle."""

from v2v._native.wire import read_certificate
from v2v.crypto import Algorithm, ecqv, entropy
from v2v.crypto.ecdsa import Ecdsa
from v2v.crypto.hybrid import Hybrid
from v2v.errors import InputError
from v2v.model import BSM_PSID, CRL_PSID, SECOND, Authority, Enrolment, Files
from v2v.pki import hybrid, revocation
from v2v.wire import ieee1609dot2
from v2v.wire.ieee1609dot2 import Linkage

ROOT = "root.oer"
REVOCATIONS = "revoked.crl"
REVOKED_NAMES = "revoked.json"  # Among a store's secrets, in the order of revocation.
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


def file_names(pseudonym: int) -> tuple[str, str]:
    if pseudonym == 0:
        return CERTIFICATE, SECRET_KEY
    return f"certificate-{pseudonym + 1}.oer", f"secret-{pseudonym + 1}.key"


def issue(
    algorithm: Algorithm,
    issuer: Holder | None,
    name: str | Linkage | None,
    start_ns: int,
    hours: int,
    permissions: tuple[int, bytes],
    region: tuple[float, float, int] | None = None,
    own_key: bytes | None = None,
) -> Holder:
    """Certify a new key pair, or an ECDSA `own_key`. Without an issuer, it signs for itself."""
    if own_key:
        assert isinstance(algorithm, Ecdsa)
        secret_key, public_key = own_key, algorithm.public_key(own_key)
    else:
        secret_key, public_key = algorithm.generate()
    both, second_key = algorithm if isinstance(algorithm, Hybrid) else None, b""
    if both:
        algorithm = both.classical
        if permissions[0] & ieee1609dot2.MAY_ISSUE:
            second_secret, second_key = both.alternative.generate()
            secret_key += second_secret
    issuer_certificate, issuer_key = issuer or (b"", secret_key)
    to_be_signed = ieee1609dot2.to_be_signed_certificate(
        name,
        ieee1609dot2.to_time64(start_ns),
        hours,
        permissions,
        algorithm.tag,
        public_key,
        region,
    )
    issuer_hash = ieee1609dot2.certificate_hash(issuer_certificate, algorithm.tag)
    if both:
        to_be_signed = hybrid.countersign(both, to_be_signed, second_key, issuer_key, issuer_hash)
        issuer_key = issuer_key[: both.scalar_bytes]
    signature = algorithm.signer(issuer_key)(ieee1609dot2.signing_input(to_be_signed, issuer_hash))
    issuer_id = issuer_hash[-8:] if issuer else None
    return ieee1609dot2.certificate(to_be_signed, issuer_id, algorithm.tag, signature), secret_key


def issue_implicit(
    curve: Ecdsa,
    issuer: Holder,
    request_secret: bytes,
    name: Linkage | None,
    start_ns: int,
    hours: int,
    permissions: tuple[int, bytes],
    region: tuple[float, float, int] | None = None,
) -> Holder:
    def body(point: bytes) -> bytes:
        start_us = ieee1609dot2.to_time64(start_ns)
        return ieee1609dot2.to_be_signed_certificate(
            name, start_us, hours, permissions, None, point, region
        )

    def hash_with(point: bytes) -> int:
        return ecqv.certificate_hash(body(point), issuer[0])

    request_key, ephemeral = curve.public_key(request_secret), curve.generate()[0]
    point, share = ecqv.issue(curve, request_key, issuer[1], ephemeral, hash_with)
    certificate = ieee1609dot2.implicit_certificate(body(point), ieee1609dot2.hashed_id8(issuer[0]))
    return certificate, ecqv.secret_key(curve, hash_with(point), request_secret, share)


def found(algorithm: Algorithm, now_ns: int) -> Authority:
    """The root's secret key is discarded: it has nothing more to sign."""
    start_ns = now_ns - _CA_BACKDATING_NS
    any_psid = ieee1609dot2.issue_permissions(None, chain_length=1, chain_range=1)
    root = issue(algorithm, None, "v2v root", start_ns, _CA_HOURS, any_psid)
    lists, issuing = (
        ieee1609dot2.app_permissions([CRL_PSID]),
        ieee1609dot2.issue_permissions(None, 1),
    )
    both = lists[0] | issuing[0], lists[1] + issuing[1]
    issuer, secret_key = issue(algorithm, root, "v2v CA", start_ns, _CA_HOURS, both)
    return Authority({ROOT: root[0]}, {ISSUER: issuer, SECRET_KEY: secret_key})


def vehicle_validity_ns(enrolled_ns: int) -> tuple[int, int]:
    start_ns = enrolled_ns - _VEHICLE_BACKDATING_NS
    return start_ns, start_ns + _VEHICLE_HOURS * 3600 * SECOND


def enrol(
    algorithm: Algorithm,
    secrets: Files,
    now_ns: int,
    enrolment: Enrolment,
    own_key: bytes | None = None,
) -> Files:
    issuer = secrets[ISSUER], secrets[SECRET_KEY]
    if set(enrolment.psids) != {BSM_PSID}:
        _require_general(issuer[0])
    identities: list[Linkage | None] = [None] * enrolment.pseudonyms
    if enrolment.revocable:
        identities[:] = revocation.linkages(algorithm, issuer, enrolment, now_ns)
    terms = (
        vehicle_validity_ns(now_ns)[0],
        _VEHICLE_HOURS,
        ieee1609dot2.app_permissions(enrolment.psids),
        enrolment.region,
    )
    if enrolment.implicit and isinstance(algorithm, Ecdsa) and algorithm.tag in ecqv.ORDERS:
        seed, expansion, i = (
            algorithm.generate()[0],
            entropy.token_bytes(16),
            revocation.period(now_ns),
        )
        holders = [
            issue_implicit(
                algorithm, issuer, ecqv.butterfly(algorithm, seed, expansion, i, j), one, *terms
            )
            for j, one in enumerate(identities)
        ]
    else:
        holders = [issue(algorithm, issuer, one, *terms, own_key) for one in identities]
    files = {ISSUER: issuer[0]}
    for pseudonym, holder in enumerate(holders):
        files |= zip(file_names(pseudonym), holder, strict=True)
    return files


def revoke(algorithm: Algorithm, secrets: Files, names: list[str], now_ns: int) -> bytes:
    """A signed list, which reaches back to the oldest certificate that may still be valid."""
    issuer = secrets[ISSUER], secrets[SECRET_KEY]
    _require_general(issuer[0])
    since_ns = now_ns - _VEHICLE_HOURS * 3600 * SECOND
    contents = revocation.contents(algorithm, issuer, names, since_ns, now_ns)
    message = ieee1609dot2.to_be_signed_data(bytes(contents), CRL_PSID, None)
    signer_hash = ieee1609dot2.certificate_hash(issuer[0], algorithm.tag)
    signature = algorithm.signer(issuer[1])(ieee1609dot2.signing_input(message, signer_hash))
    return ieee1609dot2.signed_data(message, [issuer[0]], algorithm.tag, signature)


def _require_general(certificate: bytes) -> None:
    if CRL_PSID not in read_certificate(certificate).psids:
        raise InputError(
            "this key store's CA may only issue certificates for BSMs, and cannot revoke. "
            "Make another with `v2v keys create --keys DIR`."
        )
