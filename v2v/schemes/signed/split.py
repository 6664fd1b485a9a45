"""Receiving a signature that comes in pieces, by either method.

A message is offered to the station once it is whole. Under `split: incremental` it is offered with
each block as well, and every `check` adds what has come to the verification.
"""

from collections.abc import Callable
from dataclasses import dataclass

from v2v._native.mldsa import Verification
from v2v._native.wire import read_piece
from v2v.crypto import Algorithm
from v2v.fragment import MAX_FRAGMENTS, Assembly, Combination, Reassembler
from v2v.model import CRL_PSID, Claim, Context, Outcome, Pdu, Step, Verdict
from v2v.pki.trust import Signer
from v2v.schemes.signed.evidence import Answer
from v2v.schemes.signed.incremental import ExpandedKeys
from v2v.wire import pieces

_NAIVE, _STRUCTURED = pieces.NAIVE_METHOD, pieces.STRUCTURED_METHOD


@dataclass(slots=True)
class _Split:
    assembly: Assembly
    structured: bool
    # The first candidates that the verification has yet to take. None if there is none to feed.
    blocks: list[bytes] | None
    verification: Verification | None = None
    # It waits here for a fragment. Otherwise whoever has it must give it its verdict.
    parked: bool = True
    old: tuple[bytes, ...] = ()  # The fragments that had come before this assembly began.


