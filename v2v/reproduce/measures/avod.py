"""The AVoD paper's test sets, and how each policy bears a flood."""

import gc
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from v2v import bundled, registry
from v2v._native.geometry import APPLICATIONS, DIRECTIONS, ZONES
from v2v.analysis import defence
from v2v.bench.avod import Count, Labelled, from_frames, record
from v2v.crypto.ecdsa import P256
from v2v.fleet import costs
from v2v.fleet.section import Section, one_of
from v2v.log.ledger import airtime_ns
from v2v.model import MS, SECOND, Outcome
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.values import MEASURED, MODELLED, Value, mean
from v2v.wire.frame import FRAMING_BYTES

Policy = Annotated[str, one_of(registry.policy_names)]
Percents = tuple[Annotated[int, Field(ge=1, le=100)], ...]


class Sets(Section):
    messages: int = Field(ge=100, le=10_000)  # All within one unit of time.
    runs: int = Field(ge=2, le=100)
    threat_percents: dict[Policy, Percents] = Field(min_length=1)
    cpu: Annotated[str, one_of(bundled.cpu_tables)] = "imx6"

    @property
    def every_percent(self) -> list[int]:
        return sorted({one for percents in self.threat_percents.values() for one in percents})


@measure(Sets)
def labelled_sets(setup: Setup[Sets]) -> Values:
    """The policy alone, on decoded BSMs whose classes are given."""
    labelled = Labelled(record(1, setup.parameters.messages))
    return _sets(setup.parameters, lambda percent: labelled.label(percent / 100).time)


@measure(Sets)
def framed_sets(setup: Setup[Sets]) -> Values:
    """From frames to log rows, with real geometry and certificates."""
    terms = setup.parameters
    recordings = {one: record(one / 100, terms.messages) for one in terms.every_percent}
    return _sets(terms, lambda percent: lambda policy: from_frames(recordings[percent], policy))


def _sets(terms: Sets, timer_for: Callable[[int], Callable[[str], Count]]) -> Values:
    """POLICY.PERCENT.ms, .verified and .priced_ms. Every set has a turn in every run."""
    counts: dict[str, list[Count]] = defaultdict(list)
    gc.freeze()
    for _ in range(terms.runs):
        for percent in terms.every_percent:
            timer = timer_for(percent)
            for policy, percents in terms.threat_percents.items():
                if percent in percents:
                    counts[f"{policy}.{percent}"].append(timer(policy))
    price_ms = costs.prices_ns(terms.cpu)[f"{P256.name} verify"] / MS
    for name, runs in counts.items():
        verified, valid, cpu_ns = zip(*runs, strict=True)
        tally = sum(valid), sum(verified)
        yield f"{name}.ms", mean([ns / MS for ns in cpu_ns], MEASURED).counted(*tally)
        yield f"{name}.verified", mean(verified, MEASURED).counted(*tally)
        yield f"{name}.priced_ms", mean([n * price_ms for n in verified], MODELLED).counted(*tally)


class Frame(Section):
    bsm_bytes: int = Field(ge=1, le=4000)


@measure(Frame, fleet=True)
def limits(setup: Setup[Frame]) -> Values:
    """The size of the table, and how much of a flood one channel carries."""
    for name, parts in (
        ("applications", APPLICATIONS),
        ("zones", ZONES),
        ("directions", DIRECTIONS),
    ):
        yield name, Value(len(parts), MODELLED)
    frame_ns = airtime_ns(
        setup.parameters.bsm_bytes + FRAMING_BYTES, setup.plan().fleet.link.rate_mbps
    )
    yield "back-to-back_hz", Value(SECOND / frame_ns, MODELLED)
    floods = [one for one in setup.run().summary["attacks"] if one["attack"] == "flood"]
    on_air_hz = floods[0].get("on_air_hz", floods[0]["rate_hz"]) if floods else None
    yield "on-air_hz", None if on_air_hz is None else Value(on_air_hz, MODELLED)


class Seeds(Section):
    seeds: int = Field(ge=1, le=1000)


@measure(Seeds, fleet=True)
def warnings(setup: Setup[Seeds]) -> Values:
    """POLICY.FIGURE, for one local vehicle in one run. Each vehicle and seed is an observation."""
    found: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for seed in range(setup.parameters.seeds):
        for local in setup.run(f"seed={seed + 1}").summary["locals"]:
            found[local["policy"]].append(local["defence"])
    for policy, vehicles in found.items():
        for name, value in _figures(vehicles):
            yield f"{policy}.{name}", value


def _figures(vehicles: Sequence[Mapping[str, Any]]) -> Values:
    def each(numbers: Sequence[float | None]) -> Value | None:
        known = [number for number in numbers if number is not None]
        return mean(known, MODELLED) if known else None

    pooled = defence.pool(vehicles)
    for key in ("verifications_worst_second", "budget_per_s"):
        yield key, None if pooled[key] is None else Value(pooled[key], MODELLED)
    threats = pooled["real_threats"]
    yield "missed", Value(pooled["missed_alerts"] / threats, MODELLED) if threats else None
    for key in ("false_alerts", "queue_timeouts", "processor_load", "time_to_alert_mean_ms"):
        yield key, each([one[key] for one in vehicles])
    skipped = ([a["outcomes"].get(Outcome.SKIPPED, 0) for a in one["attacks"]] for one in vehicles)
    yield "attack_skipped", each([*map(sum, skipped)])
    # Of real threats' messages, those dropped by a vehicle that raised no alert in all the run.
    silent = [
        sum(row["honest"]["claimed"] - row["honest"]["verified"] for row in one["threat_table"])
        for one in vehicles
        if not one["alerts"]
    ]
    yield "dropped_in_silence", Value(sum(silent) / len(vehicles), MODELLED)
