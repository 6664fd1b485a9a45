"""The operations of `v2v bench curves`, the group-leader protocol and the terminal."""

import functools
import time
from collections import defaultdict
from random import Random
from statistics import fmean
from typing import Annotated

from pydantic import AfterValidator, Field

from v2v.bench.curves import OPERATIONS, Sample, Series, time_rounds
from v2v.crypto import entropy, group
from v2v.crypto.groups import catalogue, ecqv, embedding, signatures, symmetric
from v2v.errors import RunError
from v2v.fleet.section import Section
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.values import MEASURED, MODELLED, Value, mean
from v2v.terminal.end import End, Event
from v2v.terminal.suites import Suite

AnyGroup = Annotated[str, AfterValidator(catalogue.choose)]
Counted = Annotated[str, AfterValidator(catalogue.choose_counted)]
_HANDSHAKE_TURNS = 8


class Groups(Section):
    groups: tuple[AnyGroup, ...] = Field(min_length=1, max_length=20)


class Encodings(Groups):
    rounds: int = Field(ge=2, le=1000)
    iterations: int = Field(ge=1, le=1000)  # In each round.


class Operations(Encodings):
    groups: tuple[Counted, ...] = Field(min_length=1, max_length=20)


class Lines(Operations):
    text: str = Field(min_length=1, max_length=1000)


class Protocol(Section):
    groups: tuple[Counted, ...] = Field(min_length=1, max_length=20)
    seeds: int = Field(ge=1, le=100)  # For each group.


def _mean_us(*parts: Series) -> Value:
    rounds_us = [*map(sum, zip(*(part.rounds_us for part in parts), strict=True))]
    counts = sum(part.successes for part in parts), sum(part.samples for part in parts)
    return mean(rounds_us, MEASURED).counted(*counts)


@measure(Operations)
def operations(setup: Setup[Operations]) -> Values:
    """GROUP.OPERATION in CPU µs. `openssl` is P-256, or its multiplications where it lacks one."""
    terms = setup.parameters
    groups = [*map(group, terms.groups)]
    series = time_rounds(groups, terms.rounds, terms.iterations)
    for name, operation in OPERATIONS.items():
        if operation.openssl:
            yield f"openssl.{name}", _mean_us(*(series[None, part] for part in operation.openssl))
        yield from ((f"{one.name}.{name}", _mean_us(series[one, name])) for one in groups)


@measure(Encodings)
def encodings(setup: Setup[Encodings]) -> Values:
    """GROUP.encode and .decode in CPU µs, and the .block that they carry, in bytes."""
    terms, random = setup.parameters, Random(1)
    series: dict[str, Series] = defaultdict(Series)
    for _ in range(terms.rounds):
        for name in random.sample(terms.groups, len(terms.groups)):
            pairs = [_coding(embedding.of(group(name))) for _ in range(1 + terms.iterations)]
            for step, samples in zip(("encode", "decode"), zip(*pairs, strict=True), strict=True):
                series[f"{name}.{step}"].time(samples)
    yield from ((name, _mean_us(one)) for name, one in series.items())
    for name in terms.groups:
        yield f"{name}.block", Value(embedding.of(group(name)).block_bytes, MEASURED)


def _coding(blocks: embedding.Embedding) -> tuple[Sample, Sample]:
    block = entropy.token_bytes(blocks.block_bytes)
    return (
        Sample(functools.partial(blocks.embed, block), lambda got: blocks.extract(got) == block),
        Sample(functools.partial(blocks.extract, blocks.embed(block)), block.__eq__),
    )


@measure(Groups)
def sizes(setup: Setup[Groups]) -> Values:
    """In bytes: GROUP.element and, where the order is known, .signature and .certificate."""
    for one in map(group, setup.parameters.groups):
        key = one.keypair()
        yield f"{one.name}.element", Value(len(bytes(key.public)), MEASURED)
        if one.order:
            signature = signatures.signer(key)(b"")
            valid = signatures.verifier(key.public)(b"", signature)
            yield f"{one.name}.signature", Value(len(signature), MEASURED).counted(valid, 1)
            certificate, _ = ecqv.issue(key, one.keypair().public, ecqv.Subject(b"a", b"b", 0, 1))
            yield f"{one.name}.certificate", Value(len(certificate), MEASURED)


@measure(Protocol, fleet=True)
def protocol(setup: Setup[Protocol]) -> Values:
    """GROUP.MESSAGE in bytes; and over all runs, `joined` and STEP.idle, .radio and .computation.

    Energies are in mJ. No two runs share a seed, since a seed fixes the waits on any group.
    """
    terms, seed = setup.parameters, setup.plan().fleet.seed
    runs: dict[str, list[float]] = defaultdict(list)
    for name in terms.groups:
        for _ in range(terms.seeds):
            found = setup.run(f"group_leader.group={name}", f"seed={seed}").summary["group_leader"]
            seed += 1
            runs["joined"].append(found["joined_leader"] / found["vehicles"])
            for step in found["energy"]:
                for part in ("idle", "radio", "computation"):
                    runs[f"{step['step'].replace(' ', '-')}.{part}"].append(step[f"{part}_mj"])
        for one in found["messages"]:
            size = Value(one["payload_bytes"], MEASURED)
            yield f"{name}.{one['message'].replace('_', '-')}", size
    yield from ((name, mean(figures, MODELLED)) for name, figures in runs.items())


@measure(Lines)
def lines(setup: Setup[Lines]) -> Values:
    """SUITE.encrypt and .decrypt in CPU µs, and .line in bytes. A suite is `aes` or a group."""
    terms, random = setup.parameters, Random(1)
    key = entropy.token_bytes(symmetric.KEY_BYTES)
    pairs = {"aes": _Pair(Suite(key, None), Suite(key, None))}
    for name in terms.groups:
        pairs[name] = _Pair(*(Suite(None, group(name).keypair()) for _ in range(2)))
    rounds: dict[str, list[float]] = defaultdict(list)
    read: dict[str, int] = defaultdict(int)
    for _ in range(terms.rounds):
        for name in random.sample([*pairs], len(pairs)):
            _, *timed = (pairs[name].carry(terms.text) for _ in range(1 + terms.iterations))
            read[name] += sum(one.get("text") == terms.text for one in timed)
            for step in ("encrypt", "decrypt"):
                rounds[f"{name}.{step}"].append(fmean(one.get(f"{step}_us", 0) for one in timed))
    for name, pair in pairs.items():
        yield f"{name}.line", Value(pair.carry(terms.text)["line_bytes"], MEASURED)
        for step in (f"{name}.encrypt", f"{name}.decrypt"):
            value = mean(rounds[step], MEASURED)
            yield step, value.counted(read[name], terms.rounds * terms.iterations)


class _Pair:
    """The two ends of `v2v terminal`, joined in memory."""

    def __init__(self, *suites: Suite) -> None:
        self._told: Event = {}
        self._ends = a, b = [
            End(suite, None, 1, time.thread_time_ns, self._told.update) for suite in suites
        ]
        for turn in range(_HANDSHAKE_TURNS):
            b.receive(a.due(turn) or b"")
            a.receive(b.due(turn) or b"")
        if not (a.ready and b.ready):
            raise RunError("the terminal's two ends did not connect. Run `v2v doctor`.")

    def carry(self, text: str) -> Event:
        """All that the two ends said of one line."""
        self._told.clear()
        self._ends[1].receive(self._ends[0].say(text.encode()))
        return dict(self._told)
