"""A sweep's figures: a row for each run, each point's means, and where a threshold is crossed."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from v2v.analysis.intervals import mean_interval
from v2v.analysis.origin import host
from v2v.fleet.variants import own_choices
from v2v.sweep.crossing import Crossing, Sample, find_crossing
from v2v.sweep.figures import LEADER, METRICS
from v2v.sweep.file import Sweep, Terms, Threshold
from v2v.sweep.grid import number
from v2v.sweep.jobs import Job
from v2v.sweep.store import Detail, Record, Store

COMPLETE, FAILED, NOT_RUN = "complete", "failed", "not-run"
_MAX_NOTES = 30

Row = dict[str, Any]


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # Half the width of its 95% interval. One run gives none.
    runs: int

    def figures(self) -> Row:
        mean, margin = self.mean, self.margin
        low, high = (None, None) if margin is None else (mean - margin, mean + margin)
        return {"n": self.runs, "mean": mean, "low": low, "high": high}


@dataclass(frozen=True)
class Means:
    values: dict[str, str]
    runs: int  # That are complete.
    estimates: dict[str, Estimate]
    details: Sequence[Detail] = ()

    def by_distance(self) -> list[Row]:
        """Of the beacons of all its runs together."""
        sums: dict[tuple[float, float], list[int]] = {}
        for from_m, to_m, *counts in (row for one in self.details for row in one.by_distance):
            before = sums.get((from_m, to_m), [0, 0, 0])
            sums[from_m, to_m] = [a + b for a, b in zip(before, counts, strict=True)]
        return [
            {"from_m": from_m, "to_m": to_m, "sent": sent}
            | {"heard_ratio": heard / sent, "delivery_ratio": accepted / sent}
            for (from_m, to_m), (sent, heard, accepted) in sorted(sums.items())
            if sent
        ]


@dataclass(frozen=True)
class Outline:
    """What a sweep's folder keeps of its file."""

    name: str
    keys: list[str]
    terms: Terms
    fleet_name: str = ""
    fleet: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)


class Slot(NamedTuple):
    """A run that the grid asks for. A point's runs follow each other."""

    values: dict[str, str]
    repetition: int
    seed: int
    record: Record | None
    folder: str | None


@dataclass(frozen=True)
class Results:
    sweep: Outline
    home: Path
    rows: list[Row]
    means: list[Means]
    crossings: list[tuple[dict[str, str], Crossing]]  # By the values of the other keys.
    notes: list[str]
    hosts: list[str]
    versions: dict[str, str]

    def having(self, status: str) -> list[Row]:
        return [row for row in self.rows if row["status"] == status]

    @functools.cached_property
    def known(self) -> list[str]:
        return [name for name in METRICS if any(name in one.estimates for one in self.means)]

    @functools.cached_property
    def metrics(self) -> list[str]:
        """Those that are wanted and known, with the threshold's first."""
        terms = self.sweep.terms
        wanted = [terms.threshold.metric] if terms.threshold else []
        usual = [name for name in METRICS if not METRICS[name].quiet]
        if "delivery_ratio" not in self.known:  # Without beacons, the protocol is the subject.
            usual.sort(key=lambda name: METRICS[name].section != LEADER)
        wanted += terms.plots or usual
        return [name for name in dict.fromkeys(wanted) if name in self.known]

    @functools.cached_property
    def along(self) -> str:
        """The threshold's key, or else the key of numbers that has the most."""
        if threshold := self.sweep.terms.threshold:
            return threshold.along

        def merit(key: str) -> tuple[bool, int]:
            labels = {one.values[key] for one in self.means}
            return len(labels) > 1 and None not in map(number, labels), len(labels)

        return max(reversed(self.sweep.keys), key=merit)


def by_point(jobs: Iterable[Job]) -> list[Job]:
    found: dict[int, list[Job]] = {}
    for job in jobs:
        found.setdefault(id(job.point), []).append(job)
    return [job for own in found.values() for job in own]


