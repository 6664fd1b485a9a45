"""Certificates as they are heard, whole or in pieces, and the messages that wait for them."""

from v2v.fragment import (
    MAX_CANDIDATES,
    MAX_COMBINATIONS,
    MAX_FRAGMENTS,
    TIMEOUT_NS,
    Reassembler,
)
from v2v.model import CRL_PSID, SECOND, Claim, Outcome, Pdu, Verdict
from v2v.pki.trust import MAX_CHAIN, Signer, TrustStore
from v2v.schemes.signed.evidence import Answer
from v2v.schemes.signed.requests import Requests
from v2v.schemes.signed.waiting import WaitingRoom
from v2v.wire import pieces
from v2v.wire.ieee1609dot2 import hashed_id8

# A hybrid certificate may take a whole cycle to come, and several where frames are lost.
CYCLES_NS, CYCLE_WAIT_NS = 5 * SECOND, SECOND


class Certificates:
    def __init__(
        self,
        tag: int,
        trust: TrustStore,
        requests: Requests | None,
        answer: Answer,
        counters: dict[str, int],
        timeout_ns: int = TIMEOUT_NS,
    ) -> None:
        self._tag, self._trust, self._requests = tag, trust, requests
        self._answer, self._counters = answer, counters
        self._pieces = Reassembler(CYCLES_NS if trust.hybrid else timeout_ns)
        self._waiting = WaitingRoom(CYCLE_WAIT_NS if trust.hybrid else timeout_ns)

    @property
    def wake_ns(self) -> int:
        wake_ns = self._waiting.wake_ns
        return min(wake_ns, self._pieces.wake_ns) if self._pieces.begun else wake_ns

    def expire(self, now_ns: int) -> None:
        for _ in self._pieces.expire(now_ns) if self._pieces.begun else ():
            self._counters["certificates_incomplete"] += 1
        for claim in self._waiting.expire(now_ns):
            self._answer.verdicts.append(Verdict(claim, Outcome.UNKNOWN_SIGNER))

    def offer(self, claim: Claim, now_ns: int) -> None:
        """Hand a message to the station, once the chain of its `evidence.signer` has been heard."""
        missing = self._trust.missing(claim.evidence.signer)
        if missing is None:
            self._answer.claims.append(claim)
            return
        if self._requests:
            self._requests.want(missing, now_ns)
        if evicted := self._waiting.add(claim, missing, now_ns):
            self._counters["waiting_evicted"] += 1
            self._answer.verdicts.append(Verdict(evicted, Outcome.UNKNOWN_SIGNER))

    def hear_chain(self, chain: list[bytes], now_ns: int) -> bytes | None:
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
                self.offer(claim, now_ns)
        return digests[0]

    def hear_piece(self, piece: bytes, pdu: Pdu, now_ns: int) -> bool:
        """Returns False if the certificate was known, so that nothing has changed."""
        digest, index, count, data = pieces.read_certificate_piece(piece)
        if not index < count <= MAX_FRAGMENTS:
            self._answer.verdicts.append(Verdict(Claim(None, [pdu]), Outcome.MALFORMED))
            return True
        self._counters["certificate_frames"] += 1
        if new := digest not in self._trust:
            self._assemble(digest, False, index, count, data, pdu, now_ns)
        return new

    def hear_fragment(self, digest: bytes, fragment: bytes, pdu: Pdu, now_ns: int) -> None:
        """Of one that rides in a message, which gets its own verdict whatever this is."""
        index, count = fragment.ljust(2, b"\0")[:2]
        if index < count <= MAX_FRAGMENTS and digest not in self._trust:
            self._assemble(digest, True, index, count, fragment[2:], pdu, now_ns)

    def _assemble(
        self,
        digest: bytes,
        riding: bool,
        index: int,
        count: int,
        data: bytes,
        pdu: Pdu,
        now_ns: int,
    ) -> None:
        assembly, evicted = self._pieces.find(digest, riding, count, now_ns)
        rivals = sum(held != data for held, _ in assembly.positions[index])
        # False fragments have spoilt it. Starting again keeps them from outlasting the attack.
        if self._trust.hybrid and (
            rivals == MAX_CANDIDATES or len(assembly.tried) == MAX_COMBINATIONS
        ):
            self._pieces.remove(evicted := assembly)
            assembly, _ = self._pieces.find(digest, riding, count, now_ns)
        if evicted:
            self._counters["certificates_incomplete"] += 1
        if assembly.add(index, data, pdu) and not assembly.missing:
            while combination := assembly.take_untried():
                certificate = b"".join([part for part, _ in combination])
                if hashed_id8(certificate, self._tag) == digest:
                    self._pieces.remove(assembly)
                    if not self.hear_chain([certificate], now_ns):
                        self._counters["certificates_malformed"] += 1
                    return


def permits(signer: Signer, claim: Claim, now_ns: int) -> bool:
    """Whether the certificate covers the message's time, kind and place."""
    return (
        signer.start_ns <= claim.evidence.generated_ns < signer.end_ns
        and now_ns < signer.end_ns
        and claim.psid in signer.psids
        and (not signer.regions or _within_regions(signer, claim))
    )


def _within_regions(signer: Signer, claim: Claim) -> bool:
    """A country cannot be checked without a map, and passes. A message from nowhere does not."""
    said = claim.evidence.place_deg, claim.bsm.position_deg if claim.bsm else None
    places = [place for place in said if place]
    return (bool(places) or claim.psid == CRL_PSID) and not any(
        region.contains(*place) is False for region in signer.regions for place in places
    )
