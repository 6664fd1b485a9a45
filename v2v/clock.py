"""Comparing this host's monotonic clock with another."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

# Two crystals that each keep to 50 ppm, as those of PCs and USRPs do.
MAX_DRIFT = 100e-6


class Reading(NamedTuple):
    """At `at_ns` on our clock, the other was `offset_ns` ahead, give or take `uncertainty_ns`."""

    at_ns: int
    offset_ns: int
    uncertainty_ns: int

    def uncertainty_at_ns(self, now_ns: int) -> int:
        return self.uncertainty_ns + round(abs(now_ns - self.at_ns) * MAX_DRIFT)


def compare(read_ns: Callable[[], int]) -> Reading:
    """The other clock was read at some moment between two readings of ours."""
    before_ns, other_ns, after_ns = time.monotonic_ns(), read_ns(), time.monotonic_ns()
    middle_ns = (before_ns + after_ns) // 2
    return Reading(
        middle_ns, other_ns - middle_ns, math.ceil((after_ns - middle_ns) * (1 + MAX_DRIFT))
    )


def better(old: Reading | None, new: Reading) -> Reading:
    """A slow comparison does not displace a quick one, until drift has made that one worse."""
    return old if old and old.uncertainty_at_ns(new.at_ns) < new.uncertainty_ns else new
