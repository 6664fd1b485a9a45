"""A recorded drive as a path: what the fixes lack is derived, and positions are interpolated."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import atan2, cos, degrees, hypot, radians, sin
from statistics import median_low

from v2v import geo
from v2v.mobility import rough
from v2v.mobility.fixes import MAX_SPEED_MPS, MOVING_MPS, STANDING_MPS, STILL_M, counted, repair
from v2v.mobility.fixes import Fix as Fix
from v2v.model import Motion

_GAP_S = 5.0
_RAMP_S = 15.0  # From a motorway's speed to rest, this is gentle braking.
_TURN_S, _JITTER_M = 2.0, 5.0  # It turns to cross a gap, unless that is this short.
_ASTRAY_DEG = 30.0
_SPEED_RATIOS = 0.7, 1.4

_Said = list[float | None]  # For each fix.


class Trace:
    """Time 0 is its first point, which is at `start_s` on the file's clock."""

    def __init__(self, fixes: Sequence[Fix]) -> None:
        self.notes: list[str] = []
        fixes = repair(fixes, self.notes)
        steps = [geo.between(a[1], a[2], b[1], b[2]) for a, b in pairwise(fixes)]
        lengths_m = [hypot(*step) for step in steps]
        self.start_s = fixes[0].unix_s
        self.times_s = [round(fix.unix_s - self.start_s, 6) for fix in fixes]
        self.distances_m = list(accumulate(lengths_m, initial=0.0))
        spans_s = [max(1e-6, b - a) for a, b in pairwise(self.times_s)]
        paces = [length_m / span_s for length_m, span_s in zip(lengths_m, spans_s, strict=True)]
        moving = [index for index, pace_mps in enumerate(paces) if pace_mps > MOVING_MPS]
        said_mps = self._trusted_speeds_mps([fix.speed_mps for fix in fixes], paces, moving)
        self.is_rough = rough.is_rough(spans_s, paces, said_mps)
        around = rough.windows(self.times_s) if self.is_rough else []
        derived_mps, bearings = _derive(fixes, steps, paces, spans_s, around)
        said_deg = self._trusted_headings_deg([fix.heading_deg for fix in fixes], bearings, moving)
        speeds_mps = [
            min(derived, MAX_SPEED_MPS) if speed is None else speed
            for speed, derived in zip(said_mps, derived_mps, strict=True)
        ]
        headings_deg = _headings_deg(said_deg, bearings, said_mps)
        self.points = [
            Motion(time_s, fix[1], fix[2], fix[3], speed_mps, heading_deg)
            for time_s, fix, speed_mps, heading_deg in zip(
                self.times_s, fixes, speeds_mps, headings_deg, strict=True
            )
        ]
        if around:
            self.points = rough.with_rates(self.points, around)
        wide_s = max(_GAP_S, 3 * median_low(spans_s or [0.0]))
        if gaps := [gap for gap in zip(spans_s, self.times_s, strict=False) if gap[0] > wide_s]:
            longest = "{:,.0f} s, from {:,.0f} s".format(*max(gaps))
            self.notes.append(
                f"the vehicle drives straight across {counted(len(gaps), 'gap')}, the longest of "
                + longest
            )

    def _trusted_speeds_mps(self, said: _Said, paces: list[float], moving: list[int]) -> _Said:
        ratios = [speed / paces[at] for at in moving if (speed := said[at]) is not None]
        if ratios and not any(said):
            self.notes.append("its speeds are all 0 though it moves, so they are derived")
            return [None] * len(said)
        if ratios and not _SPEED_RATIOS[0] < (ratio := median_low(ratios)) < _SPEED_RATIOS[1]:
            self.notes.append(f"its speeds are {ratio:.2g} times what its moves imply")
        return said

    def _trusted_headings_deg(self, said: _Said, bearings: _Said, moving: list[int]) -> _Said:
        errors_deg = [
            abs(geo.wrap(heading - bearing))
            for at in moving
            if (heading := said[at]) is not None and (bearing := bearings[at]) is not None
        ]
        if errors_deg and not any(said) and max(errors_deg) > _ASTRAY_DEG:
            self.notes.append("its headings are all 0 wherever it goes, so they are derived")
            return [None] * len(said)
        if errors_deg and (error_deg := median_low(errors_deg)) > _ASTRAY_DEG:
            self.notes.append(f"its headings are {error_deg:.0f} degrees off the way that it moves")
        return said