class SplitSignatures:
    def __init__(
        self,
        algorithm: Algorithm,
        context: Context,
        answer: Answer,
        offer: Callable[[Claim, int], None],
        accept: Callable[[Claim, Signer], Outcome],
        again: Callable[[bytes, bytes, bytes, int, int], bool],
    ) -> None:
        """`offer` hands a claim to the station, and `accept` concludes one that is well signed.

        `again` says whether something has been seen before, as `Sightings` does.
        """
        self._again = again
        self._verify, self._accumulate = f"{algorithm.name} verify", f"{algorithm.name} accumulate"
        self._counters = context.counters
        self._answer, self._offer, self._accept = answer, offer, accept
        self._signatures = Reassembler(context.reassembly_ns)
        self.begun = self._signatures.begun
        self._id = pieces.algorithm_id(algorithm.tag)
        self._layout = layout = pieces.layout_of(algorithm)
        self._methods = (_NAIVE, _STRUCTURED) if layout else (_NAIVE,)
        self._keys = None
        if layout and layout.standard and context.split == "incremental":
            self._keys = ExpandedKeys(layout, context)

    @property
    def wake_ns(self) -> int:
        return self._signatures.wake_ns

    def expire(self, now_ns: int) -> None:
        for assembly in self._signatures.expire(now_ns):
            self._abandon(assembly)

    def open(self, own: Claim, now_ns: int) -> None:
        """Take a fresh message whose signature is one piece."""
        evidence, pdu = own.evidence, own.pdus[0]
        piece = read_piece(pdu.data, self._id)
        if not piece or piece[1] not in self._methods or piece[0][2] > MAX_FRAGMENTS:
            self._answer.verdicts.append(Verdict(own, Outcome.MALFORMED))
            return
        (_, key, count), method, index, data = piece
        structured = method == _STRUCTURED
        if structured and self._layout and not self._layout.check(data):
            # It takes no candidate's place, so the true block may still come.
            self._counters["blocks_refused"] += 1
            self._answer.verdicts.append(Verdict(own, Outcome.BAD_SIGNATURE, stray=True))
            return
        assembly, evicted = self._signatures.find(evidence.signer, key, count, now_ns)
        if evicted:
            self._abandon(evicted, evicted=True)
        if assembly.claim is None:
            assembly.claim, own.pdus = own, assembly.pdus
            evidence.split = _Split(assembly, structured, [] if structured and self._keys else None)
        claim = assembly.claim
        if (claim.outcome and not assembly.missing) or not assembly.add(index, data, pdu):
            self._again(evidence.signer, evidence.message_hash, data, now_ns, index)
            self._answer.verdicts.append(Verdict(own, Outcome.REPLAY, stray=True))
        elif self._added(claim, index, data, now_ns):
            if claim.evidence.known:
                self._answer.claims.append(claim)
            else:
                self._offer(claim, now_ns)

    def follow(self, pdu: Pdu, now_ns: int) -> Step | None:
        """The short way for a further piece from a known signer. None leaves any PDU to `open`.

        It repeats the message that the first piece brought, which has passed every test of `open`.
        """
        if not (piece := read_piece(pdu.data, self._id)):
            return None
        name, method, index, data = piece
        if (
            (assembly := self.begun.get(name))
            and assembly.missing
            and (claim := assembly.claim)
            and claim.evidence.known
            and pdu.psid == assembly.pdus[0].psid
            and (method == _NAIVE or (self._layout and self._layout.check(data)))
            and assembly.add(index, data, pdu)
        ):
            return Step((claim,)) if self._added(claim, index, data, now_ns) else Step()
        return None

    def _added(self, claim: Claim, index: int, data: bytes, now_ns: int) -> bool:
        """Whether the station is to have the claim, now that its assembly has this fragment."""
        evidence = claim.evidence
        split: _Split = evidence.split
        if self._again(evidence.signer, evidence.message_hash, data, now_ns, index):
            split.old += (data,)
        claim.overlap_ns = claim.verify_ns or 0  # Early steps, or tries with a false piece.
        ready = not split.assembly.missing
        if split.blocks is not None and len(split.assembly.positions[index]) == 1:
            split.blocks.append(data)
            ready = ready or claim.evidence.known is not None
        if ready and split.parked:
            split.parked = False
            return True
        return False

    def _abandon(self, assembly: Assembly, evicted: bool = False) -> None:
        """Conclude a message that will get no more fragments, unless the station has it."""
        claim, assembly.claim = assembly.claim, None  # Or the two would wait for the collector.
        if claim and claim.evidence.split.parked:
            self._answer.verdicts.append(_failure(claim, assembly))
            if evicted:
                self._counters["reassemblies_evicted"] += 1

    def check(self, claim: Claim, signer: Signer, work: list[str]) -> Step:
        """Of a message that passes every test but its signature's."""
        evidence = claim.evidence
        split: _Split = evidence.split
        assembly = split.assembly
        if split.blocks is not None and self._keys:
            verification = split.verification or self._keys.begin(signer, evidence.message_hash)
            for block in split.blocks:
                verification.add(block)
            if assembly.missing:
                split.verification, split.blocks = verification, []
                work.append(self._accumulate)
                return self._park(claim, work)
            split.verification = split.blocks = None
            work.append(self._verify)
            good = verification.finish()
            if good and len(assembly.pdus) == len(assembly.positions):
                return self._conclude(claim, signer, None, work)
            first = assembly.take_untried()
            if good:
                return self._conclude(claim, signer, first, work)
        # After a false fragment, the other combinations go to the library whole.
        message = evidence.message_hash + signer.certificate_hash
        join = self._layout.join if split.structured and self._layout else b"".join
        while combination := assembly.take_untried():
            if signature := join([data for data, _ in combination]):
                work.append(self._verify)
                if signer.verify(message, signature):
                    return self._conclude(claim, signer, combination, work)
        return self._park(claim, work)

    def _park(self, claim: Claim, work: list[str]) -> Step:
        split: _Split = claim.evidence.split
        if split.assembly.claim is None:  # Its time ran out while the station had it.
            return Step((), (_failure(claim, split.assembly),), work)
        split.parked = True
        return Step((), (), work)

    def _conclude(
        self, claim: Claim, signer: Signer, used: Combination | None, work: list[str]
    ) -> Step:
        """`used` may be left out where no position has two candidates."""
        assembly, old = claim.evidence.split.assembly, claim.evidence.split.old
        self._signatures.remove(assembly)
        assembly.claim = None
        replayed = (
            old
            and claim.psid != CRL_PSID
            and all(data in old for data, _ in used or [one[0] for one in assembly.positions])
        )
        verdicts = [Verdict(claim, Outcome.REPLAY if replayed else self._accept(claim, signer))]
        if used and len(claim.pdus) > len(used):
            claim.pdus = [pdu for _, pdu in used]
            unused = [Claim(claim.session, [pdu]) for pdu in assembly.pdus if pdu not in claim.pdus]
            verdicts += [Verdict(stray, Outcome.BAD_SIGNATURE, stray=True) for stray in unused]
        return Step((), verdicts, work)


def _failure(claim: Claim, assembly: Assembly) -> Verdict:
    return Verdict(claim, Outcome.INCOMPLETE if assembly.missing else Outcome.BAD_SIGNATURE)
