"""One station's state under a signature scheme, most of which is for receiving.

`open` does everything that needs no public-key operation: parsing, freshness, replay, reassembly
and waiting for certificates. `check` verifies the chain, if it is new, and then the message.
"""

from dataclasses import dataclass

from v2v._native.wire import Other, Signed, read_spdu
from v2v.crypto import Algorithm
from v2v.fragment import MAX_FRAGMENTS, Assembly, Fragment, Reassembler
from v2v.model import CRL_PSID, Claim, Context, Header, Outcome, Pdu, Step, Verdict
from v2v.pki.authority import ISSUER, ROOT
from v2v.pki.trust import MAX_CHAIN, Signer, TrustStore
from v2v.schemes.signed.lists import Lists
from v2v.schemes.signed.sender import Sender
from v2v.schemes.signed.waiting import WaitingRoom
from v2v.wire import pieces
from v2v.wire.ieee1609dot2 import HASHES, from_time64, hash_for, hashed_id8


@dataclass(slots=True)
class _Evidence:
    signer: bytes
    message_hash: bytes
    generated_ns: int
    signature: bytes | Assembly
    known: Signer | None  # If its chain had been verified when the message came.
    place_deg: tuple[float, float] | None  # From the header.
    # Every combination so far has failed, and the verdict waits for a better fragment.
    parked: bool = False


