"""One local vehicle's alerts, judged against the true threats. docs/results.md defines each."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from v2v.log.reader import Span
from v2v.model import MS, SECOND

ALERT_NS = SECOND  # How long an alert stays on.
# A beacon is judged when it is heard, from a position that is extrapolated and rounded.
GRACE_NS = 250 * MS
# A receiver's fix on itself may be this old, so a beacon this near a threat's end may not show it.
_EDGE_NS = 20 * MS
# Ground truth holds only the first application that applies. A DENM has no acceleration, so it
# rightly raises one of these about a car whose braking makes it a forward collision.
_BEHIND_FCW = "EEBL", "CLW"


@dataclass
class Danger:
    """One vehicle as one application's threat, without a break."""

    spans: list[Span]
    announced: bool = False  # Whether it sent a beacon meanwhile,
    heard: bool = False  # and whether one arrived.
    alert_ns: int | None = None  # From when a true alert was on.
    masked_ns: int | None = None  # From when an attacker's alert of its class was on.
    start_ns: int = field(init=False)
    end_ns: int = field(init=False)

    def __post_init__(self) -> None:
        self.start_ns, self.end_ns = self.spans[0].start_ns, self.spans[-1].end_ns


class _Index:
    """Dangers by a key and the second, so that a row costs the same in a run of any length."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, int], list[tuple[Danger, int, int]]] = defaultdict(list)

    def add(self, key: str, danger: Danger, start_ns: int, end_ns: int) -> None:
        for second in range((start_ns - ALERT_NS) // SECOND, (end_ns + GRACE_NS) // SECOND + 1):
            self._found[key, second].append((danger, start_ns, end_ns))

    def near(self, key: str, time_ns: int) -> Iterable[tuple[Danger, int, int]]:
        return self._found.get((key, time_ns // SECOND), ())


class _Unlit:
    """The dangers of a class that no alert has reached yet, so that a crowd is not walked again."""

    def __init__(self, index: _Index) -> None:
        self._index = index
        self._left: dict[tuple[str, int], list[tuple[Danger, int, int]]] = {}
        self._latest_ns = -math.inf

    def reached(self, claimed: str, time_ns: int) -> Iterator[tuple[Danger, int]]:
        """Each with the time from which this alert stands for it."""
        if time_ns < self._latest_ns:
            left = sorted(self._index.near(claimed, time_ns), key=itemgetter(1), reverse=True)
        else:
            self._latest_ns, key = time_ns, (claimed, time_ns // SECOND)
            if key not in self._left:
                near = self._index.near(claimed, time_ns)
                self._left[key] = sorted(near, key=itemgetter(1), reverse=True)
            left = self._left[key]
        while left and left[-1][1] - ALERT_NS < time_ns:
            danger, start_ns, end_ns = left.pop()
            if time_ns <= end_ns:
                yield danger, max(time_ns, start_ns)


def _earlier(known_ns: int | None, time_ns: int) -> int:
    return time_ns if known_ns is None else min(known_ns, time_ns)


class Alerting:
    def __init__(self, spans: Iterable[Span], warmup_ns: float) -> None:
        self._warmup_ns = warmup_ns
        self.dangers: list[Danger] = []
        latest: dict[tuple[str, str], Danger] = {}
        for span in sorted(spans, key=attrgetter("start_ns")):
            last = latest.get((span.sender, span.application))
            if last and last.end_ns >= span.start_ns:
                last.spans.append(span)
                last.end_ns = span.end_ns
            else:
                latest[span.sender, span.application] = danger = Danger([span])
                self.dangers.append(danger)
        self._by_sender, self._by_class = _Index(), _Index()
        for danger in self.dangers:
            self._by_sender.add(danger.spans[0].sender, danger, danger.start_ns, danger.end_ns)
            for span in danger.spans:
                self._by_class.add(" ".join(span[2:5]), danger, span.start_ns, span.end_ns)
        self._unalerted, self._unmasked = _Unlit(self._by_class), _Unlit(self._by_class)
        self.alerts: Counter[str] = Counter()
        # When alerts were on, by application and by whether they were true.
        self.lit_ns: dict[tuple[str, bool], list[list[int]]] = defaultdict(list)

    def beacon_sent(self, sender: str, time_ns: int) -> None:
        for danger, start_ns, end_ns in self._by_sender.near(sender, time_ns):
            danger.announced |= start_ns <= time_ns <= end_ns - _EDGE_NS

    def beacon_heard(self, sender: str, time_ns: int) -> None:
        for danger, start_ns, end_ns in self._by_sender.near(sender, time_ns):
            danger.heard |= start_ns <= time_ns <= end_ns

    def alert(
        self, claimed: str, sender: str, attack: bool, heard_ns: int, time_ns: int, counts: bool
    ) -> None:
        """One from the warm-up does not count, but may still be on when a threat begins."""
        application = claimed.partition(" ")[0]
        true = False
        for danger, start_ns, end_ns in () if attack else self._by_sender.near(sender, heard_ns):
            if start_ns - GRACE_NS <= heard_ns <= end_ns + GRACE_NS:
                if (real := danger.spans[0].application) == application:
                    danger.alert_ns = _earlier(danger.alert_ns, max(time_ns, danger.start_ns))
                true = true or real == application or (real == "FCW" and application in _BEHIND_FCW)
        if true:
            for danger, from_ns in self._unalerted.reached(claimed, time_ns):
                danger.alert_ns = _earlier(danger.alert_ns, from_ns)
        elif attack:
            for danger, from_ns in self._unmasked.reached(claimed, time_ns):
                danger.masked_ns = _earlier(danger.masked_ns, from_ns)
        if not counts:
            return
        kind = "attack" if attack else "true" if true else "honest" if sender else "unattributed"
        self.alerts[kind] += 1
        if kind != "unattributed":
            lit = self.lit_ns[application, true]
            if lit and time_ns <= lit[-1][1]:
                lit[-1][1] = max(lit[-1][1], time_ns + ALERT_NS)
            else:
                lit.append([time_ns, time_ns + ALERT_NS])

    def status(self, danger: Danger) -> str:
        if danger.start_ns < self._warmup_ns:
            return "warm-up"
        if not danger.announced:
            return "unannounced"
        if danger.alert_ns is not None:
            return "alerted"
        return "masked" if danger.masked_ns is not None else "missed" if danger.heard else "unheard"

    def records(self) -> list[dict[str, Any]]:
        def after_ms(danger: Danger, time_ns: int | None) -> float | None:
            return None if time_ns is None else round((time_ns - danger.start_ns) / MS, 1)

        return [
            {
                "sender": danger.spans[0].sender,
                "application": danger.spans[0].application,
                "start_s": round(danger.start_ns / SECOND, 3),
                "lasted_ms": after_ms(danger, danger.end_ns),
                "status": self.status(danger),
                "time_to_alert_ms": after_ms(danger, danger.alert_ns),
                "attack_alert_ms": after_ms(danger, danger.masked_ns),
            }
            for danger in self.dangers
        ]


def judge(threats: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The figures of some `records`, which may be of several vehicles or runs."""
    found: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for threat in threats:
        found[threat["status"]].append(threat)
    times_ms = [one["time_to_alert_ms"] for one in found["alerted"]]
    # The driver waited at least as long as a missed threat lasted.
    waits_ms = [one["lasted_ms"] for key in ("missed", "masked", "unheard") for one in found[key]]

    def mean(values: list[float]) -> float | None:
        return round(float(np.mean(values)), 1) if values else None

    return {
        "real_threats": len(times_ms) + len(waits_ms),
        "missed_alerts": len(waits_ms),
        "missed_but_masked": len(found["masked"]),
        "missed_unheard": len(found["unheard"]),
        "unannounced_threats": len(found["unannounced"]),
        "warmup_threats": len(found["warm-up"]),
        "time_to_alert_mean_ms": mean(times_ms + waits_ms),
        "time_to_alert_max_ms": max(times_ms + waits_ms, default=None),
        "time_to_alert_is_lower_bound": bool(waits_ms),
        "time_to_alert_alerted_mean_ms": mean(times_ms),
    }
