"""The rule by which a figure of ours is judged, and the verdict."""

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from v2v.fleet.document import KeyProblem
from v2v.fleet.section import Section, Share
from v2v.reproduce.values import Value

HOLDS, DOES_NOT_HOLD, NOT_COMPARABLE = VERDICTS = "holds", "does-not-hold", "not-comparable"
_ROUNDING = 1e-9
_BOUNDS = ("above", "at_least", "below", "at_most")

Prose = Annotated[str, Field(max_length=1000)]


def _tolerance(value: Any) -> Any:
    text = str(value).strip()
    try:
        amount = float(text.removesuffix("%"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise ValueError(
            "give a distance such as 2, or a share of the published value such as 10%."
        )
    return amount, text.endswith("%")


class Rule(Section):
    within: Annotated[tuple[float, bool], BeforeValidator(_tolerance)] | None = None
    factor: float | None = Field(default=None, gt=1)
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    not_comparable: Prose | None = Field(default=None, min_length=1)
    # What differs from run to run or host to host, which one run's interval cannot show.
    noise: Share = 0

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        groups = (("within",), ("factor",), _BOUNDS, ("not_comparable",))
        given = [[key for key in keys if getattr(self, key) is not None] for keys in groups]
        if not (rules := [keys[0] for keys in given if keys]):
            choices = ", ".join(key for keys in groups for key in keys)
            raise ValueError(f"has no rule to be judged by. Add one of: {choices}.")
        first, *others = rules
        if others:
            raise KeyProblem((others[0],), f"`{first}` is a rule too. Keep one.")
        if (limits := self._limits(None))[0] > limits[1]:
            raise KeyProblem((first,), "nothing could hold between these bounds. Swap them.")
        return self

    @property
    def is_relative(self) -> bool:
        return self.within is not None or self.factor is not None

    def wording(self) -> str:
        if self.within:
            amount, is_percent = self.within
            return f"within {amount:g}{'%' * is_percent}" if amount else "equal"
        if self.factor:
            return f"within a factor of {self.factor:g}"
        if (
            self.at_least is not None
            and self.at_most is not None
            and self.above is self.below is None
        ):
            return f"between {self.at_least:g} and {self.at_most:g}"
        bounds = ((key.replace("_", " "), getattr(self, key)) for key in _BOUNDS)
        return " and ".join(f"{name} {bound:g}" for name, bound in bounds if bound is not None)

    def _limits(self, published: float | None) -> tuple[float, float]:
        """The least and the most that hold."""
        lows, highs = [-math.inf, self.at_least], [math.inf, self.at_most]
        if published is not None and self.within:
            amount, is_percent = self.within
            margin = abs(published) * amount / 100 if is_percent else amount
            lows, highs = [published - margin], [published + margin]
        elif published is not None and self.factor:
            ends = published / self.factor, published * self.factor
            lows, highs = [min(ends)], [max(ends)]
        low = _nudged(max(end for end in lows if end is not None), -1)
        high = _nudged(min(end for end in highs if end is not None), 1)
        if self.above is not None:
            low = max(low, _nudged(self.above, 1))
        if self.below is not None:
            high = min(high, _nudged(self.below, -1))
        return low, high

    def judge(self, published: float | None, ours: Value | None) -> tuple[str, str]:
        """The verdict and its reason. Ours holds or fails only if its whole interval does."""
        if self.not_comparable:
            return NOT_COMPARABLE, self.not_comparable
        if ours is None:
            return NOT_COMPARABLE, "This run gave no value."
        if ours.successes != ours.trials:
            return NOT_COMPARABLE, f"Only {ours.successes:,} of {ours.trials:,} trials succeeded."
        (least, most), (low, high), rule = self._limits(published), ours.ends, self.wording()
        low, high = low - self.noise * abs(low), high + self.noise * abs(high)
        if least <= low and high <= most:
            return HOLDS, f"Ours is {rule}."
        if high < least or most < low:
            return DOES_NOT_HOLD, f"Ours is not {rule}."
        widened = f", widened by {self.noise:.0%}," if self.noise else ""
        return NOT_COMPARABLE, f"Within noise: the 95% interval{widened} is only partly {rule}."


def _nudged(limit: float, direction: int) -> float:
    return limit + direction * _ROUNDING * (abs(limit) or _ROUNDING)
