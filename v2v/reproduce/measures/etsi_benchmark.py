"""The procedures of `v2v bench procedures`, and the city."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from statistics import fmean
from typing import Annotated

from pydantic import Field

from v2v.analysis.metrics.bins import Figures, ratio
from v2v.analysis.tally import Tally
from v2v.bench.procedures import Row, rows_of
from v2v.fleet.section import Section, one_of
from v2v.model import MS
from v2v.procedures.suites import SUITES
from v2v.reproduce.measure import Run, Setup, Values, measure
from v2v.reproduce.values import MEASURED, MODELLED, Value, mean

_STEPS = {"sign": ("sign", "verify"), "encrypt": ("encrypt", "decrypt")}
_BY_DISTANCE = ("delivery_ratio", "delay_ms", "inter_arrival_ms", "crypto_loss_ratio", "awareness")
_OVERALL = (*_BY_DISTANCE, "heard_ratio", "busy_ratio", "queries", "query_delay_ms")


class Suites(Section):
    suites: tuple[Annotated[str, one_of(lambda: SUITES)], ...] = Field(tuple(SUITES), min_length=1)


class Times(Suites):
    rounds: int = Field(ge=2, le=1000)
    iterations: int = Field(ge=1, le=1000)  # In each round.


class City(Section):
    # Each case's settings, as --set takes them.
    cases: dict[str, tuple[str, ...]] = Field(min_length=1, max_length=20)
    seeds: int = Field(ge=1, le=100)


def _rows(terms: Suites, now_ns: int) -> dict[tuple[str, str], Row]:
    made = ((suite, rows_of(SUITES[suite], now_ns)) for suite in terms.suites)
    return {(suite, name): row for suite, rows in made for name, row in rows.items()}


@measure(Suites)
def overheads(setup: Setup[Suites]) -> Values:
    """SUITE.PROCEDURE, in bytes."""
    now_ns = time.time_ns()
    for (suite, name), row in _rows(setup.parameters, now_ns).items():
        row.run(now_ns)
        yield f"{suite}.{name}", Value(row.overhead_bytes, MEASURED).counted(row.round_trips, 1)


@measure(Times)
def times(setup: Setup[Times]) -> Values:
    """In CPU ms: SUITE.sign, .verify, .encrypt and .decrypt, and SUITE.PROCEDURE.round-trip."""
    terms, now_ns, random = setup.parameters, time.time_ns(), Random(1)
    rows, turn = _rows(terms, now_ns), 1 + terms.iterations  # The first only warms the caches.
    for _ in range(terms.rounds):
        for row in random.sample([*rows.values()], len(rows)):
            for _ in range(turn):
                row.run(now_ns)
    for (suite, name), row in rows.items():
        both_ns = [*map(sum, zip(row.encap_ns, row.decap_ns, strict=True))]
        spans = dict(zip(_STEPS.get(name, ()), (row.encap_ns, row.decap_ns), strict=False))
        for step, times_ns in (spans | {f"{name}.round-trip": both_ns}).items():
            rounds = [fmean(times_ns[at + 1 : at + turn]) for at in range(0, len(times_ns), turn)]
            value = mean([time_ns / MS for time_ns in rounds], MEASURED)
            yield f"{suite}.{step}", value.counted(row.round_trips, len(times_ns))


@measure(City, fleet=True)
def city(setup: Setup[City]) -> Values:
    """CASE.METRIC over the seeds, with .worst for the worst bin of distance and .M for each."""
    terms, first_seed = setup.parameters, setup.plan().fleet.seed
    for case, settings in terms.cases.items():
        seeds: dict[str, list[float | None]] = defaultdict(list)
        for seed in range(first_seed, first_seed + terms.seeds):
            run = setup.run(*settings, f"seed={seed}")
            for name, figure in _figures(run):
                seeds[name.replace("_", "-")].append(figure)
            shutil.rmtree(run.folder)  # Ten megabytes for each second.
        for name, figures in seeds.items():
            known = [figure for figure in figures if figure is not None]
            yield f"{case}.{name}", mean(known, MODELLED) if known else None


def _figures(run: Run) -> Iterator[tuple[str, float | None]]:
    detail = run.summary["metrics_detail"]
    yield from ((name, detail["whole"][name]) for name in _OVERALL)
    # Every vehicle's queries show what the radio loses. Only an observed one's wait in two queues.
    asked: Figures = detail["queries_of_all_vehicles"]
    for name in ("requests_received", "replies_received", "queries_answered"):
        yield name, ratio(asked[name] or 0, asked["queries"] or 0)
    metrics = Tally(run.folder).metrics
    bins = [one for one in metrics.by_distance() if one["to_m"] is not None]
    for name in _BY_DISTANCE:
        yield from ((f"{name}.{one['to_m']:g}", one[name]) for one in bins)
    for name in ("delay_ms", "inter_arrival_ms"):
        near = [one[name] for one in bins if one["to_m"] <= metrics.range_m and one[name]]
        yield f"{name}.worst", max(near, default=None)
