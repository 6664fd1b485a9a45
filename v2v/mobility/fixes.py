"""A file's points, and their repair: put in order, and without anything that would teleport."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from math import hypot
from operator import itemgetter
from statistics import median_low
from typing import NamedTuple

from v2v import geo

MAX_SPEED_MPS = 163.8  # The most that a BSM can say.
STILL_M = 0.05  # Fixes this close together say nothing about heading.
STANDING_MPS = 0.5  # Nor do a receiver's moves, while it reports less than this.
KNOT_MPS = 1852 / 3600
MOVING_MPS = 2.0  # Below this, a receiver's wandering outweighs the vehicle's moves.
_SPEED_UNITS = {"km/h": 1 / 3.6, "mph": 0.44704, "knots": KNOT_MPS}
_ELEVATIONS_M = -500.0, 20_000.0
# A move is a jump if it outruns the vehicle's speed by this much, and this far.
_JUMP_MPS, _JUMP_M, _UNKNOWN_MPS = 30.0, 5.0, 40.0
_BRIDGE_MPS = 10.0  # The least at which it drives across a jump.
_MAX_STRAYS = 20  # In a row.
_TIME_S, _PLACE = itemgetter(0), itemgetter(1, 2)


class Fix(NamedTuple):
    """One point as a file gives it."""

    unix_s: float
    lat_deg: float
    lon_deg: float
    elevation_m: float | None = None
    speed_mps: float | None = None
    heading_deg: float | None = None


class TooFastError(ValueError):
    """Most of a trace is faster than any vehicle, so its times or its positions are misread."""


def plausible(
    elevation_m: float | None, speed_mps: float | None, heading_deg: float | None
) -> tuple[float | None, float | None, float | None]:
    """Loggers write -1, 999 and the like for what they do not know."""
    if elevation_m is not None and not _ELEVATIONS_M[0] <= elevation_m <= _ELEVATIONS_M[1]:
        elevation_m = None
    if speed_mps is not None and not 0 <= speed_mps <= MAX_SPEED_MPS:
        speed_mps = None
    if heading_deg is not None and (heading_deg == -1 or not -360 <= heading_deg <= 360):
        heading_deg = None
    return elevation_m, speed_mps, heading_deg


def speed_unit_mps(
    moves: Iterable[tuple[float | None, float | None, float, float]],
    notes: list[str],
    timed: bool = True,
) -> float:
    """The unit that speeds are in, from each move's two speeds, its time and its length."""
    ratios = [
        (before + after) / 2 * span_s / length_m
        for before, after, span_s, length_m in moves
        if before and after and length_m > MOVING_MPS * span_s > 0
    ]
    for name, unit_mps in _SPEED_UNITS.items() if ratios else ():
        # Without times, what looks like mph or knots may as well be m/s at 20 Hz.
        if abs(median_low(ratios) * unit_mps - 1) < 0.065 and (timed or name == "km/h"):
            notes.append(f"its speeds are read as {name}, as its moves imply")
            return unit_mps
    return 1.0


