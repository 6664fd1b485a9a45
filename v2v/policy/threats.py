"""Six safety applications, which say whether a remote vehicle is a threat.

The AVoD paper names the applications, zones and directions without defining them. The definitions
and thresholds are ours, and docs/safety.md lists them. They run for every message of a flood, so
the rules themselves are in native/python/src/threats.rs.
"""

from dataclasses import dataclass
from math import isnan

from v2v import geo
from v2v._native.geometry import Rules, Viewpoint
from v2v._native.wire import Bsm
from v2v.model import MS, VEHICLE_LENGTH_M, Ego, Motion, Threat
from v2v.wire import j2735


@dataclass(frozen=True, slots=True)
class Thresholds:
    half_lane_m: float = 1.8
    beside_m: float = 5.0
    same_deg: float = 45.0
    opposite_deg: float = 135.0
    moving_mps: float = 0.5
    fcw_s: float = 3.0
    eebl_range_m: float = 150.0
    eebl_aside_m: float = 5.4
    eebl_brake_mps2: float = j2735.HARD_BRAKING_MPS2
    clw_range_m: float = 150.0
    clw_aside_m: float = 9.0
    ima_s: float = 4.0
    ima_gap_s: float = 1.5
    lta_s: float = 4.0
    lta_speed_mps: float = 10.0
    lta_aside_m: float = 9.0
    bsw_behind_m: float = 10.0
    bsw_aside_m: float = 5.4
    bsw_urgency_s: float = 3.0
    lcw_s: float = 3.0


def _nothing(bsm: Bsm, /) -> None:
    return None


class Detector:
    def __init__(self, thresholds: Thresholds) -> None:
        self._rules = Rules(thresholds, VEHICLE_LENGTH_M)
        self._ego: Ego | None = None
        self._local: Motion | None = None

    def _look_from(self, own: Motion, sec_mark_ms: float) -> Viewpoint:
        place, scale = (own.lat_deg, own.lon_deg), geo.metres_per_degree(own.lat_deg)
        return Viewpoint(
            self._rules, place, scale, own.heading_deg, own.speed_mps, own.turn_signal, sec_mark_ms
        )

    def threat(self, bsm: Bsm, ego: Ego) -> Threat | None:
        """The first application that applies. A BSM without a position is no threat."""
        if ego is not self._ego:
            self._ego = ego
            view = self._look_from(ego.motion, ego.time_ns % (60_000 * MS) / MS)
            # Nor is anything a threat to a vehicle that has lost its fix.
            self._claimed = _nothing if isnan(ego.motion.lat_deg) else view.claimed
        found = self._claimed(bsm)
        return None if found is None else Threat(*found)

    def true_threat(self, remote: Motion, local: Motion) -> Threat | None:
        """What `threat` would say of a BSM that gave `remote` truly, and without rounding."""
        if local is not self._local:
            self._local, self._actual = local, self._look_from(local, 0.0).actual
        found = self._actual(
            (remote.lat_deg, remote.lon_deg),
            remote.heading_deg,
            remote.speed_mps,
            remote.accel_mps2,
            j2735.event_flags(remote),
            local.time_s - remote.time_s,
        )
        return None if found is None else Threat(*found)
