"""A vehicle that drives to a script of manoeuvres, and those that follow it.

Speed is a function of time and steering of distance. So a turn keeps its radius under braking, a
vehicle that stands does not spin, and followers brake when the first does but steer where it did.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from math import degrees, inf, radians
from typing import NamedTuple

from v2v.mobility import indicators
from v2v.mobility.indicators import Span
from v2v.mobility.road import Bend, Road, lane_change
from v2v.mobility.speed import Odometer, SpeedChange
from v2v.model import Motion, Path

LEFT, RIGHT = 1, -1


class Turn(NamedTuple):
    at_s: float
    side: int
    angle_deg: float
    radius_m: float
    signal_ahead_s: float | None = None

    def bends(self, odometer: Odometer) -> Sequence[Bend]:
        from_m = odometer.at(self.at_s).distance_m
        to_m = from_m + radians(self.angle_deg) * self.radius_m
        return [Bend(from_m, to_m, -self.side / self.radius_m)]


class LaneChange(NamedTuple):
    at_s: float
    side: int
    offset_m: float
    duration_s: float
    signal_ahead_s: float | None = None

    def bends(self, odometer: Odometer) -> Sequence[Bend]:
        from_m, to_m = (odometer.at(self.at_s + s).distance_m for s in (0, self.duration_s))
        return lane_change(from_m, to_m, -self.side * self.offset_m)


class Script(NamedTuple):
    speeds: Sequence[SpeedChange] = ()
    steering: Sequence[Turn | LaneChange] = ()
    # One that lasts for ever goes off when the next manoeuvre to its side ends. Side 0 is off.
    signals: Sequence[Span] = ()
    control_loss: Sequence[Span] = ()


class Course:
    """What the vehicles of one `count` share."""

    def __init__(
        self, start_deg: tuple[float, float], speed_mps: float, heading_deg: float, script: Script
    ) -> None:
        self.odometer = Odometer(speed_mps, script.speeds)
        self._steering = [(one, one.bends(self.odometer)) for one in script.steering]
        self.road = Road(start_deg, heading_deg, (b for _, bends in self._steering for b in bends))

    def manoeuvres(self, behind_m: float) -> Iterator[tuple[Span, float | None]]:
        """When a vehicle this far behind steers to each side, and how long before it signals."""
        reaches_s = self.odometer.reaches_s
        for one, bends in self._steering:
            from_s = reaches_s(bends[0].from_m + behind_m) if behind_m else one.at_s
            to_s = reaches_s(bends[-1].to_m + behind_m)
            if from_s < inf:
                yield Span(from_s, to_s, one.side), one.signal_ahead_s


class CoursePath:
    def __init__(self, course: Course, behind_m: float = 0.0) -> None:
        self._odometer, self._road = course.odometer, course.road
        self._behind_m = behind_m

    def at(self, time_s: float) -> Motion:
        _, distance_m, speed_mps, accel_mps2 = self._odometer.at(time_s)
        lat_deg, lon_deg, heading_deg, curvature = self._road.at(distance_m - self._behind_m)
        yaw_rate_dps = degrees(curvature * speed_mps)
        return Motion(
            time_s, lat_deg, lon_deg, None, speed_mps, heading_deg, accel_mps2, yaw_rate_dps
        )


def follow(course: Course | Path, script: Script, behind_m: float = 0.0) -> Path:
    """The path of a vehicle this far behind the first, with its signals and flags."""
    path: Path
    if isinstance(course, Course):
        path, manoeuvres = CoursePath(course, behind_m), list(course.manoeuvres(behind_m))
    else:
        path, manoeuvres = course, []
    signals = [m._replace(from_s=m.from_s - s) for m, s in manoeuvres if s is not None]
    ends_s = {
        side: [*sorted(m.to_s for m, _ in manoeuvres if m.value == side), inf]
        for side in (LEFT, RIGHT, 0)
    }
    for signal in script.signals:
        ends = ends_s[signal.value]
        to_s = ends[bisect_right(ends, signal.from_s)] if signal.to_s == inf else signal.to_s
        signals.append(signal._replace(to_s=to_s))
    if not (signals or script.control_loss):
        return path
    control_loss = indicators.flags(script.control_loss)
    return indicators.IndicatingPath(path, indicators.stalk(signals), control_loss)
