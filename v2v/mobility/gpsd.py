"""gpsd's reports, as gpsd_json(5) describes them, turned into fixes on this host's clock."""

from collections import deque
from datetime import UTC, datetime
from math import atan2, degrees, hypot

import msgspec

from v2v import geo
from v2v.mobility.fixes import MAX_SPEED_MPS, STANDING_MPS, STILL_M, plausible
from v2v.mobility.live import STALE_S, nowhere
from v2v.model import Motion

WATCH = b'?WATCH={"enable":true,"json":true};\n'
MAX_LINE_BYTES = 65_536  # gpsd's own are under 11,000.
_MIN_INTERVAL_S = 0.01
# A report that is stamped this little before it came shows that the host's clock is right.
_SYNCED_S = 1.0
# Over a shorter time, the noise in a speed would pass for hard braking.
_RATES_OVER_S = 0.9
_FIX_2D = 2


class _Report(msgspec.Struct):
    kind: str = msgspec.field(name="class")
    device: str | None = None
    mode: int = 0
    time: str | float | None = None
    lat: float | None = None
    lon: float | None = None
    above_ellipsoid_m: float | None = msgspec.field(name="altHAE", default=None)
    alt: float | None = None
    geoid_m: float = msgspec.field(name="geoidSep", default=0.0)
    speed: float | None = None
    track: float | None = None

    @property
    def unix_s(self) -> float | None:
        if not isinstance(self.time, str):
            return self.time
        time = datetime.fromisoformat(self.time)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()

    @property
    def elevation_m(self) -> float | None:
        if self.above_ellipsoid_m is None and self.alt is not None:
            return self.alt + self.geoid_m
        return self.above_ellipsoid_m


class Reports:
    def __init__(self) -> None:
        self.understood = self.damaged = 0
        self._decode = msgspec.json.Decoder(_Report).decode
        self._device: str | None = None
        self._recent: deque[Motion] = deque()  # Since the fix was last lost.
        self._epoch_s: float | None = None  # The receiver's own time for the latest of those.
        self._lags_s: deque[float] = deque(maxlen=10)
        self._heading_deg = 0.0

    def read(self, line: bytes, now_s: float, unix_s: float) -> Motion | None:
        """A fix, timed as `now_s` is; `nowhere` if the fix is lost; or None if there is no news."""
        try:
            report = self._decode(line)
            epoch_s = report.unix_s if report.kind == "TPV" else None
        except (ValueError, RecursionError, OverflowError, msgspec.DecodeError):
            self.damaged += bool(line.strip())
            return None
        self.understood += 1
        if self._recent and now_s - self._recent[-1].time_s > STALE_S:
            self._recent.clear()
        # Of several receivers, one is followed for as long as it has a fix.
        if report.kind != "TPV" or (self._recent and report.device != self._device):
            return None
        if report.mode < _FIX_2D:
            was_known, self._recent = bool(self._recent), deque()
            return nowhere(now_s) if was_known else None
        if report.lat is None or report.lon is None or report.lat == report.lon == 0:
            return None
        if abs(report.lat) > 90 or abs(report.lon) > 180:
            self.damaged += 1
            return None
        time_s = self._time_s(epoch_s, now_s, unix_s)
        if time_s is None:
            return None
        self._device, self._epoch_s = report.device, epoch_s
        return self._complete(report, Motion(time_s, report.lat, report.lon, None, 0.0, 0.0))

    def _time_s(self, epoch_s: float | None, now_s: float, unix_s: float) -> float | None:
        if epoch_s is not None and epoch_s == self._epoch_s:  # The same fix, with more to it.
            return self._recent.pop().time_s if self._recent else None
        age_s = 0.0
        if epoch_s is not None:
            if self._lags_s and abs(unix_s - epoch_s - min(self._lags_s)) > STALE_S:
                self._lags_s.clear()
            self._lags_s.append(unix_s - epoch_s)
            least_s = min(self._lags_s)
            age_s = self._lags_s[-1] - (0.0 if 0 <= least_s < _SYNCED_S else least_s)
        if self._recent and now_s - age_s < self._recent[-1].time_s + _MIN_INTERVAL_S:
            return None
        return now_s - age_s

    def _complete(self, report: _Report, fix: Motion) -> Motion:
        """Derive what the report leaves out."""
        recent = self._recent
        while len(recent) > 1 and fix.time_s - recent[1].time_s >= _RATES_OVER_S:
            recent.popleft()
        elevation_m, speed_mps, heading_deg = plausible(
            report.elevation_m, report.speed, report.track
        )
        span_s = fix.time_s - recent[0].time_s if recent else 0.0
        step = geo.between(*recent[0][1:3], *fix[1:3]) if recent else (0.0, 0.0)
        moved = STILL_M < hypot(*step) < MAX_SPEED_MPS * span_s
        if speed_mps is None:
            speed_mps = hypot(*step) / span_s if moved else 0.0
        if heading_deg is None:
            drives = moved and speed_mps >= STANDING_MPS
            heading_deg = degrees(atan2(*step)) if drives else self._heading_deg
        self._heading_deg = heading_deg % 360
        fix = Motion(*fix[:3], elevation_m, speed_mps, self._heading_deg)
        if span_s >= _RATES_OVER_S:
            fix = fix._replace(
                accel_mps2=(speed_mps - recent[0].speed_mps) / span_s,
                yaw_rate_dps=geo.wrap(heading_deg - recent[0].heading_deg) / span_s,
            )
        recent.append(fix)
        return fix
