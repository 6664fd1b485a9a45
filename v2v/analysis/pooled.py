"""The figures by which runs are compared: of honest messages, over listeners that are alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from v2v.analysis import words
from v2v.analysis.profile import profile
from v2v.analysis.tally import Tally
from v2v.analysis.totals import Reception
from v2v.model import MS, Outcome


def overhead(tally: Tally) -> dict[str, Any]:
    """`own` is the least on any beacon or, in a fleet that sends none, on any message."""
    totals = sum((traffic.totals for traffic in tally.traffic.values()), Counter[str]())
    least = {label: traffic.own_overhead_bytes for label, traffic in tally.traffic.items()}
    beacons = {label: size for label, size in least.items() if " " not in label}
    sizes = [size for size in (beacons or least).values() if size is not None]
    count = totals["messages"]
    return {
        # Under several schemes, no one figure is a message's own.
        "own": min(sizes, default=None) if len(beacons) <= 1 else None,
        "mean": round(totals["overhead_bytes"] / count, 2) if count else None,
    }


def listeners(tally: Tally) -> Iterator[dict[str, Any]]:
    """A record for each pair of policy and processor. To pool across them would describe nobody."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, setup in tally.manifest["locals"].items():
        groups.setdefault((setup["policy"], setup["cpu"]), []).append(name)
    for (policy, cpu), names in groups.items():
        members = set(names)
        heard = [(key[2], one) for key, one in tally.receptions.items() if key[0] in members]
        matched = [one for is_matched, one in heard if is_matched]
        borrowed = tally.manifest.get("borrowed_prices", {}).get(cpu, [])
        yield {
            "policy": policy,
            "cpu": cpu,
            "names": names,
            "verify_borrowed": any(operation.endswith(" verify") for operation in borrowed),
            **_pool(tally, matched),
        }


def _pool(tally: Tally, receptions: Sequence[Reception]) -> dict[str, Any]:
    outcomes = sum((one.outcomes for one in receptions), Counter[str]())
    count, late = outcomes.total(), sum(one.late for one in receptions)
    accepted = outcomes[Outcome.VALID] + outcomes[Outcome.UNSIGNED]
    lost = outcomes[Outcome.LOST] + outcomes[Outcome.INCOMPLETE]
    skipped = outcomes[Outcome.SKIPPED]
    fates = {"on_time": accepted - late, "skipped": skipped, "late": late}
    fates |= {"dropped": count - accepted - skipped - lost, "lost": lost}
    timed = [one for one in receptions if one.latency_ms]
    spread = profile(timed)
    doubts_ns = [one.uncertainty_ns for one in timed if one.uncertainty_ns is not None]
    bases = words.bases(tally, receptions)

    def share(part: int) -> float | None:
        # Unrounded, so that one message in millions still shows.
        return part / count if count else None

    return {
        "messages": count,
        "outcomes": dict(outcomes.most_common()),
        "delivery": share(count - lost),
        "verification_ratio": share(outcomes[Outcome.VALID]),
        "deadline": fates,
        "deadline_miss_ratio": share(late + fates["dropped"] + lost),
        "latency_ms": spread and spread["percentiles_ms"],
        "latency_profile": spread,
        "clock_uncertainty_ms": (
            round(max(doubts_ns, default=0) / MS, 4) if len(doubts_ns) == len(timed) else None
        ),
        "delivery_basis": words.basis([bases.get("air", set())]),
        "verify_basis": words.basis([bases["verify"]]),
        "latency_basis": words.basis(bases.values()) if timed else None,
    }