def tabulate(
    sweep: Sweep, jobs: Sequence[Job], records: Mapping[str, Record], store: Store
) -> Results:
    slots = [
        Slot(job.point.values, job.repetition, job.seed, records.get(job.key), store.kept(job))
        for job in by_point(jobs)
    ]
    notes = [*own_choices(sweep.fleet, sweep.keys), *(n for job in jobs for n in job.point.notes)]
    notes = list(dict.fromkeys(notes))
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"There are {len(notes) - _MAX_NOTES:,} more notes like these."]
    settings = {one.key: one.label for one in sweep.fixed}
    fleet = sweep.fleet.path.name, sweep.fleet.data
    outline = Outline(sweep.name, sweep.keys, sweep.terms, *fleet, settings)
    return gather(outline, store.home, slots, notes, {})


def gather(
    sweep: Outline, home: Path, slots: Sequence[Slot], notes: list[str], index: Mapping[str, Any]
) -> Results:
    """`index` has the hosts and versions, for records that lack them."""
    records = [slot.record for slot in slots if slot.record]
    extra = {name for one in records for name, value in one.metrics.items() if value is not None}
    names = [name for name, metric in METRICS.items() if metric.usual or name in extra]
    points: list[list[Slot]] = []
    for slot in slots:
        if slot.repetition == 1:
            points.append([])
        points[-1].append(slot)
    means = [_means(own) for own in points]
    hosts = sorted({host(one.host) for one in records if one.host})
    versions = {name: one for record in records for name, one in record.versions.items()}
    threshold = sweep.terms.threshold
    return Results(
        sweep,
        home,
        [_row(slot, names) for slot in slots],
        means,
        _crossings(means, threshold) if threshold else [],
        notes,
        hosts or index.get("hosts", []),
        versions or index.get("versions", {}),
    )


def curves(means: Iterable[Means], along: str) -> dict[tuple[tuple[str, str], ...], list[Means]]:
    """The points, grouped by their values of every other key."""
    groups: dict[tuple[tuple[str, str], ...], list[Means]] = {}
    for one in means:
        others = tuple(pair for pair in one.values.items() if pair[0] != along)
        groups.setdefault(others, []).append(one)
    return groups


def _row(slot: Slot, names: Sequence[str]) -> Row:
    status = NOT_RUN if slot.record is None else FAILED if slot.record.error else COMPLETE
    record = slot.record or Record(values={}, seed=slot.seed)
    return {
        **slot.values,
        "repetition": slot.repetition,
        "seed": slot.seed,
        "status": status,
        **{name: record.metrics.get(name) for name in names if METRICS[name].usual},
        **record.model_dump(include={"processor_times", "air_times", "wall_s"}),
        "folder": slot.folder,
        "warnings": " ".join(record.warnings) or None,
        "error": record.error,
        **{name: record.metrics.get(name) for name in names if not METRICS[name].usual},
    }


def _means(slots: Sequence[Slot]) -> Means:
    records = [slot.record for slot in slots if slot.record and not slot.record.error]
    estimates = {}
    for name in METRICS:
        known = [value for one in records if (value := one.metrics.get(name)) is not None]
        if len(set(known)) > 1:
            estimates[name] = Estimate(*mean_interval(known), len(known))
        elif known:
            estimates[name] = Estimate(known[0], 0.0 if len(known) > 1 else None, len(known))
    details = [one.detail for one in records if one.detail]
    return Means(slots[0].values, len(records), estimates, details)


def _crossings(
    means: Sequence[Means], threshold: Threshold
) -> list[tuple[dict[str, str], Crossing]]:
    found = []
    for others, points in curves(means, threshold.along).items():
        samples = [
            Sample(float(one.values[threshold.along]), estimate.mean, estimate.margin)
            for one in points
            if (estimate := one.estimates.get(threshold.metric))
        ]
        found.append((dict(others), find_crossing(samples, threshold.level)))
    return found
