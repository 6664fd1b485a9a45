"""Reading an NMEA 0183 log."""

import re
from collections import Counter
from datetime import date
from math import isfinite
from typing import Any

from v2v.mobility.clocks import DAY_S, unwrap
from v2v.mobility.fixes import KNOT_MPS, Fix, counted, plausible
from v2v.mobility.reading import ONLY, Reading

_ANY = re.compile(r"^(?!#).{0,200}?\$[A-Z]{5},", re.MULTILINE)
# Loggers put their own times before and after a sentence. A talker that starts with P is a vendor.
_USED = re.compile(r"\$(?!P)[A-Z]{2}(?:RMC|GGA|GNS|GLL|VTG),[^$*\r\n]{0,200}(\*[0-9A-F]{2})?", re.I)
_COMMENT = re.compile(r"^#[\t -~]*", re.MULTILINE)
_SAMPLE, _ENOUGH = 200_000, 10
_BY_MERIT = "RMC", "GGA", "GNS", "GLL"
_FAR_MORE = 3  # Times as many fixes, which outweighs merit.
_HEIGHT_S = 2.0  # How long a height serves for the RMCs after it.


def is_nmea(text: str) -> bool:
    sample = text[:_SAMPLE].replace("\r", "\n")
    return len(_ANY.findall(sample)) > min(_ENOUGH, len(sample.split("\n")) / 40)


class _Log:
    def __init__(self) -> None:
        self.fixes: dict[str, list[Fix]] = {kind: [] for kind in _BY_MERIT}  # By time of day.
        self.days: list[int | None] = []  # Of each RMC.
        self.void: Counter[str] = Counter()
        self._talkers: dict[str, str] = {}
        self._height: Fix | None = None
        self._awaiting: set[str] = set()  # The kinds whose last fix has yet to get a VTG.

    def add(self, sentence: Any) -> None:
        if (kind := sentence.sentence_type) == "VTG":
            course = _course(sentence.spd_over_grnd_kts, sentence.true_track)
            while self._awaiting:
                fixes = self.fixes[self._awaiting.pop()]
                fixes[-1] = Fix(*fixes[-1][:4], *course)
            return
        if _is_void(sentence):
            self.void[kind] += 1
            self._awaiting.discard(kind)
            return
        time, fixes, rmcs = sentence.timestamp, self.fixes[kind], self.fixes["RMC"]
        time_s = time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6
        if fixes and fixes[-1].unix_s == time_s and self._talkers[kind] != sentence.talker:
            return  # The same fix, from another constellation.
        fix = Fix(time_s, *_place(sentence))
        if kind in ("GGA", "GNS") and sentence.altitude not in (None, ""):
            # A BSM's elevation is above the ellipsoid, and a GGA's above the geoid.
            height_m = float(sentence.altitude) + float(sentence.geo_sep or 0)
            self._height = fix = fix._replace(elevation_m=plausible(height_m, None, None)[0])
            if rmcs and rmcs[-1].unix_s == time_s:
                rmcs[-1] = rmcs[-1]._replace(elevation_m=fix.elevation_m)
        elif self._height and (time_s - self._height.unix_s) % DAY_S <= _HEIGHT_S:
            fix = fix._replace(elevation_m=self._height.elevation_m)
        if kind == "RMC":
            fix = Fix(*fix[:4], *_course(sentence.spd_over_grnd, sentence.true_course))
            day = sentence.datestamp  # A receiver that does not know it yet may say 000000.
            self.days.append(day.toordinal() if isinstance(day, date) else None)
        else:
            self._awaiting.add(kind)
        self._talkers[kind] = sentence.talker
        fixes.append(fix)


def _is_void(sentence: Any) -> bool:
    if sentence.sentence_type == "GGA":
        return not sentence.gps_qual
    if sentence.sentence_type == "GNS":
        return not sentence.mode_indicator.strip("N")  # It has a letter for each constellation.
    return bool(sentence.status != "A")


def _place(sentence: Any) -> tuple[float, float]:
    lat_deg, lon_deg = sentence.latitude, sentence.longitude
    sided = sentence.lat_dir in ("N", "S") and sentence.lon_dir in ("E", "W")
    minutes = max(float(sentence.lat) % 100, float(sentence.lon) % 100)
    if not (sided and minutes <= 60 and abs(lat_deg) <= 90 and abs(lon_deg) <= 180):
        raise ValueError("no position")
    return lat_deg, lon_deg


def _course(knots: Any, heading_deg: Any) -> tuple[float | None, float | None]:
    speed_mps = None if knots is None or not isfinite(float(knots)) else float(knots) * KNOT_MPS
    return plausible(None, speed_mps, None if heading_deg is None else float(heading_deg))[1:]


def read_nmea(reading: Reading, text: str) -> None:
    """One fix for each valid RMC sentence or, if there are few, for each GGA, GNS or GLL."""
    import pynmea2

    text = _COMMENT.sub("", text if "\n" in text else text.replace("\r", "\n"))
    log, damaged, first_at = _Log(), 0, 0
    # Where sentences have checksums, one without is cut short.
    sums = [bool(match[1]) for match in _USED.finditer(text, 0, _SAMPLE)]
    checked = 2 * sum(sums) > len(sums)
    for match in _USED.finditer(text):
        try:
            if checked and not match[1]:
                raise ValueError("no checksum")
            log.add(pynmea2.parse(match[0]))
        except (ValueError, TypeError, AttributeError, OverflowError):
            damaged, first_at = damaged + 1, first_at if damaged else match.start()
    line = text.count("\n", 0, first_at) + 1
    most = max(map(len, log.fixes.values()))
    kind = next((kind for kind in _BY_MERIT if _FAR_MORE * len(log.fixes[kind]) > most), None)
    if kind is None:
        if log.void:
            advice = "Record again, once the receiver has a view of the sky."
            raise reading.error(f"every fix is void, so it has no position. {advice}")
        if damaged:
            problem = "a bad checksum or field, as in each of its RMC and GGA sentences"
            raise reading.error(f"{problem}. Copy the log again, unedited.", line)
        raise reading.error("has no RMC, GGA, GNS or GLL sentence. Set the receiver to send RMC.")
    if damaged:
        problem = f"left out {counted(damaged, 'damaged sentence')}, with a bad checksum or field"
        reading.notes.append(f"{problem}, from line {line:,}")
    if log.void[kind]:
        reading.notes.append(f"left out {counted(log.void[kind], 'void sentence')}, with no fix")
    if kind != "RMC":
        few = f"only {counted(n, 'valid RMC')}" if (n := len(log.days)) else "no valid RMC sentence"
        reading.notes.append(f"it has {few}, so its points are those of {kind}")
    fixes, days = log.fixes[kind], [day for day in log.days if day]
    times_s = [fix.unix_s for fix in fixes]
    if len(days) == len(fixes):
        times_s = [s + (day - days[0]) * DAY_S for s, day in zip(times_s, days, strict=True)]
        times_s = _without_date_slips(times_s)
    else:
        times_s = unwrap(times_s, DAY_S)
    reading.vehicles[ONLY] = [Fix(s, *fix[1:]) for s, fix in zip(times_s, fixes, strict=True)]


def _without_date_slips(times_s: list[float]) -> list[float]:
    """Some receivers change the date a moment before or after midnight, or correct it later."""
    steady, slip_s = times_s[:1], 0.0
    for time_s in times_s[1:]:
        step_s = time_s - slip_s - steady[-1]
        if abs(step_s) > DAY_S / 2 and 0 < step_s % DAY_S <= 5:
            slip_s += step_s - step_s % DAY_S
        steady.append(time_s - slip_s)
    return steady
