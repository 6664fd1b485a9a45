"""Whether honest messages get through at the end of a run as they did at its start."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from v2v.log import folder
from v2v.model import SECOND
from v2v.soak.logs import columns
from v2v.soak.terms import Check

FLOOR = 0.9
FALL = 0.05
RANGE_M = 300

Seconds = Mapping[int, Counter[str]]
"""The outcomes of one sender's messages at one receiver, by the second in which they were made."""


def _delivered(outcomes: Counter[str]) -> int:
    return outcomes["valid"] + outcomes["skipped"]


def _share(outcomes: Counter[str]) -> float:
    return _delivered(outcomes) / (outcomes.total() or 1)


def _pool(seconds: Seconds, window: range, better_half: bool = False) -> Counter[str]:
    """A busy host spoils some seconds. A key that has run out spoils them all."""
    ranked = sorted((seconds.get(second, Counter()) for second in window), key=_share)
    return sum(ranked[len(ranked) // 2 * better_half :], Counter())


def _fault(seconds: Seconds, first: range, last: range) -> str | None:
    early, late = _pool(seconds, first, True), _pool(seconds, last, True)
    if _share(late) < max(FLOOR, _share(early) - FALL):
        return f"{_share(early):.0%} then {_share(late):.0%}"
    early, late = _pool(seconds, first), _pool(seconds, last)
    if late.total() < FLOOR * early.total() - 1:
        return f"{early.total():,} sent, then {late.total():,}"
    if early["valid"] >= len(first) and not late["valid"]:
        return f"{early['valid']:,} valid, then none"
    return None


def steady(receiver: str, senders: Mapping[str, Seconds], first: range, last: range) -> Check:
    faults = [f"{name}: {f}" for name, one in senders.items() if (f := _fault(one, first, last))]
    early, late = (
        sum((_pool(one, window) for one in senders.values()), Counter[str]())
        for window in (first, last)
    )
    figures = (
        f"{_share(early):.1%} of {early.total():,} in the first {len(first)} s, "
        f"{_share(late):.1%} of {late.total():,} in the last, of which {late['valid']:,} valid"
    )
    passed = bool(late.total()) and not faults
    return Check(f"delivery to {receiver}", passed, "; ".join([figures, *faults]))


def compare_ends(run: Path, first: range, last: range) -> Iterator[Check]:
    """For each honest sender at each local vehicle. Then whether they kept together."""
    made = columns(run / folder.SENT, "message", "generated_ns")
    made_s = array("i", (int(generated_ns) // SECOND for _, generated_ns in made))
    links: dict[str, dict[str, dict[int, Counter[str]]]] = {
        name: defaultdict(lambda: defaultdict(Counter))
        for name in folder.read_manifest(run)["locals"]
    }
    furthest_m = 0.0
    wanted = "message", "attack", "receiver", "sender", "outcome", "distance_m"
    for number, attack, receiver, sender, outcome, far in columns(run / folder.RECEIVED, *wanted):
        if number and not attack:
            furthest_m = max(furthest_m, float(far or 0))
            if (second := made_s[int(number) - 1]) in first or second in last:
                links[receiver][sender][second][outcome] += 1
    for receiver, senders in links.items():
        yield steady(receiver, senders, first, last)
    yield Check("in range", furthest_m <= RANGE_M, f"at most {furthest_m:,.0f} m apart")
