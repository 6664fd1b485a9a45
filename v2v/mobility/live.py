"""A path that is learnt as it is driven, from a receiver's fixes."""

import ipaddress
import re
from bisect import bisect_right
from collections.abc import Iterable
from math import cos, isnan, nan, radians, sin
from operator import attrgetter

from v2v import geo
from v2v.mobility.trace import blend
from v2v.model import Motion

GPSD, GPSD_PORT = "gpsd", 2947
STALE_S = 3.0  # A fix is carried on for this long, which outlasts a receiver's slowest rate.
_KEPT_S = 60.0  # The log asks where a vehicle was for up to 30 s.
_TIME_S = attrgetter("time_s")

Address = tuple[str, int]


def names_gpsd(text: str) -> bool:
    return text.strip().lower().partition(":")[0] == GPSD


def gpsd_address(text: str) -> Address:
    """From `gpsd`, `gpsd:PORT` or `gpsd://HOST:PORT`."""
    host, _, port = re.sub(r"^gpsd:?/*|/$", "", text.strip().lower()).partition(":")
    if host.isdecimal() and not port:
        host, port = "", host
    try:
        address = ipaddress.IPv4Address("127.0.0.1" if host in ("", "localhost") else host)
        if 0 < (number := int(port or GPSD_PORT)) < 65536:
            return str(address), number
    except ValueError:
        pass
    example = f"gpsd://127.0.0.1:{GPSD_PORT}"
    raise ValueError(f"`{text[:60]}` should be gpsd, or have an IPv4 address and port: {example}.")


def nowhere(time_s: float) -> Motion:
    return Motion(time_s, nan, nan, None, nan, nan)


def is_known(motion: Motion) -> bool:
    return not isnan(motion.lat_deg)


class LivePath:
    """While there is no fix, it is `nowhere`."""

    is_live = True

    def __init__(self, address: Address) -> None:
        self.address = address
        self._fixes: list[Motion] = []
        self._start = nowhere(0.0)

    def add(self, fixes: Iterable[Motion]) -> None:
        """Each replaces those that are no earlier. One that is `nowhere` says the fix is lost."""
        kept = self._fixes
        for fix in fixes:
            while kept and kept[-1].time_s >= fix.time_s:
                kept.pop()
            kept.append(fix)
            if fix.time_s <= 0 and is_known(fix):
                self._start = fix
        if kept and kept[0].time_s < kept[-1].time_s - 2 * _KEPT_S:
            del kept[: bisect_right(kept, kept[-1].time_s - _KEPT_S, key=_TIME_S)]

    def at(self, time_s: float) -> Motion:
        index = bisect_right(self._fixes, time_s, key=_TIME_S)
        fix = self._fixes[index - 1] if index else nowhere(time_s)
        if not is_known(fix) or time_s - fix.time_s > STALE_S:
            # A first message's path history has to start somewhere.
            return self._start._replace(time_s=time_s) if time_s <= 0 else nowhere(time_s)
        if index < len(self._fixes) and is_known(later := self._fixes[index]):
            span_s = later.time_s - fix.time_s
            if span_s <= STALE_S:
                between = blend(fix, later, (time_s - fix.time_s) / span_s)
                return between._replace(accel_mps2=fix.accel_mps2, yaw_rate_dps=fix.yaw_rate_dps)
        driven_m, heading = fix.speed_mps * (time_s - fix.time_s), radians(fix.heading_deg)
        lat_deg, lon_deg = geo.move(*fix[1:3], driven_m * sin(heading), driven_m * cos(heading))
        return fix._replace(time_s=time_s, lat_deg=lat_deg, lon_deg=lon_deg)