def apart_m(a: Fix, b: Fix) -> float:
    return hypot(*geo.between(a[1], a[2], b[1], b[2]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def repair(fixes: Sequence[Fix], notes: list[str]) -> list[Fix]:
    """The times of what is returned rise."""
    fixes = _once_each(_in_order(_without_zeros(fixes, notes), notes), notes)
    paces = [apart_m(a, b) / (b[0] - a[0]) for a, b in pairwise(fixes) if b[0] > a[0]]
    usual_mps = median_low(paces or [0.0])
    if usual_mps > MAX_SPEED_MPS:
        raise TooFastError(f"its vehicle would drive at {usual_mps:,.0f} m/s")
    if max(paces, default=0.0) < _JUMP_MPS and len(paces) == len(fixes) - 1:
        return fixes
    return _bridged(_without_strays(fixes, usual_mps, notes), usual_mps, notes)


def _without_zeros(fixes: Sequence[Fix], notes: list[str]) -> Sequence[Fix]:
    real = [fix for fix in fixes if fix[1] or fix[2]]
    if len(real) == len(fixes) or all(abs(fix[1]) + abs(fix[2]) < 1 for fix in real):
        return fixes
    notes.append(f"left out {counted(len(fixes) - len(real), 'point')} at 0, 0, which is no fix")
    return real


def _in_order(fixes: Sequence[Fix], notes: list[str]) -> Sequence[Fix]:
    """Sorted if it is the points that are out of order, and not the clock that was set back."""
    spans_s = [b[0] - a[0] for a, b in pairwise(fixes)]
    if not (backward := sum(span_s < 0 for span_s in spans_s)):
        return fixes
    if backward > 2 * sum(span_s > 0 for span_s in spans_s):
        notes.append("the newest point comes first, so they are read from the end")
        return _in_order(fixes[::-1], notes)
    ordered = sorted(fixes, key=_TIME_S)
    widest_s = max(b[0] - a[0] for a, b in pairwise(ordered))
    length_m, ordered_m = (sum(map(apart_m, one, one[1:])) for one in (fixes, ordered))
    if widest_s <= 1.5 * max(spans_s) and ordered_m < length_m:
        notes.append("the points are out of order, so they are sorted by time")
        return ordered
    kept = [fixes[0]]
    for fix, later in pairwise(fixes[1:]):
        if not (kept[-1][0] < later[0] and not kept[-1][0] <= fix[0] <= later[0]):
            kept.append(fix)
    if wrong := len(fixes) - 1 - len(kept):
        notes.append(f"left out {counted(wrong, 'point')} with a time far out of turn")
    return [*kept, fixes[-1]]


def _once_each(fixes: Sequence[Fix], notes: list[str]) -> list[Fix]:
    pairs = [(a, b) for a, b in pairwise(fixes) if a[0] == b[0]]
    if not pairs:
        return list(fixes)
    runs = [list(run) for _, run in groupby(fixes, _TIME_S)]
    moved = sum(apart_m(a, b) > STILL_M for a, b in pairs)
    ticks_s = [b[0][0] - a[0][0] for a, b in pairwise(runs) if b[0][0] > a[0][0]]
    if moved < len(fixes) / 3:
        notes.append(f"left out {counted(len(pairs), 'point')} with the time of the one before")
        return [run[0] for run in runs]
    if not ticks_s:
        raise TooFastError("all its points have the same time")
    firsts, steps_m = [run[0] for run in runs], sum(map(apart_m, fixes, fixes[1:]))
    if sum(map(apart_m, firsts, firsts[1:])) < steps_m / 3 and len(runs) > 2:
        raise TooFastError("its vehicle would be in several places at once")
    # The clock is coarser than the points, as when a spreadsheet drops the seconds.
    tick_s, spread = median_low(ticks_s), []
    notes.append(f"its times move {tick_s:g} s at a time, so the points are spread evenly between")
    for index, run in enumerate(runs):
        shares = max(map(len, runs[:2] if not index else runs[index - 1 : index + 1]))
        shares = shares if index in (0, len(runs) - 1) else len(run)
        first = 0 if index else shares - len(run)
        spread += [Fix(f[0] + tick_s * n / shares, *f[1:]) for n, f in enumerate(run, first)]
    return spread


def _jumps(a: Fix, b: Fix, usual_mps: float) -> bool:
    said_mps = max(a.speed_mps or 0.0, b.speed_mps or 0.0) or _UNKNOWN_MPS
    return apart_m(a, b) > _JUMP_M + (max(said_mps, usual_mps) + _JUMP_MPS) * abs(b[0] - a[0])


def _without_strays(fixes: list[Fix], usual_mps: float, notes: list[str]) -> list[Fix]:
    """Those that jump away and back, or at either end, or that stand still and then catch up."""
    leaps = [False, *(_jumps(a, b, usual_mps) for a, b in pairwise(fixes)), False]
    index = int(len(fixes) > 3 and leaps[1] and not (leaps[2] or leaps[3]))
    kept, held = [fixes[index]], index
    while (index := index + 1) < len(fixes):
        if leaps[index]:
            ahead = range(index + 1, min(len(fixes), index + 1 + _MAX_STRAYS))
            back = (at for at in ahead if leaps[at] and not _jumps(kept[-1], fixes[at], usual_mps))
            if (index := next(back, index)) not in ahead:
                if held < index - 1 and not _jumps(fixes[held], fixes[index], usual_mps):
                    del kept[held + 1 - index :]
                elif index == len(fixes) - 1 > 2:
                    break
            held = index
        elif _PLACE(fixes[index]) != _PLACE(kept[-1]):
            held = index
        kept.append(fixes[index])
    if strays := len(fixes) - len(kept):
        notes.append(f"left out {counted(strays, 'point')} that only a jump would reach or leave")
    return kept


def _bridged(fixes: Sequence[Fix], usual_mps: float, notes: list[str]) -> list[Fix]:
    bridged, shift_s = [fixes[0]], 0.0
    breaks: dict[str, list[int]] = {}
    for number, (a, b) in enumerate(pairwise(fixes), 1):
        if b[0] <= a[0] or _jumps(a, b, usual_mps):
            what = "time jumps back" if b[0] <= a[0] else "the position jumps"
            breaks.setdefault(what, []).append(number)
            speed_mps = max(b.speed_mps or usual_mps, _BRIDGE_MPS)
            shift_s = bridged[-1][0] + max(0.1, apart_m(a, b) / speed_mps) - b[0]
        bridged.append(Fix(b[0] + shift_s, *b[1:]))
    for what, (number, *others) in breaks.items():
        more = f" and {counted(len(others), 'other')}" if others else ""
        notes.append(
            f"{what} after point {number:,}{more}, so the vehicle drives straight on to the next "
            "and later times are shifted"
        )
    return bridged