class SignedSession:
    def __init__(self, algorithm: Algorithm, context: Context) -> None:
        credentials = context.credentials
        self._sender = None if credentials is None else Sender(algorithm, credentials, context)
        self._requests = self._sender.requests if self._sender and context.requests else None
        self.scheme = algorithm.name
        self._tag = algorithm.tag
        self._tag_octet = bytes([algorithm.tag])
        self._operation = f"{algorithm.name} verify"
        self._freshness_ns = context.freshness_ns
        self._counters = context.counters
        self._trust = TrustStore(algorithm, context.trust[ROOT], context.counters)
        if credentials is not None:
            self._trust.hear(credentials[ISSUER])
        self._hash_id, self._hash = hash_for(algorithm.tag), HASHES[hash_for(algorithm.tag)]
        self._psids = context.psids
        self._lists = Lists(algorithm, self._trust, context)
        self._signatures = Reassembler()
        self._certificates = Reassembler()
        self._waiting = WaitingRoom()
        # The answer that `open` or `tick` is putting together.
        self._claims: list[Claim] = []
        self._verdicts: list[Verdict] = []

    def protect(self, payload: bytes, now_ns: int, critical: bool, header: Header) -> Step:
        assert self._sender
        return self._sender.protect(payload, now_ns, critical, header)

    def open(self, pdu: Pdu, now_ns: int) -> Step | None:
        spdu = read_spdu(pdu.data)
        if isinstance(spdu, Signed):
            tag = spdu.signature_tag
            if tag == self._tag:
                return self._open_message(spdu, False, pdu, now_ns)
            if tag == pieces.SIGNATURE_PIECE and spdu.signature[:1] == self._tag_octet:
                return self._open_message(spdu, True, pdu, now_ns)
        elif (
            isinstance(spdu, Other)
            and spdu.tag == pieces.CERTIFICATE_PIECE
            and spdu.content[:1] == self._tag_octet
        ):
            self._open_certificate_piece(spdu.content, pdu, now_ns)
            return self._answer()
        return None

    def check(self, claim: Claim, now_ns: int) -> Step:
        evidence: _Evidence = claim.evidence
        work: list[str] = []
        lists = self._lists
        if now_ns >= lists.due_ns:
            lists.hand_over(now_ns, work)
        signer = evidence.known or self._trust.resolve(evidence.signer, work)
        if signer is None:
            evicted = self._trust.missing(evidence.signer)
            outcome = Outcome.UNKNOWN_SIGNER if evicted else Outcome.UNTRUSTED
        elif not (
            signer.start_ns <= evidence.generated_ns < signer.end_ns
            and now_ns < signer.end_ns
            and claim.psid in signer.psids
            and (not signer.regions or _within_regions(signer, claim))
        ):
            outcome = Outcome.UNTRUSTED
        elif lists.any and signer.proven and lists.name(signer):
            outcome = Outcome.REVOKED
        elif signer.window.rejects(evidence.message_hash, evidence.generated_ns):
            outcome = Outcome.REPLAY
        elif isinstance(evidence.signature, Assembly):
            return self._check_split(claim, evidence.signature, signer, work)
        elif self._verify(evidence, evidence.signature, signer, work):
            outcome = self._conclusion(claim, signer)
        else:
            outcome = Outcome.BAD_SIGNATURE
        return Step((), (Verdict(claim, outcome),), work)

    def tick(self, now_ns: int) -> Step:
        for assembly in self._signatures.expire(now_ns):
            self._abandon(assembly)
        for _ in self._certificates.expire(now_ns):
            self._counters["certificates_incomplete"] += 1
        for claim in self._waiting.expire(now_ns):
            self._verdicts.append(Verdict(claim, Outcome.UNKNOWN_SIGNER))
        return self._answer()

    def _answer(self) -> Step:
        step = Step(self._claims, self._verdicts)
        self._claims, self._verdicts = [], []
        step.wake_ns = min(
            self._signatures.wake_ns, self._certificates.wake_ns, self._waiting.wake_ns
        )
        return step

    def _refuse(self, claim: Claim, outcome: Outcome) -> Step:
        self._verdicts.append(Verdict(claim, outcome))
        return self._answer()

    def _open_message(self, spdu: Signed, split: bool, pdu: Pdu, now_ns: int) -> Step:
        psid, generation_us, expiry_us = spdu.psid, spdu.generation_us, spdu.expiry_us
        claim = Claim(self, [pdu], spdu.payload, psid=psid)
        if offered := spdu.requested_certificate:
            self._hear_chain([offered], now_ns)
        signer = spdu.signer or self._hear_chain(spdu.certificates, now_ns)
        known_kind = psid in self._psids and pdu.psid in (psid, None)
        if not (signer and known_kind and spdu.plain and spdu.hash == self._hash_id):
            return self._refuse(claim, Outcome.MALFORMED)
        if psid == CRL_PSID:  # A list carries no time, and may be heard any number of times.
            generated_ns = now_ns
        elif generation_us is None:
            return self._refuse(claim, Outcome.MALFORMED)
        else:
            claim.generated_ns = generated_ns = from_time64(generation_us)
        if abs(now_ns - generated_ns) > self._freshness_ns or (
            expiry_us is not None and from_time64(expiry_us) < now_ns
        ):
            return self._refuse(claim, Outcome.STALE)
        message_hash = self._hash(spdu.to_be_signed).digest()
        known = self._trust.verified(signer)
        if known and known.window.rejects(message_hash, generated_ns):
            return self._refuse(claim, Outcome.REPLAY)
        if self._requests:
            self._requests.hear(spdu.requests)
        claim.evidence = _Evidence(
            signer, message_hash, generated_ns, spdu.signature, known, spdu.location_deg
        )
        if split:
            self._open_signature_piece(claim, spdu.signature, now_ns)
        elif known and not (self._claims or self._verdicts):
            return Step((claim,))  # The usual case: no timer has been set.
        else:
            self._offer(claim, now_ns)
        return self._answer()

    def _offer(self, claim: Claim, now_ns: int) -> None:
        """Hand a whole message to the station, once its certificates have been heard."""
        missing = self._trust.missing(claim.evidence.signer)
        if missing is None:
            self._claims.append(claim)
            return
        if self._requests:
            self._requests.want(missing, now_ns)
        if evicted := self._waiting.add(claim, missing, now_ns):
            self._counters["waiting_evicted"] += 1
            self._verdicts.append(Verdict(evicted, Outcome.UNKNOWN_SIGNER))

    def _hear_chain(self, chain: list[bytes], now_ns: int) -> bytes | None:
        """The HashedId8 of the first certificate, or None if the chain cannot be used."""
        if not 0 < len(chain) <= MAX_CHAIN:
            return None
        try:
            digests = [self._trust.hear(certificate) for certificate in chain]
        except ValueError:
            return None
        for digest in digests:
            if self._requests:
                self._requests.satisfy(digest)
            for claim in self._waiting.release(digest):
                self._offer(claim, now_ns)
        return digests[0]

    def _open_certificate_piece(self, piece: bytes, pdu: Pdu, now_ns: int) -> None:
        header = pieces.CERTIFICATE_HEADER
        _, digest, index, count = header.unpack_from(piece.ljust(header.size, b"\0"))
        if not index < count <= MAX_FRAGMENTS:
            self._verdicts.append(Verdict(Claim(None, [pdu]), Outcome.MALFORMED))
            return
        self._counters["certificate_frames"] += 1
        if digest in self._trust:
            return
        assembly, evicted = self._certificates.find(digest, None, count, now_ns)
        if evicted:
            self._counters["certificates_incomplete"] += 1
        if assembly.add(index, Fragment(piece[header.size :], pdu)) and assembly.whole:
            for certificate, _ in assembly.untried():
                if hashed_id8(certificate, self._tag) == digest:
                    self._certificates.remove(assembly)
                    if not self._hear_chain([certificate], now_ns):
                        self._counters["certificates_malformed"] += 1
                    return

    def _open_signature_piece(self, own: Claim, piece: bytes, now_ns: int) -> None:
        header = pieces.SIGNATURE_HEADER
        _, method, sequence, index, count = header.unpack_from(piece.ljust(header.size, b"\0"))
        if method != pieces.NAIVE_METHOD or not index < count <= MAX_FRAGMENTS:
            self._verdicts.append(Verdict(own, Outcome.MALFORMED))
            return
        key = sequence, own.evidence.message_hash
        assembly, evicted = self._signatures.find(own.evidence.signer, key, count, now_ns)
        if evicted:
            self._abandon(evicted, evicted=True)
        if assembly.claim is None:
            assembly.claim = own
            own.evidence.signature = assembly
        claim, was_whole = assembly.claim, assembly.whole
        fragment = Fragment(piece[header.size :], own.pdus[0])
        if claim.outcome or not assembly.add(index, fragment):
            self._verdicts.append(Verdict(own, Outcome.REPLAY, stray=True))
            return
        claim.pdus = assembly.pdus
        if claim.evidence.parked or (assembly.whole and not was_whole):
            claim.evidence.parked = False
            self._offer(claim, now_ns)

    def _abandon(self, assembly: Assembly, evicted: bool = False) -> None:
        """Conclude a message that will get no more fragments, unless the station has it."""
        claim, assembly.claim = assembly.claim, None  # Or the two would wait for the collector.
        if claim and (claim.evidence.parked or not assembly.whole):
            outcome = Outcome.BAD_SIGNATURE if assembly.whole else Outcome.INCOMPLETE
            self._verdicts.append(Verdict(claim, outcome))
            if evicted:
                self._counters["reassemblies_evicted"] += 1

    def _check_split(
        self, claim: Claim, assembly: Assembly, signer: Signer, work: list[str]
    ) -> Step:
        for signature, pdus in assembly.untried():
            if self._verify(claim.evidence, signature, signer, work):
                self._signatures.remove(assembly)
                assembly.claim = None
                unused = [Claim(claim.session, [pdu]) for pdu in claim.pdus if pdu not in pdus]
                claim.pdus = pdus
                strays = [Verdict(stray, Outcome.BAD_SIGNATURE, stray=True) for stray in unused]
                return Step(
                    verdicts=[Verdict(claim, self._conclusion(claim, signer)), *strays], work=work
                )
        if self._signatures.holds(assembly):
            claim.evidence.parked = True
            return Step(work=work)
        return Step(verdicts=[Verdict(claim, Outcome.BAD_SIGNATURE)], work=work)

    def _verify(
        self, evidence: _Evidence, signature: bytes, signer: Signer, work: list[str]
    ) -> bool:
        work.append(self._operation)
        if not signer.verify(evidence.message_hash + signer.certificate_hash, signature):
            return False
        if not signer.proven:
            self._trust.confirm(signer)
        return True

    def _conclusion(self, claim: Claim, signer: Signer) -> Outcome:
        """Of a message whose signature is good."""
        if claim.psid == CRL_PSID:
            return self._lists.adopt(claim.payload or b"", signer)
        if self._lists.any and self._lists.name(signer):  # An implicit one, proven only now.
            return Outcome.REVOKED
        signer.window.accept(claim.evidence.message_hash, claim.evidence.generated_ns)
        return Outcome.VALID


def _within_regions(signer: Signer, claim: Claim) -> bool:
    """A country cannot be checked without a map, and passes. A message from nowhere does not."""
    said = claim.evidence.place_deg, claim.bsm.position_deg if claim.bsm else None
    places = [place for place in said if place]
    return (bool(places) or claim.psid == CRL_PSID) and not any(
        region.contains(*place) is False for region in signer.regions for place in places
    )
