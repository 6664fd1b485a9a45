"""TS 103 097 v1.2.1 certificates: issuing them, and checking one against its issuer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from v2v._native.ts103097 import Certificate, Signature
from v2v.crypto import Sign, Verify, ecies
from v2v.procedures import Reason, RefusedError
from v2v.procedures.suites import CURVES, SIGNATURES, Suite
from v2v.wire import ts103097
from v2v.wire.ieee1609dot2 import to_time64
from v2v.wire.ts103097 import Subject

_ISSUED_BY: Mapping[int, int] = {Subject.TICKET: Subject.AUTHORITY, Subject.AUTHORITY: Subject.ROOT}


@dataclass(frozen=True)
class Credential:
    """A certificate with its secret keys."""

    suite: Suite
    certificate: bytes
    sign: Sign = field(repr=False)
    decryption_key: ecies.PrivateKey | None = field(repr=False)


def issue(
    suite: Suite,
    subject: Subject,
    issuer: Credential | None,
    permissions: Mapping[int, bytes],
    start_ns: int,
    end_ns: int,
    *,
    decrypts: bool = False,
) -> Credential:
    """Self-signed without an issuer. `permissions` maps ITS-AIDs to their SSPs."""
    algorithm = SIGNATURES[suite.signature]
    secret, point = algorithm.generate()
    sign = algorithm.signer(secret)
    decryption_key = encryption_key = None
    if decrypts:
        scalar, public = algorithm.generate()
        decryption_key = ecies.private_key(CURVES[suite.ecies], scalar)
        encryption_key = suite.ecies, bytes([suite.aes]) + public
    body = ts103097.to_be_signed_certificate(
        ts103097.digest(issuer.certificate) if issuer else None,
        subject,
        (suite.signature, point),
        encryption_key,
        list(permissions.items()),
        to_time64(start_ns),
        to_time64(end_ns),
    )
    code, certify = (issuer.suite.signature, issuer.sign) if issuer else (suite.signature, sign)
    return Credential(suite, body + ts103097.signature(code, certify(body)), sign, decryption_key)


class Holder:
    """Someone else's certificate, ready to check what its holder signed."""

    def __init__(self, certificate: Certificate) -> None:
        self.certificate = certificate
        self.digest = ts103097.digest(certificate.canonical)
        self.its_aids = {its_aid for its_aid, _ in certificate.permissions}
        self._verify: Verify | None = None
        if certificate.end_us is None:
            raise RefusedError(Reason.UNTRUSTED, "the certificate has no end")
        # Ignoring a restriction would widen it.
        if certificate.region:
            raise RefusedError(Reason.UNTRUSTED, "regions are not judged in this format")
        self._valid_us = range(certificate.start_us or 0, certificate.end_us + 1)

    def signed(self, signature: Signature) -> bool:
        code, point = self.certificate.key or (None, b"")
        if code != signature.algorithm or code not in SIGNATURES:
            return False
        # Decompressing the key can cost as much as using it, and an unsigned message needs neither.
        if self._verify is None:
            try:
                self._verify = SIGNATURES[code].verifier(point)
            except ValueError:
                return False
        return self._verify(signature.covers, signature.value)

    def check_time(self, now_ns: int) -> None:
        if to_time64(now_ns) not in self._valid_us:
            raise RefusedError(Reason.UNTRUSTED, f"{self.digest.hex()} is not valid at this time")

    def check_issued(self, subject: "Holder") -> None:
        if _ISSUED_BY.get(subject.certificate.subject_type) != self.certificate.subject_type:
            fault = "may not issue that type of certificate"
        elif not subject.its_aids <= self.its_aids:
            fault = "may not grant those ITS-AIDs"
        elif not (
            self._valid_us.start <= subject._valid_us.start
            and subject._valid_us.stop <= self._valid_us.stop
        ):
            fault = "is not valid for as long as the certificate"
        elif not self.signed(subject.certificate.signature):
            fault = "did not sign the certificate"
        else:
            return
        raise RefusedError(Reason.UNTRUSTED, f"the issuer {self.digest.hex()} {fault}")
