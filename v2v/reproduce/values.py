"""A figure of ours: how it was obtained, how sure it is, and how many of its trials succeeded."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean
from typing import Literal

from v2v.analysis.intervals import mean_interval

Basis = Literal["measured", "modelled"]
MEASURED: Basis = "measured"
MODELLED: Basis = "modelled"
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Value:
    number: float
    basis: Basis
    interval: tuple[float, float] | None = None  # 95%. None is exact.
    successes: int | None = None
    trials: int | None = None
    rounds: tuple[float, ...] = ()

    @property
    def ends(self) -> tuple[float, float]:
        return self.interval or (self.number, self.number)

    def counted(self, successes: int, trials: int) -> "Value":
        """Of the operations behind this figure, how many did their job. All must, to be judged."""
        return replace(self, successes=successes, trials=trials)


def mean(rounds: Sequence[float], basis: Basis) -> Value:
    """Of independent rounds or seeds. One alone has no interval."""
    number = fmean(rounds)
    return Value(number, basis, _interval(number, rounds), rounds=tuple(rounds))


def share(hits: int, of: int, basis: Basis) -> Value:
    """Of independent events, with Wilson's interval."""
    middle = (hits + _Z**2 / 2) / (of + _Z**2)
    half = _Z * math.sqrt(hits * (of - hits) / of + _Z**2 / 4) / (of + _Z**2)
    return Value(hits / of, basis, (max(0, middle - half), min(1, middle + half)))


def _interval(number: float, rounds: Sequence[float]) -> tuple[float, float] | None:
    """Student's, on a log scale where it can be: a busy host scales a time, and never below 0."""
    if len(rounds) < 2 or min(rounds) == max(rounds):
        return None
    if min(rounds) > 0:
        factor = math.exp(min(mean_interval([*map(math.log, rounds)])[1], 100))
        return number / factor, number * factor
    half = mean_interval(rounds)[1]
    return number - half, number + half


def combine(operate: Callable[[float, float], float], left: Value, right: Value) -> Value:
    """Rounds that took turns are paired, so that a change in the host's speed cancels."""
    number = operate(left.number, right.number)
    basis = MODELLED if MODELLED in (left.basis, right.basis) else MEASURED
    counted = [one for one in (left, right) if one.trials is not None]
    successes = sum(one.successes or 0 for one in counted) if counted else None
    trials = sum(one.trials or 0 for one in counted) if counted else None
    count = max(len(left.rounds), len(right.rounds))
    sides = [one.rounds or (() if one.interval else (one.number,) * count) for one in (left, right)]
    if count and len(sides[0]) == len(sides[1]):
        try:
            rounds = tuple(map(operate, *sides))
        except ZeroDivisionError:
            pass
        else:
            return Value(number, basis, _interval(number, rounds), successes, trials, rounds)
    interval = None
    if left.interval or right.interval:
        low, high = right.ends
        try:
            seconds = (low, 0.0, high) if low < 0 < high else (low, high)
            corners = [operate(one, other) for one in left.ends for other in seconds]
        except ZeroDivisionError:
            corners = [-math.inf, math.inf]
        interval = min(corners), max(corners)
    return Value(number, basis, interval, successes, trials)
