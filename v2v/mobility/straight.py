"""A constant heading, at a speed that braking events lower."""

from bisect import bisect_right
from collections.abc import Iterable
from math import cos, radians, sin
from typing import NamedTuple

from v2v import geo
from v2v.model import Motion


class _Leg(NamedTuple):
    """A stretch of constant acceleration, by the state at its start."""

    time_s: float
    distance_m: float
    speed_mps: float
    accel_mps2: float

    def at(self, time_s: float) -> "_Leg":
        elapsed_s = time_s - self.time_s
        speed_mps = max(0.0, self.speed_mps + self.accel_mps2 * elapsed_s)
        distance_m = self.distance_m + (self.speed_mps + speed_mps) / 2 * elapsed_s
        return _Leg(time_s, distance_m, speed_mps, self.accel_mps2)


class StraightPath:
    def __init__(
        self,
        start_deg: tuple[float, float],
        speed_mps: float,
        heading_deg: float,
        braking: Iterable[tuple[float, float, float]] = (),
        behind_m: float = 0.0,
    ) -> None:
        """Each braking event is a time, a deceleration, and the speed at which it ends."""
        self._start_deg = start_deg
        self._heading_deg = heading_deg % 360
        self._east, self._north = sin(radians(heading_deg)), cos(radians(heading_deg))
        legs = [_Leg(0.0, -behind_m, speed_mps, 0.0)]
        for at_s, brake_mps2, to_mps in sorted(braking):
            # An event takes over from one that is still going on.
            legs = [leg for leg in legs if leg.time_s <= at_s]
            now = legs[-1].at(at_s)
            braked = now._replace(accel_mps2=-brake_mps2)
            end_s = at_s + max(0.0, now.speed_mps - to_mps) / brake_mps2
            legs += [braked, braked.at(end_s)._replace(accel_mps2=0.0)]
        self._legs = legs
        self._starts_s = [leg.time_s for leg in legs[1:]]

    def at(self, time_s: float) -> Motion:
        leg = self._legs[bisect_right(self._starts_s, time_s)]
        _, distance_m, speed_mps, accel_mps2 = leg.at(time_s)
        lat, lon = geo.move(*self._start_deg, distance_m * self._east, distance_m * self._north)
        return Motion(time_s, lat, lon, None, speed_mps, self._heading_deg, accel_mps2)
