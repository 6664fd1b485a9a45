"""The three ways of receiving a split signature, beside liboqs's verification of a whole one.

Reading a thread's CPU time can take over a microsecond, so only long spans are in that. The short
ones are medians on the monotonic clock, which leaves out those that the scheduler interrupted.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from statistics import fmean, median, quantiles
from time import perf_counter_ns, thread_time_ns, time_ns
from typing import Any

from v2v import registry
from v2v._native.mldsa import Key
from v2v._native.wire import read_frame
from v2v.beacon import MAX_BSM_BYTES
from v2v.errors import RunError
from v2v.model import MS, Context, Enrolment, Files, Header, Outcome, Pdu, Session
from v2v.schemes.signed import SignedScheme
from v2v.wire.frame import FRAMING_BYTES, write_frame
from v2v.wire.pieces import layout_of

SCHEMES = ("ml-dsa-44", "ml-dsa-65", "ml-dsa-87", "dilithium2", "dilithium3", "dilithium5")
METHODS = ("naive", "structured", "incremental")
# They take turns, so that one expanded key does not stay in the processor's nearest caches.
SIGNERS = 16


def measure(mtu: int, messages: int) -> Iterator[dict[str, Any]]:
    for name in SCHEMES:
        scheme = registry.scheme(name)
        assert isinstance(scheme, SignedScheme)
        # Dilithium has no incremental verifier.
        methods = METHODS if name.startswith("ml-dsa") else METHODS[:2]
        links, bare = [Link(scheme, method, mtu) for method in methods], _Bare(scheme, mtu)
        # Message by message, so that the host's changes of pace touch all of them alike.
        for number in range(messages):
            for link in links:
                link.carry(number)
            bare.verify(number)
        for method, link in zip(methods, links, strict=True):
            yield {"scheme": name, "method": method, "mtu": mtu} | _row(method, link, bare)


def _row(method: str, link: "Link", bare: "_Bare") -> dict[str, Any]:
    times_ns, whole_ns = link.times_ns, median(bare.whole_ns)
    alone = method == "incremental" and link.frames > 1
    last_ns, alone_ns = median(times_ns["last"]), median(bare.last_ns) if alone else None
    return {
        "frames": link.frames,
        "messages": len(times_ns["last"]),
        "valid": link.valid,
        "last_us": _us(last_ns),
        "liboqs_us": _us(whole_ns),
        "ratio": round(last_ns / whole_ns, 3),
        "verifier_us": _us(alone_ns) if alone_ns else None,
        "verifier_ratio": round(alone_ns / whole_ns, 3) if alone_ns else None,
        "receive_us": _us(median(times_ns["receive"])),
        # Signing starts again until it succeeds, so its tail is long.
        "total_us": _us(fmean(times_ns["total"])),
        "total_p99_us": _us(quantiles(times_ns["total"], n=100, method="inclusive")[-1]),
    }


def _us(spent_ns: float) -> float:
    return round(spent_ns / 1000, 1)


class Link:
    """Senders' sessions, and the session of a receiver that already knows them."""

    def __init__(self, scheme: SignedScheme, method: str, mtu: int) -> None:
        self._now_ns, self._random = time_ns(), Random(1)
        trust, secrets = scheme.found(self._now_ns)

        def session(credentials: Files | None) -> Session:
            limit = mtu - FRAMING_BYTES
            context = Context(trust, credentials, limit, Random(1), Counter(), split=method)
            return scheme.session(context)

        self._receiver = session(None)
        self._senders = [
            session(scheme.enrol(secrets, self._now_ns, Enrolment())) for _ in range(SIGNERS)
        ]
        for sender in self._senders:
            step = sender.protect(b"", self._now_ns, False, Header())
            for pdu in [*step.extra_pdus, *step.pdus]:
                self.hear(write_frame(bytes(6), 0, pdu))
        self.frames = self.valid = 0
        self.times_ns: dict[str, list[int]] = defaultdict(list)

    def carry(self, number: int) -> None:
        """One BSM of the largest size. Its frames are shuffled, as in Kim and Seo's experiment."""
        cpu_ns = thread_time_ns()
        frames = self.send(number)
        self.times_ns["send"].append(thread_time_ns() - cpu_ns)
        *earlier, last = self._random.sample(frames, len(frames))
        first_ns = perf_counter_ns()
        for frame in earlier:
            self.hear(frame)
        last_ns = perf_counter_ns()
        valid = self.hear(last)
        end_ns = perf_counter_ns()
        self.times_ns["total"].append(thread_time_ns() - cpu_ns)

        self.frames, self.valid = len(frames), self.valid + valid
        self.times_ns["last"].append(end_ns - last_ns)
        self.times_ns["receive"].append(end_ns - first_ns)

    def send(self, number: int) -> list[bytes]:
        self._now_ns += 100 * MS // SIGNERS
        sender, payload = self._senders[number % SIGNERS], bytes(MAX_BSM_BYTES)
        pdus = sender.protect(payload, self._now_ns, False, Header()).pdus
        return [write_frame(bytes(6), 0, pdu) for pdu in pdus]

    def hear(self, frame: bytes) -> bool:
        """Whether this frame made a message valid."""
        receiver, now_ns = self._receiver, self._now_ns
        _, psid, data = read_frame(frame)
        step = receiver.open(Pdu(data, 0, now_ns, None, psid), now_ns)
        if step and step.claims:
            verdicts = receiver.check(step.claims[0], now_ns).verdicts
            return bool(verdicts) and verdicts[0].outcome is Outcome.VALID
        return False


class _Bare:
    """The verifiers without a session: liboqs on a whole signature, and ours on the last block."""

    def __init__(self, scheme: SignedScheme, mtu: int) -> None:
        algorithm, layout = scheme.algorithm, layout_of(scheme.algorithm)
        assert layout
        self._layout, self._random = layout, Random(1)
        self._room = mtu - FRAMING_BYTES - scheme.piece_framing_bytes(MAX_BSM_BYTES)
        self._signers = [
            (
                algorithm.signer(secret),
                algorithm.verifier(public),
                layout.standard and Key(layout, public),
            )
            for secret, public in (algorithm.generate() for _ in range(SIGNERS))
        ]
        self.whole_ns: list[int] = []
        self.last_ns: list[int] = []

    def verify(self, number: int) -> None:
        sign, verify, key = self._signers[number % SIGNERS]
        message = number.to_bytes(64)
        signature = sign(message)
        started_ns = perf_counter_ns()
        valid = verify(message, signature)
        self.whole_ns.append(perf_counter_ns() - started_ns)
        if key:
            blocks = self._layout.cut(signature, self._room) or []
            *earlier, last = self._random.sample(blocks, len(blocks))
            verification = key.begin(message)
            for block in earlier:
                verification.add(block)
            started_ns = perf_counter_ns()
            verification.add(last)
            valid &= verification.finish()
            self.last_ns.append(perf_counter_ns() - started_ns)
        if not valid:
            raise RunError("a verifier refused a good signature. Run `v2v doctor`.")
