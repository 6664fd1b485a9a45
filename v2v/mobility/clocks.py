"""What the readers share about time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from math import isnan

from v2v.mobility.fixes import Fix, apart_m, counted

DAY_S = 86_400
_LEAST_M = 0.1  # So that points in one place still have times of their own.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def iso_s(text: str) -> float:
    """Without a zone, it is UTC."""
    time = datetime.fromisoformat(text.upper())
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH).total_seconds()


def unwrap(times_s: Sequence[float], period_s: float) -> list[float]:
    """A clock that goes round takes the shorter way from each time to the next."""
    turns = (round((a - b) / period_s) for a, b in pairwise(times_s))
    return [s + n * period_s for s, n in zip(times_s, accumulate(turns, initial=0), strict=True)]


def fill_times(fixes: list[Fix], usual_mps: float, notes: list[str]) -> list[Fix]:
    """Those that are NaN follow from distance: between known times, or else at the mean speed."""
    known = [index for index, fix in enumerate(fixes) if not isnan(fix.unix_s)]
    if len(known) == len(fixes):
        return fixes
    notes.append(f"{counted(len(fixes) - len(known), 'point')} had no time, so distance sets it")
    steps_m = (max(_LEAST_M, apart_m(a, b)) for a, b in pairwise(fixes))
    along_m, times_s = list(accumulate(steps_m, initial=0.0)), [fix.unix_s for fix in fixes]

    def s_per_m(a: int, b: int) -> float:
        return (times_s[b] - times_s[a]) / (along_m[b] - along_m[a]) if a < b else 0.0

    first, last = known[0], known[-1]
    mean = max(0.0, s_per_m(first, last)) or 1 / usual_mps
    stretches = [(first, range(first), mean), (last, range(last + 1, len(fixes)), mean)]
    stretches += [(a, range(a + 1, b), s_per_m(a, b)) for a, b in pairwise(known) if b > a + 1]
    for base, indices, rate in stretches:
        for index in indices:
            times_s[index] = times_s[base] + (along_m[index] - along_m[base]) * rate
    return [Fix(time_s, *fix[1:]) for time_s, fix in zip(times_s, fixes, strict=True)]
