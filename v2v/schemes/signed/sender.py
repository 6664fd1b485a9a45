"""Signing a BSM, attaching certificates when they are due, and cutting it all to the MTU."""

from hashlib import sha256
from random import Random

from v2v.crypto import Algorithm
from v2v.model import MS, SECOND, Context, Files, Step
from v2v.pki.authority import CERTIFICATE, ISSUER, SECRET_KEY
from v2v.wire import ieee1609dot2, pieces
from v2v.wire.frame import BSM_PSID

# SAE J2945/1 attaches the certificate once 450 ms have passed, and to every critical BSM. A
# post-quantum certificate takes several frames, so it goes once a second, whatever happens.
_CLASSICAL_INTERVAL_NS = 450 * MS
_POST_QUANTUM_INTERVAL_NS = SECOND


class _Periodic:
    """Due at once, and next up to a second early, so that vehicles do not all send together."""

    def __init__(self, interval_ns: int, random: Random) -> None:
        self._interval_ns = interval_ns
        self._first_interval_ns = interval_ns - round(min(interval_ns, SECOND) * random.random())
        self._due_ns: int | None = None

    def take(self, now_ns: int) -> bool:
        if self._due_ns is None:
            self._due_ns = now_ns + self._first_interval_ns
        elif now_ns < self._due_ns:
            return False
        else:
            self._due_ns = max(self._due_ns + self._interval_ns, now_ns)
        return True


class Sender:
    def __init__(self, algorithm: Algorithm, credentials: Files, context: Context) -> None:
        self._tag = algorithm.tag
        self._work = (f"{algorithm.name} sign",)
        self._sign = algorithm.signer(credentials[SECRET_KEY])
        self._chain = [credentials[CERTIFICATE], credentials[ISSUER]]
        self._hash = sha256(self._chain[0]).digest()
        self._limit = context.max_pdu_bytes
        self._pieces = [pieces.split_certificate(c, self._tag, self._limit) for c in self._chain]
        self._sequence = 0

        self._classical = algorithm.tag == ieee1609dot2.NIST_P256
        default_ns = _CLASSICAL_INTERVAL_NS if self._classical else _POST_QUANTUM_INTERVAL_NS
        chosen_ns = context.certificate_interval_ns
        self._interval_ns = default_ns if chosen_ns is None else chosen_ns
        self._attached_ns = 0
        self._own = _Periodic(self._interval_ns, context.random)
        self._issuer = _Periodic(context.issuer_interval_ns, context.random)

    def protect(self, payload: bytes, now_ns: int, critical: bool) -> Step:
        message = ieee1609dot2.to_be_signed_data(payload, BSM_PSID, ieee1609dot2.to_time64(now_ns))
        signature = self._sign(ieee1609dot2.signing_input(message, self._hash))
        due = self._certificates_due(now_ns, critical)
        if due:
            pdu = ieee1609dot2.signed_data(message, self._chain[:due], self._tag, signature)
            if len(pdu) <= self._limit:
                return Step(pdus=[pdu], work=self._work)

        digest = self._hash[-8:]
        pdus = [ieee1609dot2.signed_data(message, digest, self._tag, signature)]
        if len(pdus[0]) > self._limit:
            self._sequence += 1
            pdus = pieces.split_signature(
                message, digest, self._tag, signature, self._sequence, self._limit
            )
        extra_pdus = [pdu for certificate in self._pieces[:due] for pdu in certificate]
        return Step(pdus=pdus, extra_pdus=extra_pdus, work=self._work)

    def _certificates_due(self, now_ns: int, critical: bool) -> int:
        """None, the vehicle's own, or that and its issuer's."""
        if self._classical:
            if not critical and now_ns - self._attached_ns < self._interval_ns:
                return 0
            self._attached_ns = now_ns
        elif not self._own.take(now_ns):
            return 0
        return 2 if self._issuer.take(now_ns) else 1
