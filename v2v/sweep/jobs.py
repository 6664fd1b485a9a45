"""A sweep's runs: each point of the grid, checked, under each seed."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from v2v.drivers import repeatable
from v2v.drivers.request import Request
from v2v.drivers.watch import Watch
from v2v.errors import InputError
from v2v.fleet import variants
from v2v.fleet.document import Document
from v2v.fleet.plan import Plan
from v2v.fleet.resolve import resolve
from v2v.sweep import version
from v2v.sweep.file import Sweep
from v2v.sweep.grid import Setting, combinations
from v2v.sweep.inputs import Inputs, Parcel

_SEEDS = 2**63
_MAX_LABEL = 200


@dataclass(frozen=True)
class Point:
    values: dict[str, str]  # By key, as typed.
    fleet: dict[str, Any]
    parcels: Sequence[Parcel]
    first_seed: int
    timed: bool  # Whether its results depend on what else the host is doing.
    notes: Sequence[str]
    digest: str  # Of all that decides its results but the seed.


@dataclass(frozen=True)
class Job:
    point: Point
    repetition: int  # From 1.

    @property
    def seed(self) -> int:
        return (self.point.first_seed + self.repetition - 1) % _SEEDS

    @property
    def key(self) -> str:
        return f"{self.point.digest}-{self.seed}"

    def __str__(self) -> str:
        return f"{', '.join(self.point.values.values())[:_MAX_LABEL]}, seed {self.seed}"


def make_points(sweep: Sweep, transmit: bool, watch: Watch) -> list[Point]:
    """Every refusal is reported, before anything runs."""
    inputs, points = Inputs(), []
    shared = [version.release(), version.native(), sweep.terms.range_m]
    plugins = version.plugins()
    refusals: dict[str, list[str]] = {}
    grid = list(combinations(sweep.grids))
    watch.status(f"Checking {len(grid):,} point{'s' * (len(grid) > 1)}")
    for settings in grid:
        if watch.interrupted:
            raise KeyboardInterrupt
        try:
            document = _fleet(sweep, settings)
            plan = resolve(document)
            Request(transmit=transmit).check(plan)
            _check_range(plan, document, sweep.terms.range_m)
            fleet, parcels = inputs.pack(document)
        except InputError as error:
            refusals.setdefault(str(error), []).append(_blame(settings, str(error)))
            continue
        fleet.pop("seed", None)
        used = {*plan.schemes, *(member.policy for member in plan.listeners)}
        own = {name: plugins[name] for name in used & plugins.keys()}
        text = json.dumps([shared, own, fleet], sort_keys=True)
        digest = hashlib.sha256(text.encode()).hexdigest()[:20]
        values = {one.key: one.label for one in settings}
        values = {key: values[key] for key in sweep.keys}
        seed = plan.fleet.seed
        points.append(Point(values, fleet, parcels, seed, _is_timed(plan), plan.notes, digest))
    if refusals:
        raise InputError("\n".join(variants.refused(refusals, len(grid), "points")))
    return points


def _is_timed(plan: Plan) -> bool:
    """A replay counts, since only its recording says which schemes need a price."""
    return plan.fleet.link.kind != "sim" or bool(repeatable.measured(plan))


def _fleet(sweep: Sweep, varied: Sequence[Setting]) -> Document:
    document = sweep.fleet.part()
    # A whole group goes in before any key within it.
    for setting in sorted([*sweep.fixed, *varied], key=lambda one: one.key.count(".")):
        if setting.key in sweep.keys:
            variants.drop_own_choices(document, setting.key)
        document.put(setting.path, setting.value)
    return document


def _check_range(plan: Plan, document: Document, range_m: float) -> None:
    if (plan.fleet.log_range_m or range_m) < range_m:
        problem = f"the sweep counts beacons from up to {range_m:g} m away"
        raise document.error(("log_range_m",), f"{problem}. Raise this, or lower `range_m`.")


def _blame(settings: Sequence[Setting], error: str) -> str:
    """The values, and their places unless the error already names one."""
    label = ", ".join(one.label for one in settings)[:_MAX_LABEL]
    places = list(dict.fromkeys(one.value.place(()) for one in settings))
    if any(f"{place}:" in error for place in places):
        return label
    file = places[0].rpartition(", ")[0]
    later = (place.removeprefix(f"{file}, ") for place in places[1:])
    return f"{label} ({', '.join([places[0], *later])})"
