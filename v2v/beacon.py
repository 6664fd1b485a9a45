"""When a vehicle sends a BSM, and what it says: SAE J2945/1's cadence and Part II."""

from bisect import bisect_right
from collections.abc import Sequence
from math import hypot, isnan, radians
from random import Random
from typing import NamedTuple

from v2v import geo
from v2v._native.beacon import PathHistory
from v2v._native.wire import Bsm
from v2v.model import MS, SECOND, VEHICLE_LENGTH_M, VEHICLE_WIDTH_M, Header, Message, Motion, Path
from v2v.wire import j2735

INTERVAL_NS = 100 * MS
_JITTER_NS = 5 * MS

MAX_BSM_BYTES = 180
"""A BSM of ours with every optional field and a full path history."""

_WARM_UP_S = 20
# The path is predicted as straight below this speed or beyond this radius.
_TURNING_MPS, _STRAIGHT_RADIUS_M = 1.0, 2500.0
_BRAKING_MPS2 = -0.5
_LIGHTS = {0: 0, 1: j2735.LEFT_TURN_SIGNAL, -1: j2735.RIGHT_TURN_SIGNAL}


def _between(start: Motion, end: Motion) -> tuple[float, float]:
    return geo.between(start.lat_deg, start.lon_deg, end.lat_deg, end.lon_deg)


class PseudonymRule(NamedTuple):
    """SAE J2945/1: change after this long and this far from the last change, never in an event."""

    interval_s: float = 300
    distance_m: float = 2100
    shifts_s: Sequence[float] = ()  # When another driver takes over, which always changes it.


class Beacon:
    _header = Header()

    def __init__(
        self,
        path: Path,
        start_ns: int,
        end_ns: int,
        random: Random,
        rule: PseudonymRule,
        enters_s: float = 0.0,
    ) -> None:
        self.end_ns = end_ns
        self.interval_ns = INTERVAL_NS  # Congestion control may lengthen it.
        self.pseudonym = self.shift = 0
        self.is_live: bool = getattr(path, "is_live", False)
        self._path = path
        self._start_ns = start_ns
        self._random = random
        self._rule = rule
        self._begin_identity(path.at(enters_s))
        self.due_ns = start_ns + round(enters_s * SECOND) + random.randrange(INTERVAL_NS)
        # The vehicle was on the road before the run, so its first BSM has a history too.
        self.history = PathHistory(path.at(enters_s - _WARM_UP_S))
        for time_s in range(1 - _WARM_UP_S, 0):
            self.history.add(path.at(enters_s + time_s))

    def _begin_identity(self, motion: Motion) -> None:
        """Everything that names the vehicle changes together, or one part would link the rest."""
        self.address = b"\x02" + self._random.randbytes(5)  # Locally administered, unicast.
        self.id = self._random.getrandbits(32)
        self._count = self._random.randrange(128)
        self.header = self._header._replace(pseudonym=self.pseudonym, shift=self.shift)
        self._changed = motion

    def is_lost(self, now_ns: int) -> bool:
        """Whether a live path has no fix, without which there is nothing true to send."""
        return isnan(self._path.at((now_ns - now_ns % MS - self._start_ns) / SECOND).lat_deg)

    def fix(self, now_ns: int) -> tuple[int, Motion]:
        """A fix is taken on the millisecond, which is all that a message can say."""
        fix_ns, rule = now_ns - now_ns % MS, self._rule
        time_s = (fix_ns - self._start_ns) / SECOND
        motion = self._path.at(time_s)
        self.history.add(motion)
        shift = bisect_right(rule.shifts_s, time_s) if rule.shifts_s else 0
        if shift != self.shift or (
            motion.time_s - self._changed.time_s >= rule.interval_s
            and hypot(*_between(self._changed, motion)) >= rule.distance_m
            and not j2735.event_flags(motion)
        ):
            self.pseudonym, self.shift = self.pseudonym + 1, shift
            self._begin_identity(motion)
        return fix_ns, motion

    def take(self, now_ns: int) -> Message:
        bsm, motion = self.compose(now_ns)
        return Message("bsm", bytes(bsm), self.header, motion, self.id, bool(bsm.events))

    def schedule_next(self, now_ns: int) -> int:
        """Returns how many BSMs are left out because their time has already passed."""
        missed, interval_ns = 0, self.interval_ns
        if now_ns - self.due_ns >= interval_ns:
            missed = max(0, (min(now_ns, self.end_ns) - self.due_ns) // interval_ns)
        # The jitter adds up, so two vehicles that begin in step do not stay so.
        jitter_ns = self._random.randrange(2 * _JITTER_NS) - _JITTER_NS
        self.due_ns += (1 + missed) * interval_ns + jitter_ns
        return missed

    def compose(self, now_ns: int) -> tuple[Bsm, Motion]:
        fix_ns, motion = self.fix(now_ns)
        self._count = (self._count + 1) % 128
        yaw_rate = radians(motion.yaw_rate_dps)
        turning = _TURNING_MPS <= motion.speed_mps < abs(yaw_rate) * _STRAIGHT_RADIUS_M
        bsm = Bsm(
            count=self._count,
            id=self.id,
            sec_mark_ms=fix_ns // MS % 60_000,
            lat_deg=motion.lat_deg,
            lon_deg=motion.lon_deg,
            elevation_m=motion.elevation_m,
            speed_mps=motion.speed_mps,
            heading_deg=motion.heading_deg,
            accel_mps2=motion.accel_mps2,
            yaw_rate_dps=motion.yaw_rate_dps,
            braking=motion.accel_mps2 < _BRAKING_MPS2,
            width_m=VEHICLE_WIDTH_M,
            length_m=VEHICLE_LENGTH_M,
            events=j2735.event_flags(motion),
            lights=_LIGHTS[motion.turn_signal],
            path=self.history.offsets(),
            radius_m=motion.speed_mps / yaw_rate if turning else None,
        )
        return bsm, motion
