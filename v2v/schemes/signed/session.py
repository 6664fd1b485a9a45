"""One station's state under a signature scheme, most of which is for receiving.

`open` does everything that needs no public-key operation: parsing, freshness, replay, reassembly
and waiting for certificates. `check` verifies the chain, if it is new, and then the message.
"""

from v2v._native.sightings import Sightings
from v2v._native.wire import Other, Signed, read_plain, read_spdu
from v2v.crypto import Algorithm
from v2v.model import CRL_PSID, Claim, Context, Header, Outcome, Pdu, Step, Verdict, unshared
from v2v.pki.authority import ISSUER, ROOT
from v2v.pki.trust import Signer, TrustStore
from v2v.schemes.signed.certificates import Certificates, permits
from v2v.schemes.signed.evidence import Answer, Evidence
from v2v.schemes.signed.lists import Lists
from v2v.schemes.signed.sender import Sender
from v2v.schemes.signed.split import SplitSignatures
from v2v.wire import pieces
from v2v.wire.ieee1609dot2 import EPOCH_NS, from_time64, hash_for

_VALID = Outcome.VALID


class SignedSession:
    sender_type = Sender

    def __init__(self, algorithm: Algorithm, context: Context) -> None:
        credentials = context.credentials
        self._sender = (
            None if credentials is None else self.sender_type(algorithm, credentials, context)
        )
        self._requests = self._sender.requests if self._sender and context.requests else None
        self.scheme = algorithm.name
        self._tag = algorithm.tag
        self._id = pieces.algorithm_id(algorithm.tag)
        self._operation = f"{algorithm.name} verify"
        self._freshness_ns = context.freshness_ns
        self._own = self._sender.digests if self._sender else frozenset()
        self._unstarted: tuple[Algorithm, Context] | None = algorithm, context
        # Most of a simulation's senders hear nothing. Elsewhere, damaged keys must show at once.
        if credentials is None or context.once is unshared:
            self._start_receiving(algorithm, context)

    def _start_receiving(self, algorithm: Algorithm, context: Context) -> None:
        self._unstarted, credentials = None, context.credentials
        self._trust = TrustStore(algorithm, context.trust[ROOT], context.counters, context.once)
        if credentials is not None:
            self._trust.hear(credentials[ISSUER])
        self._hash_id = hash_for(algorithm.tag)
        self._psids, self._timed_psids = context.psids, context.psids - {CRL_PSID}
        self._lists = Lists(algorithm, self._trust, context)
        self._answer = Answer()
        self._certificates = Certificates(
            algorithm.tag,
            self._trust,
            self._requests,
            self._answer,
            context.counters,
            context.reassembly_ns,
        )
        order = getattr(algorithm, "order", b"")
        self._again = Sightings(context.freshness_ns, context.counters, order).again
        self._split = SplitSignatures(
            algorithm, context, self._answer, self._certificates.offer, self._accept, self._again
        )
        self._begun = self._split.begun

    def protect(self, payload: bytes, now_ns: int, critical: bool, header: Header) -> Step:
        assert self._sender
        return self._sender.protect(payload, now_ns, critical, header)

    def open(self, pdu: Pdu, now_ns: int) -> Step | None:
        if self._unstarted:
            self._start_receiving(*self._unstarted)
        if self._begun and (step := self._split.follow(pdu, now_ns)):
            return step
        # Most messages name a certificate that has been heard, and would pass `_open_message`.
        plain = read_plain(pdu.data, self._tag, self._hash_id)
        if plain is not None:
            psid, payload, time_us, signer, message_hash, signature = plain
            known, generated_ns = self._trust.verified(signer), time_us * 1000 + EPOCH_NS
            if (
                psid in self._timed_psids
                and (pdu.psid == psid or pdu.psid is None)
                and abs(now_ns - generated_ns) <= self._freshness_ns
                and (
                    self._trust.missing(signer) is None
                    if known is None
                    else generated_ns > known.window.newest_ns
                )
                and not self._again(signer, message_hash, signature, now_ns)
            ):
                evidence = Evidence(signer, message_hash, generated_ns, signature, known, None)
                return Step((Claim(self, [pdu], payload, generated_ns, evidence, psid),))

        spdu = read_spdu(pdu.data)
        if isinstance(spdu, Signed):
            tag = spdu.signature_tag
            if tag == self._tag:
                return self._open_message(spdu, False, pdu, now_ns)
            if tag == pieces.SIGNATURE_PIECE and spdu.signature.startswith(self._id):
                return self._open_message(spdu, True, pdu, now_ns)
        elif (
            isinstance(spdu, Other)
            and spdu.tag == pieces.CERTIFICATE_PIECE
            and spdu.content.startswith(self._id)
        ):
            changed = self._certificates.hear_piece(spdu.content, pdu, now_ns)
            return self._step() if changed else Step()
        return None

    def check(self, claim: Claim, now_ns: int) -> Step:
        evidence: Evidence = claim.evidence
        work: list[str] = []
        lists = self._lists
        if now_ns >= lists.due_ns:
            lists.hand_over(now_ns, work)
        signer = evidence.known or self._trust.resolve(evidence.signer, work)
        if signer is None:
            evicted = self._trust.missing(evidence.signer)
            outcome = Outcome.UNKNOWN_SIGNER if evicted else Outcome.UNTRUSTED
        elif not permits(signer, claim, now_ns):
            outcome = Outcome.UNTRUSTED
        elif lists.any and signer.proven and lists.name(signer):
            outcome = Outcome.REVOKED
        elif (
            signer.window.rejects(evidence.message_hash, evidence.generated_ns)
            or evidence.signer in self._own
        ):
            outcome = Outcome.REPLAY
        elif evidence.split:
            return self._split.check(claim, signer, work)
        else:
            work.append(self._operation)
            good = signer.verify(
                evidence.message_hash + signer.certificate_hash, evidence.signature
            )
            outcome = self._accept(claim, signer) if good else Outcome.BAD_SIGNATURE
        return Step((), (Verdict(claim, outcome),), work)

    def tick(self, now_ns: int) -> Step:
        if self._unstarted:
            return Step()
        if self._begun:
            self._split.expire(now_ns)
        self._certificates.expire(now_ns)
        return self._step()

    def _step(self) -> Step:
        wake_ns = self._certificates.wake_ns
        return self._answer.take(min(wake_ns, self._split.wake_ns) if self._begun else wake_ns)

    def _refuse(self, claim: Claim, outcome: Outcome) -> Step:
        self._answer.verdicts.append(Verdict(claim, outcome))
        return self._step()

    def _open_message(self, spdu: Signed, split: bool, pdu: Pdu, now_ns: int) -> Step:
        psid, generation_us = spdu.psid, spdu.generation_us
        claim = Claim(self, [pdu], spdu.payload, None, None, psid)
        if spdu.requested_certificate:
            self._certificates.hear_chain([spdu.requested_certificate], now_ns)
        if spdu.fragment and spdu.signer:
            self._certificates.hear_fragment(spdu.signer, spdu.fragment, pdu, now_ns)
        signer = spdu.signer or self._certificates.hear_chain(spdu.certificates, now_ns)
        known_kind = psid in self._psids and (pdu.psid == psid or pdu.psid is None)
        if not (signer and known_kind and spdu.plain and spdu.hash == self._hash_id):
            return self._refuse(claim, Outcome.MALFORMED)
        if psid == CRL_PSID:  # A list carries no time, and may be heard any number of times.
            generated_ns = now_ns
        elif generation_us is None:
            return self._refuse(claim, Outcome.MALFORMED)
        else:
            claim.generated_ns = generated_ns = from_time64(generation_us)
        if abs(now_ns - generated_ns) > self._freshness_ns or (
            spdu.expiry_us is not None and from_time64(spdu.expiry_us) < now_ns
        ):
            return self._refuse(claim, Outcome.STALE)
        message_hash, known = spdu.message_hash, self._trust.verified(signer)
        if known is not None and known.window.rejects(message_hash, generated_ns):
            return self._refuse(claim, Outcome.REPLAY)
        whole = not split and psid != CRL_PSID
        if whole and self._again(signer, message_hash, spdu.signature, now_ns):
            return self._refuse(claim, Outcome.REPLAY)
        if known is not None and known.window.superseded(generated_ns):
            return self._refuse(claim, Outcome.STALE)
        if self._requests:
            self._requests.hear(spdu.requests)
        claim.evidence = Evidence(
            signer, message_hash, generated_ns, spdu.signature, known, spdu.location_deg
        )
        if split:
            self._split.open(claim, now_ns)
        else:
            self._certificates.offer(claim, now_ns)
        return self._step()

    def _accept(self, claim: Claim, signer: Signer) -> Outcome:
        """Of a message whose signature is good."""
        if not signer.proven:
            self._trust.confirm(signer)
        if claim.psid == CRL_PSID:
            return self._lists.adopt(claim.payload or b"", signer)
        if self._lists.any and self._lists.name(signer):  # An implicit one, proven only now.
            return Outcome.REVOKED
        signer.window.accept(claim.evidence.message_hash, claim.evidence.generated_ns)
        return _VALID
