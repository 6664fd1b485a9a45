"""Six safety applications, which say whether a remote vehicle is a threat.

The AVoD paper names the applications, zones and directions without defining them. The definitions
and thresholds here are ours, and docs/policies.md lists them. All geometry is in the local
vehicle's frame: x forward and y left, in metres between centres.
"""

from dataclasses import dataclass
from math import cos, inf, radians, sin, sqrt

from v2v import geo
from v2v._native.wire import Bsm
from v2v.model import MS, VEHICLE_LENGTH_M, Ego, Threat
from v2v.wire import j2735

_CONTROL_LOSS = (
    j2735.ABS_ACTIVATED | j2735.TRACTION_CONTROL_LOSS | j2735.STABILITY_CONTROL_ACTIVATED
)


@dataclass(frozen=True, slots=True)
class Thresholds:
    half_lane_m: float = 1.8
    beside_m: float = 5.0
    next_lane_m: float = 5.4
    two_lanes_m: float = 9.0
    range_m: float = 150.0
    blind_spot_m: float = 10.0
    moving_mps: float = 0.5
    turning_mps: float = 10.0
    hard_braking_mps2: float = j2735.HARD_BRAKING_MPS2
    collision_s: float = 3.0
    crossing_s: float = 4.0
    crossing_gap_s: float = 1.5


class Detector:
    def __init__(self, thresholds: Thresholds) -> None:
        self._limits = thresholds
        self._ego: Ego | None = None

    def _look_from(self, ego: Ego) -> None:
        self._ego = ego
        heading = radians(ego.motion.heading_deg)
        self._view = *geo.metres_per_degree(ego.motion.lat_deg), sin(heading), cos(heading)
        self._sec_mark_ms = ego.time_ns / MS % 60_000

    def threat(self, bsm: Bsm, ego: Ego) -> Threat | None:
        """The first application that applies. A BSM without a position is no threat."""
        position = bsm.position_deg
        if position is None:
            return None
        if ego is not self._ego:
            self._look_from(ego)
        own = ego.motion
        per_east, per_north, to_east, to_north = self._view
        east = ((position[1] - own.lon_deg + 180) % 360 - 180) * per_east
        north = (position[0] - own.lat_deg) * per_north
        x, y = east * to_east + north * to_north, north * to_east - east * to_north

        # Without a heading there is no direction, but the vehicle may still stand in the way.
        speed, heading, sec_mark_ms = bsm.speed_mps or 0.0, bsm.heading_deg, bsm.sec_mark_ms
        turn_deg = 0.0 if heading is None else (own.heading_deg - heading + 180) % 360 - 180
        turn = radians(turn_deg)  # Counter-clockwise.
        forward_mps, left_mps = speed * cos(turn), speed * sin(turn)
        if sec_mark_ms is not None:
            age_s = ((self._sec_mark_ms - sec_mark_ms + 30_000) % 60_000 - 30_000) / 1000
            x += forward_mps * age_s
            y += left_mps * age_s

        if -45 <= turn_deg <= 45:
            direction = "same"
        elif -135 < turn_deg < 135:
            direction = "left" if turn_deg > 0 else "right"
        else:
            direction = "opposite"
        found = self._in_line(bsm, ego, x, y, direction, forward_mps, speed)
        if found is None and direction in ("left", "right"):
            found = self._crossing(own.speed_mps, x, y, forward_mps, left_mps, speed)
        return found and Threat(found[0], self._zone(x, y), direction, found[1])

    def _zone(self, x: float, y: float) -> str:
        limits = self._limits
        row = "forward" if x > limits.beside_m else "rear" if x < -limits.beside_m else "beside"
        if abs(y) > limits.half_lane_m:
            return f"{'left' if y > 0 else 'right'}-{row}"
        return "centre-forward" if x >= 0 else "centre-rear"

    def _in_line(
        self, bsm: Bsm, ego: Ego, x: float, y: float, direction: str, forward: float, speed: float
    ) -> tuple[str, float] | None:
        """The applications that watch the road along the local vehicle's heading."""
        limits, aside = self._limits, abs(y)
        if aside > limits.two_lanes_m:
            return None
        own = ego.motion
        same = direction == "same"
        accel = bsm.accel_mps2 or 0.0

        if x >= 0 and aside <= limits.half_lane_m and (same or speed < limits.moving_mps):
            urgency_s = _closing_time_s(
                _gap_m(bsm, x), own.speed_mps, forward, accel if same else 0.0
            )
            if urgency_s <= limits.collision_s:
                return "FCW", urgency_s
        if 0 < x <= limits.range_m:
            events = bsm.events
            braking = events & j2735.HARD_BRAKING or -accel > limits.hard_braking_mps2
            if braking and same and aside <= limits.next_lane_m:
                return "EEBL", _time_s(_gap_m(bsm, x), own.speed_mps)
            if events & _CONTROL_LOSS and (same or direction == "opposite"):
                return "CLW", _time_s(_gap_m(bsm, x), own.speed_mps)
        if (
            direction == "opposite"
            and own.turn_signal > 0
            and own.speed_mps <= limits.turning_mps
            and x > limits.beside_m
            and y > limits.half_lane_m
            and (urgency_s := _time_s(x, own.speed_mps + speed)) <= limits.crossing_s
        ):
            return "LTA", urgency_s
        if same and x <= 0 and limits.half_lane_m < aside <= limits.next_lane_m:
            signalling = own.turn_signal * y > 0
            if x >= -limits.blind_spot_m:
                return "BSW/LCW", 0.0 if signalling else limits.collision_s
            urgency_s = _time_s(_gap_m(bsm, x), forward - own.speed_mps)
            if signalling and urgency_s <= limits.collision_s:
                return "BSW/LCW", urgency_s
        return None

    def _crossing(
        self, own_mps: float, x: float, y: float, forward: float, left: float, speed: float
    ) -> tuple[str, float] | None:
        limits = self._limits
        if min(own_mps, speed) <= limits.moving_mps:
            return None
        remote_s = -y / left
        own_s = (x + forward * remote_s) / own_mps
        soon = min(own_s, remote_s) >= 0 and max(own_s, remote_s) <= limits.crossing_s
        return ("IMA", own_s) if soon and abs(own_s - remote_s) <= limits.crossing_gap_s else None


def _gap_m(bsm: Bsm, x: float) -> float:
    return max(0.0, abs(x) - (VEHICLE_LENGTH_M + (bsm.length_m or VEHICLE_LENGTH_M)) / 2)


def _time_s(distance_m: float, speed_mps: float) -> float:
    return distance_m / speed_mps if speed_mps > 0 else inf


def _closing_time_s(gap_m: float, own_mps: float, lead_mps: float, lead_mps2: float) -> float:
    """When the gap closes, if we hold our speed and the lead its acceleration until it stops."""
    closing_mps = own_mps - lead_mps
    discriminant = closing_mps**2 - 2 * lead_mps2 * gap_m
    if discriminant < 0:
        return inf
    time_s = _time_s(2 * gap_m, closing_mps + sqrt(discriminant))
    if lead_mps2 < 0 and time_s > lead_mps / -lead_mps2:
        return _time_s(gap_m + lead_mps**2 / (-2 * lead_mps2), own_mps)
    return time_s
