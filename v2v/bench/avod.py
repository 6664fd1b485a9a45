"""The AVoD paper's experiment: ten sets of BSMs, from 10% to 100% threats, in one unit of time."""

import dataclasses
import functools
import gc
import itertools
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random
from statistics import median
from typing import Any, NamedTuple, Self

from v2v import registry, scenario
from v2v._native.geometry import APPLICATIONS, DIRECTIONS, ZONES
from v2v._native.wire import Bsm, Signed, read_frame, read_spdu
from v2v.bench.path import EAST, Receiving, Recording, plan_of
from v2v.crypto.ecdsa import P256
from v2v.fleet.costs import prices_ns
from v2v.model import MS, Claim, Ego, Outcome, Pdu, Step, Threat, Verdict
from v2v.policy.baseline import Terms
from v2v.policy.threats import Detector

SHARES = tuple(tenths / 10 for tenths in range(1, 11))
# The paper counts five applications, and so 160 classes. Real geometry cannot reach them all.
_CLASSES = tuple(itertools.product(APPLICATIONS[:5], ZONES, DIRECTIONS))
_RATE_HZ = 10_000
_VERIFY = f"{P256.name} verify"


class Count(NamedTuple):
    verified: int
    valid: int
    cpu_ns: int


def record(share: float, messages: int) -> Recording:
    """One set, validly signed."""
    attack = {"kind": "flood", "rate_hz": _RATE_HZ, "threat_share": share}
    fleet = {
        "duration_s": messages / _RATE_HZ,
        "link": {"kind": "sim", "channel": {"model": "ideal"}},
        "vehicles": [{"role": "local", **EAST}, {"attack": attack}],
    }
    return Recording(plan_of(fleet))


def measure(policies: Sequence[str], messages: int, runs: int) -> Iterator[dict[str, Any]]:
    """Within a set the policies take turns, and each time is the median of the runs."""
    imx6_ns = prices_ns("imx6")[_VERIFY]
    for share in SHARES:
        recording = record(share, messages)
        scopes: dict[str, Callable[[str], Count]] = {
            "policy": Labelled(recording).label(share).time,
            "frames": functools.partial(from_frames, recording),
        }
        gc.freeze()
        for scope, timer in scopes.items():
            turns = [[timer(policy) for policy in policies] for _ in range(runs)]
            counts = dict(zip(policies, zip(*turns, strict=True), strict=True))
            cpu_ns = {policy: median(one.cpu_ns for one in counts[policy]) for policy in policies}
            vod_ns = cpu_ns.get("vod")
            for policy in policies:
                verified, valid, _ = counts[policy][0]
                yield {
                    "threat_share": share,
                    "scope": scope,
                    "policy": policy,
                    "messages": len(recording.traffic),
                    "verified": verified,
                    "valid": valid,
                    "cpu_ms": round(cpu_ns[policy] / MS, 2),
                    "times_vod": vod_ns and round(vod_ns / cpu_ns[policy], 2),
                    "imx6_ms": round(verified * imx6_ns / MS, 1),
                }
        gc.unfreeze()


def from_frames(recording: Recording, policy: str) -> Count:
    """The station's own clock stands still while it verifies, so no message is left unchecked."""
    member = dataclasses.replace(recording.kit.member, policy=policy)
    kit = dataclasses.replace(recording.kit, member=member)
    local = scenario.build_station(kit, recording.start_ns, lambda: 0)
    with tempfile.TemporaryFile("w") as log:
        receiving = Receiving(recording, local, log, patience_ns=1)
        cpu_ns = sum(batch.path_ns for batch in receiving.time(recording.traffic))
    receiving.finish()
    return Count(receiving.verified, receiving.outcomes[Outcome.VALID], cpu_ns)


class Labelled(Detector):
    """As the paper timed it: decoded BSMs, classes that are given, and a key that is known."""

    def __init__(self, recording: Recording) -> None:
        secret_key, public_key = P256.generate()
        sign, self._verify = P256.signer(secret_key), P256.verifier(public_key)
        self._ego_at_start = Ego(recording.kit.member.path.at(0), recording.start_ns)
        self._claims = []
        for now_ns, (frame, *_), _ in recording.traffic:
            spdu = read_spdu(data := read_frame(frame)[2])
            assert isinstance(spdu, Signed)
            evidence = spdu.to_be_signed, sign(spdu.to_be_signed)
            claim = Claim(None, [Pdu(data, 0, now_ns, None)], spdu.payload, now_ns, evidence)
            claim.bsm = Bsm.from_bytes(spdu.payload)
            self._claims.append(claim)
        self._labels: dict[Bsm | None, Threat] = {}

    def label(self, share: float) -> Self:
        """Make that share of the messages threats, each of a random class."""
        random = Random(share)
        threats = random.sample(self._claims, round(share * len(self._claims)))
        self._labels = {claim.bsm: Threat(*random.choice(_CLASSES), 0.0) for claim in threats}
        return self

    def threat(self, bsm: Bsm, ego: Ego) -> Threat | None:
        return self._labels.get(bsm)

    def time(self, name: str) -> Count:
        policy = registry.policy(name)(Terms(random=Random(1), detector=lambda _: self))
        queue = policy.queue(lambda *_: None, Counter())
        ego, work, verified, valid = self._ego_at_start, (_VERIFY,), 0, 0
        started_ns = time.process_time_ns()
        for claim in self._claims:
            now_ns = claim.pdus[0].heard_ns
            assert claim.bsm is not None
            decision = policy.triage(claim.bsm, ego, now_ns)
            if decision.verify:
                claim.threat = decision.threat
                queue.put(claim, now_ns)
                while (taken := queue.take(now_ns)) is not None:
                    good = self._verify(*taken.evidence)
                    verdict = Verdict(taken, Outcome.VALID if good else Outcome.BAD_SIGNATURE)
                    queue.settle(Step((), (verdict,), work), now_ns)
                    verified, valid = verified + 1, valid + good
        return Count(verified, valid, time.process_time_ns() - started_ns)
