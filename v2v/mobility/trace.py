"""A recorded drive as a path: gaps in the fixes are filled, and positions interpolated."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import atan2, cos, degrees, hypot, radians, sin
from typing import NamedTuple

from v2v import geo
from v2v.model import Motion

# Where the clock jumps back, the vehicle drives to the next fix at no less than this speed.
_BRIDGE_MPS = 10.0
# Fixes this close together say nothing about heading.
_STILL_M = 0.05


class Fix(NamedTuple):
    """One point as a file gives it."""

    unix_s: float
    lat_deg: float
    lon_deg: float
    elevation_m: float | None = None
    speed_mps: float | None = None
    heading_deg: float | None = None


class Trace:
    def __init__(self, fixes: Sequence[Fix]) -> None:
        kept = [fixes[0], *(b for a, b in pairwise(fixes) if b.unix_s != a.unix_s)]
        steps = [geo.between(*a[1:3], *b[1:3]) for a, b in pairwise(kept)]
        lengths_m = [hypot(*step) for step in steps]
        gaps_s = [b.unix_s - a.unix_s for a, b in pairwise(kept)]
        self.notes = []
        if repeats := len(fixes) - len(kept):
            self.notes.append(f"{repeats} fixes repeat the time before them and are left out")
        if jumps := [index for index, gap_s in enumerate(gaps_s) if gap_s < 0]:
            self.notes.append(
                f"time jumps back after fix {jumps[0] + 1}, so the vehicle drives straight on "
                "to the next fix and later times are shifted"
            )
        for index in jumps:
            speed_mps = max(kept[index + 1].speed_mps or 0.0, _BRIDGE_MPS)
            gaps_s[index] = max(0.1, lengths_m[index] / speed_mps)

        self.times_s = list(accumulate(gaps_s, initial=0.0))
        self.distances_m = list(accumulate(lengths_m, initial=0.0))
        self.points = [
            Motion(time_s, *fix[1:4], self._speed_mps(fix, index), heading_deg)
            for index, (fix, time_s, heading_deg) in enumerate(
                zip(kept, self.times_s, _headings_deg(kept, steps), strict=True)
            )
        ]

    def _speed_mps(self, fix: Fix, index: int) -> float:
        if fix.speed_mps is not None:
            return fix.speed_mps
        before, after = max(0, index - 1), min(len(self.times_s) - 1, index + 1)
        span_s = self.times_s[after] - self.times_s[before]
        return (self.distances_m[after] - self.distances_m[before]) / span_s if span_s else 0.0


def _headings_deg(fixes: Sequence[Fix], steps: Sequence[tuple[float, float]]) -> list[float]:
    """As reported, or else towards the next fix. A standing vehicle keeps its heading."""
    bearings = [degrees(atan2(*step)) if hypot(*step) > _STILL_M else None for step in steps]
    known = [
        bearing if fix.heading_deg is None else fix.heading_deg
        for fix, bearing in zip(fixes, [*bearings, None], strict=True)
    ]
    latest = next((heading for heading in known if heading is not None), 0.0)
    return [(latest := latest if heading is None else heading) % 360 for heading in known]


def _blend(a: Motion, b: Motion, share: float) -> Motion:
    span_s, turn_deg = b.time_s - a.time_s, geo.wrap(b.heading_deg - a.heading_deg)
    elevation_m = a.elevation_m
    if elevation_m is not None and b.elevation_m is not None:
        elevation_m += (b.elevation_m - elevation_m) * share
    return Motion(
        a.time_s + span_s * share,
        a.lat_deg + (b.lat_deg - a.lat_deg) * share,
        geo.wrap(a.lon_deg + geo.wrap(b.lon_deg - a.lon_deg) * share),
        elevation_m,
        a.speed_mps + (b.speed_mps - a.speed_mps) * share,
        (a.heading_deg + turn_deg * share) % 360,
        (b.speed_mps - a.speed_mps) / span_s,
        turn_deg / span_s,
    )


class TracePath:
    """A vehicle on a trace, or `behind_m` after that one along the road. It parks at the end."""

    def __init__(self, trace: Trace, behind_m: float = 0.0) -> None:
        self._trace = trace
        self._behind_m = behind_m

    def at(self, time_s: float) -> Motion:
        trace = self._trace
        index = bisect_right(trace.times_s, time_s)
        if index == 0:
            leader = trace.points[0]._replace(time_s=time_s)
            return self._follow(leader, leader.speed_mps * time_s - self._behind_m)
        if index == len(trace.points):
            leader = trace.points[-1]._replace(time_s=time_s, speed_mps=0.0)
            distance_m = trace.distances_m[-1]
        else:
            a, b = trace.points[index - 1 : index + 1]
            share = (time_s - a.time_s) / (b.time_s - a.time_s)
            leader = _blend(a, b, share)
            start_m, end_m = trace.distances_m[index - 1 : index + 1]
            distance_m = start_m + (end_m - start_m) * share
        return self._follow(leader, distance_m - self._behind_m) if self._behind_m else leader

    def _follow(self, leader: Motion, distance_m: float) -> Motion:
        """The leader's speed at another place on the road, which runs straight before its start."""
        trace = self._trace
        if distance_m <= 0:
            here = trace.points[0]
            heading = radians(here.heading_deg)
            east_m, north_m = distance_m * sin(heading), distance_m * cos(heading)
            lat_deg, lon_deg = geo.move(here.lat_deg, here.lon_deg, east_m, north_m)
            here = here._replace(lat_deg=lat_deg, lon_deg=lon_deg)
        else:
            index = bisect_left(trace.distances_m, distance_m)
            start_m, end_m = trace.distances_m[index - 1 : index + 1]
            a, b = trace.points[index - 1 : index + 1]
            here = _blend(a, b, (distance_m - start_m) / (end_m - start_m))
            turn_deg = geo.wrap(b.heading_deg - a.heading_deg)
            here = here._replace(yaw_rate_dps=turn_deg / (end_m - start_m) * leader.speed_mps)
        return here._replace(
            time_s=leader.time_s, speed_mps=leader.speed_mps, accel_mps2=leader.accel_mps2
        )
