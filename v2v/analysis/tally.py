"""One pass over a run folder's CSV files."""

import functools
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np

from v2v.analysis import settings
from v2v.analysis.alerting import Alerting
from v2v.analysis.grouping import find, groups
from v2v.analysis.judging import Judging
from v2v.analysis.metrics import beacons
from v2v.analysis.metrics.measure import RANGE_M, Metrics
from v2v.analysis.totals import Alerts, Reception, Traffic, Work, together
from v2v.log import folder
from v2v.log.columns import (
    EMPTY,
    INTEGER,
    LATER_WORD,
    NAME,
    SOME_INTEGER,
    WORD,
    Array,
    Batch,
    Field,
    read_columns,
)
from v2v.log.reader import gaps
from v2v.model import MS, SECOND, Outcome

STAGES = ("sign", "air", "queue", "verify")
DEADLINE_NS = 100 * MS  # By then, the next beacon has replaced a message.
_TOTALS = ("frames", "bytes", "overhead_bytes", "airtime_ns", "sign_ns")
_SENT_FIELDS = {
    **beacons.SENT_FIELDS,
    **dict.fromkeys([*_TOTALS, "certificate_frames"], INTEGER),
    "sign_basis": WORD,
}
_RECEIVED_FIELDS = {
    **beacons.RECEIVED_FIELDS,
    **dict.fromkeys([f"{name}_ns" for name in (*STAGES, "last_frame", "decided")], SOME_INTEGER),
    **dict.fromkeys(["scheme", "attack", "verify_basis"], WORD),
    "sender": NAME,
    **dict.fromkeys(["surplus", "kind", "threat"], LATER_WORD),
}
_ALERT_FIELDS = {
    **dict.fromkeys(["receiver", "sender"], NAME),
    **dict.fromkeys(["application", "attack"], WORD),
    "time_ns": INTEGER,
    "message": SOME_INTEGER,
}


def _label(scheme: str, kind: str) -> str:
    """The scheme and, for anything but a vehicle's beacon, the kind of message after a space."""
    return scheme if kind in ("", "bsm", "cam") else f"{scheme} {kind}"


def _extend(times_ms: "array[float]", times_ns: Array) -> None:
    times_ms.frombytes((times_ns / MS).astype(np.float32).tobytes())