def _derive(
    fixes: Sequence[Fix],
    steps: list[tuple[float, float]],
    paces: list[float],
    spans_s: list[float],
    around: Sequence[rough.Window],
) -> tuple[list[float], _Said]:
    """Speeds from the moves on each side, the briefer counting more, and bearings of the next fix.

    Where a fix has others in a window around it, both are those of the move across the window.
    """
    sides = pairwise(zip(paces, spans_s, strict=True))
    between = ((a * b_s + b * a_s) / (a_s + b_s) for (a, a_s), (b, b_s) in sides)
    speeds_mps = [paces[0], *between, paces[-1]] if paces else [0.0]
    bearings = [degrees(atan2(*step)) if hypot(*step) > STILL_M else None for step in steps]
    bearings.append(None)
    for index, (first, last) in enumerate(around):
        a, b = fixes[first], fixes[last]
        if a[0] < b[0]:
            move = geo.between(a[1], a[2], b[1], b[2])
            speeds_mps[index] = speed_mps = hypot(*move) / (b[0] - a[0])
            bearings[index] = degrees(atan2(*move)) if speed_mps >= STANDING_MPS else None
    return speeds_mps, bearings


def _headings_deg(said: _Said, bearings: _Said, said_mps: _Said) -> list[float]:
    """A standing vehicle keeps its heading, however its fixes wander."""
    known = [
        bearing if heading is None and (speed is None or speed >= STANDING_MPS) else heading
        for heading, bearing, speed in zip(said, bearings, said_mps, strict=True)
    ]
    latest = next((heading for heading in (*known, *bearings) if heading is not None), 0.0)
    return [(latest := latest if heading is None else heading) % 360 for heading in known]


def blend(a: Motion, b: Motion, share: float) -> Motion:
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


def _across(a: Motion, b: Motion, length_m: float, time_s: float) -> tuple[Motion, float]:
    """In a gap, and how far along. The speed eases to one that arrives on time, and back."""
    span_s, ends_mps = b.time_s - a.time_s, (a.speed_mps + b.speed_mps) / 2
    ramp_s = max(1e-3, min(_RAMP_S, span_s / 2, length_m / ends_mps if ends_mps else span_s))
    cruise_mps = max(0.0, length_m - ends_mps * ramp_s) / (span_s - ramp_s)
    # The second half mirrors the first.
    end, side = (a, 1) if time_s - a.time_s < span_s / 2 else (b, -1)
    away_s = abs(time_s - end.time_s)
    eased = min(1.0, away_s / ramp_s)
    gain_mps = cruise_mps - end.speed_mps
    away_m = (end.speed_mps + gain_mps * eased / 2) * eased * ramp_s
    away_m += cruise_mps * max(0.0, away_s - ramp_s)
    share = min(1.0, away_m / length_m) if length_m else 0.0
    share = share if side > 0 else 1 - share
    here = blend(a, b, share)
    heading_deg = here.heading_deg
    if length_m > _JITTER_M:
        bearing_deg = degrees(atan2(*geo.between(*a[1:3], *b[1:3])))
        turn_deg = geo.wrap(bearing_deg - end.heading_deg) * min(1.0, away_s / _TURN_S)
        heading_deg = (end.heading_deg + turn_deg) % 360
    speed_mps, accel_mps2 = end.speed_mps + gain_mps * eased, side * gain_mps / ramp_s * (eased < 1)
    return Motion(time_s, *here[1:4], speed_mps, heading_deg, accel_mps2), share


class TracePath:
    """A vehicle on a trace, or `behind_m` after that one along the road. It parks at the end."""

    def __init__(self, trace: Trace, behind_m: float = 0.0, starts_s: float = 0.0) -> None:
        """`starts_s` is when in the run it is at the trace's first point."""
        self._trace = trace
        self._behind_m = behind_m
        self._starts_s = starts_s

    def at(self, time_s: float) -> Motion:
        if self._starts_s:
            return self._at(time_s - self._starts_s)._replace(time_s=time_s)
        return self._at(time_s)

    def _at(self, time_s: float) -> Motion:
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
            start_m, end_m = trace.distances_m[index - 1 : index + 1]
            if b.time_s - a.time_s > _GAP_S:
                leader, share = _across(a, b, end_m - start_m, time_s)
            else:
                share = (time_s - a.time_s) / (b.time_s - a.time_s)
                leader = blend(a, b, share)
                if trace.is_rough:
                    leader = leader._replace(accel_mps2=a.accel_mps2, yaw_rate_dps=a.yaw_rate_dps)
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
            index = min(bisect_left(trace.distances_m, distance_m), len(trace.points) - 1)
            start_m, end_m = trace.distances_m[index - 1 : index + 1]
            a, b = trace.points[index - 1 : index + 1]
            here = blend(a, b, (distance_m - start_m) / (end_m - start_m))
            turn_deg = geo.wrap(b.heading_deg - a.heading_deg)
            here = here._replace(yaw_rate_dps=turn_deg / (end_m - start_m) * leader.speed_mps)
        return here._replace(
            time_s=leader.time_s, speed_mps=leader.speed_mps, accel_mps2=leader.accel_mps2
        )
