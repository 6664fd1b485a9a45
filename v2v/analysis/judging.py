"""Picks from the log the few rows that can change how alerts are judged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from v2v.analysis.alerting import ALERT_NS, Alerting
from v2v.analysis.grouping import groups
from v2v.log.columns import Array, Batch, Words
from v2v.log.reader import Span, read_spans
from v2v.model import Outcome

_BEACONS = ("", "bsm", "cam", "denm")


class _Watch:
    """Finds each danger's first row among those that have its key."""

    def __init__(self, keys: Array, starts_ns: Array, ends_ns: Array) -> None:
        self._keys, self._starts_ns, self._ends_ns = keys, starts_ns, ends_ns

    def firsts(self, keys: Array, times_ns: Array) -> Iterator[tuple[int, int]]:
        """The dangers in which some of these rows fall, each with the earliest time."""
        if not len(keys):
            return
        on = np.flatnonzero((self._starts_ns <= times_ns.max()) & (self._ends_ns >= times_ns.min()))
        near = np.isin(keys, self._keys[on])
        # Complex numbers sort by their real part, and then by the other.
        rows = np.append(np.sort(keys[near] + 1j * times_ns[near]), -1)
        first = rows[np.searchsorted(rows[:-1], self._keys[on] + 1j * self._starts_ns[on])]
        within = (first.real == self._keys[on]) & (first.imag <= self._ends_ns[on])
        yield from zip(on[within].tolist(), first.imag[within].astype(int).tolist(), strict=True)


class Judging:
    def __init__(self, run: Path, locals_: Iterable[str], warmup_ns: float, end_ns: float) -> None:
        spans: dict[str, list[Span]] = defaultdict(list)
        for span in read_spans(run):
            if span.start_ns < end_ns:  # A replay may stop before its original did.
                spans[span.receiver].append(span._replace(end_ns=int(min(span.end_ns, end_ns))))
        self.alerting = {name: Alerting(spans[name], warmup_ns) for name in locals_}
        self._receivers = {name: number for number, name in enumerate(self.alerting)}
        self._senders: dict[str, int] = {}
        self._dangers: list[tuple[Alerting, str]] = []
        table = []
        for name, alerting in self.alerting.items():
            for danger in alerting.dangers:
                sender = danger.spans[0].sender
                number = self._senders.setdefault(sender, len(self._senders))
                self._dangers.append((alerting, sender))
                table.append((number, self._receivers[name], danger.start_ns, danger.end_ns))
        senders, receivers, *times_ns = np.array(table, np.int64).reshape(-1, 4).T
        self._sending = _Watch(senders, *times_ns)
        self._hearing = _Watch(senders * len(self._receivers) + receivers, *times_ns)

    def take_sent(self, batch: Batch) -> None:
        senders = _numbers(batch.words["sender"], self._senders)
        chosen = (senders >= 0) & batch.words["kind"].among(*_BEACONS)
        for danger, time_ns in self._sending.firsts(senders[chosen], batch["generated_ns"][chosen]):
            alerting, sender = self._dangers[danger]
            alerting.beacon_sent(sender, time_ns)

    def take_received(self, batch: Batch, counts: Array) -> None:
        if not self.alerting:
            return
        words, heard = batch.words, batch.has("last_frame_ns")
        senders = _numbers(words["sender"], self._senders)
        receivers = _numbers(words["receiver"], self._receivers)
        batch.refuse(heard & (receivers < 0))
        chosen = heard & (senders >= 0) & ~words["outcome"].among(Outcome.INCOMPLETE)
        keys = (senders * len(self._receivers) + receivers)[chosen]
        for danger, time_ns in self._hearing.firsts(keys, batch["last_frame_ns"][chosen]):
            alerting, sender = self._dangers[danger]
            alerting.beacon_heard(sender, time_ns)

        raised = heard & words["threat"].map(bool) & words["outcome"].among(Outcome.VALID)
        batch.refuse(raised & ~batch.has("decided_ns"))
        hostile = words["attack"].map(bool)
        self._thin(batch, raised, hostile, counts)
        rows = np.flatnonzero(raised)
        rows = rows[np.argsort(batch["decided_ns"][rows], kind="stable")]
        texts = (words[name][rows].map(str, object) for name in ("receiver", "threat", "sender"))
        numbers = hostile, batch["last_frame_ns"], batch["decided_ns"], counts
        for name, *alert in zip(*texts, *(one[rows].tolist() for one in numbers), strict=True):
            self.alerting[name].alert(*alert)

    def _thin(self, batch: Batch, raised: Array, hostile: Array, counts: Array) -> None:
        """An attacker's alert between two of its class that overlap is counted, and no more."""
        decided_ns = batch["decided_ns"]
        by = batch.words["receiver"], counts, batch.words["threat"], decided_ns // ALERT_NS
        for (name, counted, *_), rows in groups(raised & hostile, *by):
            if len(rows) > 2:
                raised[rows[np.argsort(decided_ns[rows])[1:-1]]] = False
                self.alerting[name].alerts["attack"] += (len(rows) - 2) * counted


def _numbers(names: Words, known: Mapping[str, int]) -> Array:
    return names.map(lambda name: known.get(name, -1), int)