class Tally:
    def __init__(self, run: Path, range_m: float = RANGE_M) -> None:
        self.run, self.manifest, self._range_m = run, folder.read_manifest(run), range_m
        self.missing, self.torn = gaps(run, self.manifest)
        self.traffic: dict[str, Traffic] = defaultdict(Traffic)
        # By receiver, scheme, and whether the rows are of messages in sent.csv.
        self.receptions: dict[tuple[str, str, bool], Reception] = defaultdict(Reception)
        self.latest_s = 0.0
        self.impossible_ns = 0  # The most by which a frame seems to have come before it was sent.
        self.warmup_s = settings.warmup_s(self.manifest)
        self._warmup_ns = self.warmup_s * SECOND or -math.inf
        self.attacks: dict[str, Counter[str]] = defaultdict(Counter)  # What each kind sent.
        self.work: dict[str, Work] = defaultdict(Work)
        self._beacons = beacons.Beacons(self.manifest)
        try:
            self._end_ns = float(self.manifest.get("elapsed_s", math.inf)) * SECOND
            self._locals = set(self.manifest["locals"])
        except (KeyError, TypeError, ValueError):
            self._end_ns, self._locals = math.inf, set()  # The summary reports the damage.
        self._judging = None
        if (run / folder.THREATS).exists():
            self._judging = Judging(run, self._locals, self._warmup_ns, self._end_ns)
        early = [self._sent(batch) for batch in self._read(folder.SENT, _SENT_FIELDS)]
        self._warming = np.sort(np.concatenate([np.zeros(0, int), *early]))
        for batch in self._read(folder.RECEIVED, _RECEIVED_FIELDS):
            self._received(batch)
        for batch in self._read(folder.ALERTS, _ALERT_FIELDS):
            self._alerts(batch)

    def _read(self, name: str, fields: Mapping[str, Field]) -> Iterable[Batch]:
        return () if name in self.missing else read_columns(self.run / name, fields)

    @property
    def alerting(self) -> dict[str, Alerting] | None:
        """None without ground truth."""
        return self._judging.alerting if self._judging else None

    @functools.cached_property
    def metrics(self) -> Metrics:
        return Metrics(
            self.run, self._beacons, min(self._range_m, settings.log_range_m(self.manifest))
        )

    @property
    def elapsed_s(self) -> float:
        elapsed_s: float = self.manifest.get("elapsed_s", round(self.latest_s, 1))
        return elapsed_s

    @property
    def counted_s(self) -> float:
        return max(0, self.elapsed_s - self.warmup_s)

    def on_road_s(self, name: str) -> float:
        """The part of the counted time for which a local vehicle was there."""
        enters_s, leaves_s = settings.presence_s(self.manifest, name)
        return max(0, min(leaves_s, self.elapsed_s) - max(enters_s, self.warmup_s))

    def unheard_beyond_range(self, name: str) -> int | None:
        """The honest messages after the warm-up that have no row. None if others have none too."""
        manifest, work = self.manifest, self.work[name]
        if not settings.was_closed(manifest) or manifest.get("unjudged"):
            return None
        if settings.log_range_m(manifest) == math.inf:
            return 0
        within = sum(one.outcomes.total() for one in self.heard_by(name, matched=True))
        return work.owed - within - work.beyond.total()

    def merged(self, names: Collection[str]) -> dict[tuple[str, bool], Reception]:
        """The receptions of these vehicles together, by scheme and whether they are matched."""
        found: dict[tuple[str, bool], list[Reception]] = defaultdict(list)
        for name in sorted(names):
            for scheme, matched, one in self._by_receiver.get(name, ()):
                found[scheme, matched].append(one)
        return {key: some[0] if len(some) == 1 else together(some) for key, some in found.items()}

    def heard_by(self, name: str, matched: bool) -> list[Reception]:
        return [one for _, known, one in self._by_receiver.get(name, ()) if known == matched]

    @functools.cached_property
    def _by_receiver(self) -> dict[str, list[tuple[str, bool, Reception]]]:
        found = defaultdict(list)
        for (name, scheme, matched), one in self.receptions.items():
            found[name].append((scheme, matched, one))
        return found

    def _counts(self, batch: Batch, time: str) -> Array:
        """The rows that are not the warm-up's. One with no message goes by its own time."""
        matched = batch.has("message")
        if not self.warmup_s:
            return np.ones(len(matched), bool)
        batch.refuse(~matched & ~batch.has(time))
        _, warming = find(self._warming, batch["message"])
        return np.where(matched, ~warming, batch[time] >= self._warmup_ns)

    def _sent(self, batch: Batch) -> Array:
        """Returns the messages that were made during the warm-up."""
        self._beacons.take_sent(batch)
        if self._judging:
            self._judging.take_sent(batch)
        words, counts = batch.words, batch["generated_ns"] >= self._warmup_ns
        latest_ns = int(batch["generated_ns"][counts].max(initial=0))
        self.latest_s = max(self.latest_s, latest_ns / SECOND)
        hostile = words["attack"].map(bool)
        for (attack,), rows in groups(counts & hostile, words["attack"]):
            self.attacks[attack].update(_totals(batch, rows))
        honest = counts & ~hostile
        local = words["sender"].map(self._locals.__contains__)
        for (sender,), rows in groups(honest & local, words["sender"]):
            self.work[sender].busy_ns += int(batch["sign_ns"][rows].sum())
            self.work[sender].owed -= len(rows)
        times_ns = np.sort(batch["generated_ns"][honest])
        for name in self._locals:
            stay_ns = np.rint(np.array(settings.presence_s(self.manifest, name)) * SECOND)
            self.work[name].owed += int(np.diff(np.searchsorted(times_ns, stay_ns))[0])
        for (scheme, kind), rows in groups(honest, words["scheme"], words["kind"]):
            traffic = self.traffic[_label(scheme, kind)]
            traffic.senders |= words["sender"][rows].distinct()
            traffic.totals.update(_totals(batch, rows))
            if kind != "crl":  # Its CA signed it before the run.
                traffic.bases |= words["sign_basis"][rows].distinct()
                own = batch["overhead_bytes"][rows][batch["certificate_frames"][rows] == 0]
                if len(own):
                    least = traffic.own_overhead_bytes
                    traffic.own_overhead_bytes = int(
                        own.min(initial=own[0] if least is None else least)
                    )
            _extend(traffic.sign_ms, batch["sign_ns"][rows])
        early: Array = batch["message"][~counts]
        return early

    def _defend(self, batch: Batch, counts: Array, hostile: Array) -> None:
        words, decided_ns, checked = batch.words, batch["decided_ns"], batch.has("verify_ns")
        receiver, valid = words["receiver"], words["outcome"].among(Outcome.VALID)
        batch.refuse(checked & ~batch.has("decided_ns"))
        # The processor's time goes by the clock, whenever the message was made.
        busy = checked & (self._warmup_ns <= decided_ns) & (decided_ns < self._end_ns)
        seconds = (decided_ns / SECOND - self.warmup_s).astype(int)
        for (name, second, basis), rows in groups(busy, receiver, seconds, words["verify_basis"]):
            work = self.work[name]
            work.checks[second] += len(rows)
            work.busy_ns += int(batch["verify_ns"][rows].sum())
            work.bases.add(basis)
        # Each further fragment of a split message may be refused by itself, but it is one message.
        once = counts & hostile & (valid | ~words["surplus"].map(bool))
        for (name, attack, outcome), rows in groups(
            once, receiver, words["attack"], words["outcome"]
        ):
            self.work[name].attack_outcomes[attack][outcome] += len(rows)
        claiming, by = counts & words["threat"].map(bool), (receiver, words["threat"], hostile)
        for (name, claimed, attack, verified, good), rows in groups(claiming, *by, checked, valid):
            # Every valid threat raises an alert.
            for step in ["claimed", *["verified"] * verified, *["valid", "alerts"] * good]:
                self.work[name].classes[claimed][attack, step] += len(rows)

    def _received(self, batch: Batch) -> None:
        words, counts = batch.words, self._counts(batch, "last_frame_ns")
        hostile, receiver = words["attack"].map(bool), words["receiver"]
        self._beacons.take_received(batch)
        self._defend(batch, counts, hostile)
        if self._judging:
            self._judging.take_received(batch, counts)
        latest_ns = int(batch["last_frame_ns"][counts].max(initial=0))
        self.latest_s = max(self.latest_s, latest_ns / SECOND)
        honest, far = counts & ~hostile, batch["distance_m"] >= settings.log_range_m(self.manifest)
        for (name, outcome), rows in groups(honest & far, receiver, words["outcome"]):
            self.work[name].beyond[outcome] += len(rows)
        by = receiver, words["scheme"], words["kind"], batch.has("message")
        for (name, scheme, kind, matched, outcome), rows in groups(
            honest & ~far, *by, words["outcome"]
        ):
            reception = self.receptions[name, _label(scheme, kind), matched]
            reception.outcomes[outcome] += len(rows)
            if len(checked := batch.filled("verify_ns", rows)):
                reception.verifications += len(checked)
                reception.verify_ns += int(batch["verify_ns"][checked].sum())
                reception.bases |= words["verify_basis"][checked].distinct()
            if len(timed := batch.filled("latency_ns", rows)):
                self._time(reception, batch, timed, kind, matched)

    def _time(
        self, reception: Reception, batch: Batch, rows: Array, kind: str, matched: bool
    ) -> None:
        _extend(reception.latency_ms["total"], batch["latency_ns"][rows])
        reception.late += int(np.count_nonzero(batch["latency_ns"][rows] > DEADLINE_NS))
        doubts_ns = batch["clock_uncertainty_ns"][rows]
        # Without the column, only this host's own messages share its clock.
        if doubts_ns.min() == EMPTY or not (matched or "clock_uncertainty_ns" in batch.header):
            reception.uncertainty_ns = None
        elif reception.uncertainty_ns is not None:
            reception.uncertainty_ns = max(reception.uncertainty_ns, int(doubts_ns.max()))
        for stage in STAGES:
            stage_ns = batch[f"{stage}_ns"][rows]
            filled = stage_ns != EMPTY
            if filled.any() and (stage, kind) != ("sign", "crl"):
                _extend(reception.latency_ms[stage], stage_ns[filled])
                if stage == "air":
                    early_ns = -int((stage_ns + doubts_ns.clip(0))[filled].min())
                    self.impossible_ns = max(self.impossible_ns, early_ns)

    def _alerts(self, batch: Batch) -> None:
        words, counts = batch.words, self._counts(batch, "time_ns")
        hostile, receiver, times_ns = words["attack"].map(bool), words["receiver"], batch["time_ns"]
        for (name, attack), rows in groups(counts & hostile, receiver, words["attack"]):
            self.work[name].attack_alerts[attack] += len(rows)
        by = receiver, words["application"], words["sender"]
        for (name, application, sender), rows in groups(counts & ~hostile, *by):
            first_s, last_s = (int(times_ns[rows[end]]) / SECOND for end in (0, -1))
            alerts = self.work[name].alerts.setdefault((application, sender), Alerts(first_s, 0))
            alerts.last_s = last_s
            alerts.count += len(rows)


def _totals(batch: Batch, rows: Array) -> dict[str, int]:
    return {"messages": len(rows), **{name: int(batch[name][rows].sum()) for name in _TOTALS}}
