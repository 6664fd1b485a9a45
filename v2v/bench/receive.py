"""The receive path, from a frame's bytes to its row in received.csv."""

import gc
import pickle
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from v2v import registry, scenario
from v2v.drivers.vehicle_process import RUN_NS
from v2v.events import Sent
from v2v.fleet.plan import Plan
from v2v.fleet.resolve import load
from v2v.log.folder import HEADERS
from v2v.log.ledger import Ledger
from v2v.model import NEVER, SECOND, Outcome
from v2v.station import Station

_ROUNDS = 5
_BURST = 32  # About what a vehicle at its limit receives during one run of verifying.
_LOG_BATCH = 8 * _BURST
_IDLE_NS = SECOND
_ECDSA = "ecdsa-p256"
_EAST = {"speed_mps": 25, "heading_deg": 90}
_SENDERS = {
    # Three lanes of traffic, none of it a threat but what is in the blind spot.
    "honest": [{"count": 30, "start_m": [440, lane], **_EAST} for lane in (0, 3.6, -3.6)],
    # The AVoD paper's attack: 5,500 validly signed threats a second, here in the blind spots.
    "flood": [
        {"count": 275, "spacing_m": 0.03, "start_m": [-1, lane], **_EAST} for lane in (3.6, -3.6)
    ],
}

Traffic = list[tuple[int, Sequence[bytes], Sent]]


def measure(schemes: Sequence[str], messages: int) -> Iterator[dict[str, Any]]:
    for scheme in schemes:
        yield _measure(scheme, "verify-all", "honest", messages)
    for policy in registry.policy_names() if _ECDSA in schemes else ():
        yield _measure(_ECDSA, policy, "flood", messages)


def _measure(scheme: str, policy: str, workload: str, messages: int) -> dict[str, Any]:
    """Rounds of the path alternate with rounds of its baselines, and medians are reported."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        plan = _plan(Path(scratch), scheme, policy, workload, messages)
        start_ns = time.time_ns()
        authorities = {scheme: registry.scheme(scheme).found(start_ns)}
        kits = [scenario.equip(plan, member, authorities, start_ns) for member in plan.members]
        local, *remotes = (scenario.build_station(k, start_ns, time.perf_counter_ns) for k in kits)
        traffic = sorted((one for r in remotes for one in _transmit(r)), key=lambda one: one[0])
        writers = dict.fromkeys(HEADERS, log.write)
        ledger = Ledger(writers, {local.name: plan.members[0].path}, start_ns, 6)

        gc.freeze()  # As a live vehicle does. The prepared traffic is not the receiver's garbage.
        bare = _bare_verifier(scheme)
        with_openssl = (scheme, workload) == (_ECDSA, "honest") and shutil.which("openssl")
        outcomes: Counter[str] = Counter()
        ours, bares, openssls = [], [], []
        for part in range(_ROUNDS):
            share = traffic[part * len(traffic) // _ROUNDS : (part + 1) * len(traffic) // _ROUNDS]
            ours.append(len(share) / _receive(local, ledger, share, outcomes))
            bares += [bare(len(share))] if bare else []
            openssls += [_openssl_per_cpu_s()] if with_openssl else []
        gc.unfreeze()

    row = {"scheme": scheme, "policy": policy, "workload": workload, "messages": len(traffic)}
    row |= {"valid": outcomes[Outcome.VALID], "outcomes": dict(outcomes)}
    row |= {"per_cpu_s": round(median(ours))}
    for name, rates in (("primitive", bares), ("openssl", openssls)):
        ratios = [our / rate for our, rate in zip(ours, rates, strict=False)]
        row[f"{name}_per_cpu_s"] = round(median(rates)) if rates else None
        row[f"of_{name}"] = round(median(ratios), 3) if rates else None
    return row


def _plan(scratch: Path, scheme: str, policy: str, workload: str, messages: int) -> Plan:
    per_interval = sum(group["count"] for group in _SENDERS[workload])  # type: ignore[misc]
    fleet = {
        "duration_s": -(-messages // per_interval) / 10,
        "link": {"kind": "sim"},
        "security": {"scheme": scheme, "policy": policy},
        "vehicles": [{"role": "local", **_EAST}, *_SENDERS[workload]],
    }
    (scratch / "fleet.yaml").write_text(yaml.safe_dump(fleet))
    return load(str(scratch / "fleet.yaml"))


def _transmit(remote: Station) -> Traffic:
    traffic: Traffic = []
    wake_ns, sent = 0, None
    while wake_ns != NEVER:
        frames, events, next_ns = remote.advance(wake_ns)
        sent = next((event for event in events if isinstance(event, Sent)), sent)
        if frames and sent:
            traffic.append((wake_ns, frames, sent))
        wake_ns = next_ns
    return traffic


def _receive(local: Station, ledger: Ledger, traffic: Traffic, outcomes: Counter[str]) -> float:
    """The CPU seconds that it takes, in the order of work of a live vehicle that is kept busy."""
    spent_ns = 0
    for stored in _in_runs(traffic, _LOG_BATCH):
        # A fresh copy, because what has just come from a socket is in the processor's cache.
        batch: Traffic = pickle.loads(pickle.dumps(stored))
        for _, _, sent in batch:
            ledger.sent(sent)
        started_ns = time.process_time_ns()
        events: list[Any] = []
        for burst in _in_runs(batch, _BURST):
            for now_ns, frames, _ in burst:
                for frame in frames:
                    local.receive(frame, now_ns, 25.0)
            idle_ns = now_ns + _IDLE_NS
            while now_ns < idle_ns:
                _, more, now_ns = local.advance(now_ns, RUN_NS)
                events += more
        for event in events:
            ledger.received(local.name, event)
        ledger.settle()
        spent_ns += time.process_time_ns() - started_ns
        outcomes.update(event.outcome for event in events)
    return spent_ns / SECOND


def _in_runs(traffic: Traffic, size: int) -> Iterator[Traffic]:
    return (traffic[start : start + size] for start in range(0, len(traffic), size))


def _bare_verifier(scheme: str) -> Callable[[int], float] | None:
    """Times the scheme's signature algorithm alone, as the scheme calls it."""
    algorithm = getattr(registry.scheme(scheme), "algorithm", None)
    if algorithm is None:
        return None
    secret_key, public_key = algorithm.generate()
    sign, verify = algorithm.signer(secret_key), algorithm.verifier(public_key)
    signed = [(message, sign(message)) for message in (bytes([n]) * 64 for n in range(64))]

    def per_cpu_s(count: int) -> float:
        started_ns = time.process_time_ns()
        valid: int = sum(verify(*signed[n % len(signed)]) for n in range(count))
        return valid * SECOND / (time.process_time_ns() - started_ns)

    return per_cpu_s


def _openssl_per_cpu_s() -> float:
    command = ["openssl", "speed", "-mr", "-seconds", "1", "ecdsap256"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return float(next(line for line in lines if line.startswith("+F4")).rpartition(":")[2])
