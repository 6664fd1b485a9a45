"""CPU time to sign and verify, by the trials of `v2v bench schemes`."""

import gc
import itertools
from random import Random
from statistics import fmean
from typing import Annotated

from pydantic import Field

from v2v import registry
from v2v.bench.rig import KINDS, ROADSIDE, Options, make_plan
from v2v.bench.schemes.trials import SETTLING, Keys, Messages, Series, Trial
from v2v.fleet.section import Section, one_of
from v2v.model import MS
from v2v.reproduce.measure import Setup, Values, measure
from v2v.reproduce.values import MEASURED, Value, mean
from v2v.stacks import STACKS

Scheme = Annotated[str, one_of(registry.scheme_names)]
Kind = Annotated[str, one_of(lambda: KINDS)]
Stack = Annotated[str, one_of(lambda: STACKS)]


class Schemes(Section):
    schemes: tuple[Scheme, ...] = Field(min_length=1, max_length=30)
    kinds: tuple[Kind, ...] = Field(default=("bsm",), min_length=1, max_length=10)
    stack: Stack | None = None
    filler_bytes: int | None = Field(default=None, ge=20, le=1000)  # Of a roadside message.
    rounds: int = Field(ge=2, le=1000)
    messages: int = Field(ge=1, le=10_000)  # In each round.
    keys: int = Field(default=0, ge=0, le=1000)  # Likewise.


def mean_ms(series: Series) -> Value:
    value = mean([fmean(times_ns) / MS for times_ns in series.rounds_ns], MEASURED)
    return value.counted(series.successes, sum(map(len, series.rounds_ns)))


def on_stack(stack: str | None) -> Options:
    return {"stack": ("stack", stack)} if stack else {}


@measure(Schemes)
def schemes(setup: Setup[Schemes]) -> Values:
    """SCHEME.KIND.sign and .verify, and SCHEME.keygen. Every trial has a turn in every round."""
    terms, random = setup.parameters, Random(1)
    trials: dict[str, Trial] = {}
    messages = terms.rounds * (terms.messages + 3) + 2 * SETTLING
    for scheme, kind in itertools.product(terms.schemes, terms.kinds):
        size = terms.filler_bytes if kind in ROADSIDE else None
        plan = make_plan(scheme, kind, size, on_stack(terms.stack), messages)
        trials[f"{scheme}.{kind}"] = Messages(plan, kind, terms.messages)
        if terms.keys and scheme not in trials:
            trials[scheme] = Keys(plan, terms.keys)
    gc.freeze()
    for _ in range(terms.rounds):
        for trial in random.sample([*trials.values()], len(trials)):
            trial.run()
    for name, trial in trials.items():
        for operation, series in trial.finish().items():
            yield f"{name}.{operation}", mean_ms(series)
