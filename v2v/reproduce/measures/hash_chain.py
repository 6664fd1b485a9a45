"""The hash-chain paper's sizes, delays and verification ratios."""

from collections import defaultdict
from statistics import fmean
from typing import Annotated

from pydantic import Field

from v2v import bundled
from v2v.bench.rig import Rig, make_plan
from v2v.fleet.section import Section, one_of
from v2v.log import folder
from v2v.log.reader import read_rows
from v2v.model import MS, Outcome
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.measures.timing import Kind, Scheme, Stack, on_stack
from v2v.reproduce.values import MEASURED, MODELLED, Value, mean
from v2v.schemes.group.chain import TAG_BYTES

_START = 20  # A sender's first messages carry more certificates than its later ones.
_ONCE = {"security.issuer_interval_s": ("issuer_interval_s", "100000")}
_BEACON_HZ = 10
_ACCEPTED = Outcome.VALID, Outcome.UNSIGNED


class Format(Section):
    scheme: Scheme
    kind: Kind = "bsm"
    stack: Stack | None = None


class Sizes(Section):
    formats: dict[str, Format] = Field(min_length=1, max_length=100)
    messages: int = Field(ge=20, le=10_000)


@measure(Sizes)
def sizes(setup: Setup[Sizes]) -> Values:
    """NAME.least and .most bytes of overhead, and .period, the messages to each of the largest.

    The CA's certificate is sent once, before the count begins.
    """
    count = setup.parameters.messages
    for name, one in setup.parameters.formats.items():
        plan = make_plan(
            one.scheme, one.kind, None, on_stack(one.stack) | _ONCE, 2 * _START + count
        )
        rig = Rig(plan, one.kind)
        sent = rig.send(2 * _START + count)[_START : _START + count]
        good = sum(bool(v and v.outcome in _ACCEPTED) for v in map(rig.verdict, sent))
        found = [message.overhead_bytes for message in sent]
        period = count / found.count(max(found))
        for figure, number in (("least", min(found)), ("most", max(found)), ("period", period)):
            yield f"{name}.{figure}", Value(number, MEASURED).counted(good, count)
    yield "tag_bits", Value(8 * TAG_BYTES, MODELLED)


class Device(Section):
    scheme: Scheme
    stack: Stack | None = None
    cpu: Annotated[str, one_of(lambda: ["measured", *bundled.cpu_tables()])] = "measured"

    @property
    def settings(self) -> list[str]:
        security = [f"security.scheme={self.scheme}", f"security.cpu={self.cpu}"]
        return security + [f"stack={self.stack}"] * bool(self.stack)


class Delays(Section):
    devices: dict[str, Device] = Field(min_length=1, max_length=100)
    seeds: int = Field(ge=2, le=1000)


@measure(Delays, fleet=True)
def delays(setup: Setup[Delays]) -> Values:
    """NAME.ms from a message's making to its verdict, and NAME.queue_ms, its wait to be checked."""
    terms = setup.parameters
    runs: dict[str, list[list[dict[str, str]]]] = defaultdict(list)
    for seed in range(terms.seeds):
        for name, device in terms.devices.items():
            run = setup.run(*device.settings, f"seed={seed + 1}").folder
            rows = read_rows(run / folder.RECEIVED, dict)
            runs[name].append([row for row in rows if row["outcome"] != Outcome.LOST])
    for name, logs in runs.items():
        good = [[row for row in rows if row["outcome"] in _ACCEPTED] for rows in logs]
        for figure, column in (("ms", "latency_ns"), ("queue_ms", "queue_ns")):
            means = [fmean(int(row[column]) for row in rows) / MS for rows in good if rows]
            value = mean(means, MODELLED) if means else None
            yield (
                f"{name}.{figure}",
                value and value.counted(sum(map(len, good)), sum(map(len, logs))),
            )


class Crowds(Section):
    devices: dict[str, Device] = Field(min_length=1, max_length=100)
    sender: str
    vehicles: tuple[Annotated[int, Field(ge=1, le=1000)], ...] = Field(min_length=1, max_length=100)


@measure(Crowds, fleet=True)
def verification_ratios(setup: Setup[Crowds]) -> Values:
    """NAME.VEHICLES.verified and .arrived, as shares of what one sender sent for that many."""
    terms = setup.parameters
    for name, device in terms.devices.items():
        for vehicles in terms.vehicles:
            rate = f"vehicles.{terms.sender}.attack.rate_hz={vehicles * _BEACON_HZ}"
            run = setup.run(*device.settings, rate).folder
            outcomes = list(read_rows(run / folder.RECEIVED, lambda row: row["outcome"]))
            shares = {"verified": outcomes.count(Outcome.VALID) / len(outcomes)}
            shares["arrived"] = 1 - outcomes.count(Outcome.LOST) / len(outcomes)
            for figure, number in shares.items():
                yield f"{name}.{vehicles}.{figure}", Value(number, MODELLED)
