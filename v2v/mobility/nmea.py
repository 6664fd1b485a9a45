"""Reading an NMEA 0183 log."""

import re
from collections import Counter
from math import isfinite
from typing import Any

from v2v.mobility.clocks import DAY_S, unwrap
from v2v.mobility.fixes import Fix, counted, plausible
from v2v.mobility.reading import ONLY, Reading

KNOT_MPS = 1852 / 3600
_ANY = re.compile(r"^(?!#).{0,200}?\$[A-Z]{5},", re.MULTILINE)
# Loggers put their own times before and after a sentence. A talker that starts with P is a vendor.
_USED = re.compile(r"\$(?!P)[A-Z]{2}(?:RMC|GGA|GLL|VTG),[^$*\r\n]{0,200}(\*[0-9A-F]{2})?", re.I)
_SAMPLE = 200_000
_BY_MERIT = "RMC", "GGA", "GLL"


def is_nmea(text: str) -> bool:
    sample = text[:_SAMPLE].replace("\r", "\n")
    return len(_ANY.findall(sample)) > len(sample.split("\n")) / 40


class _Log:
    def __init__(self) -> None:
        self.fixes: dict[str, list[Fix]] = {kind: [] for kind in _BY_MERIT}  # By time of day.
        self.days: list[int | None] = []  # Of each RMC.
        self.void: Counter[str] = Counter()
        self._talkers: dict[str, str] = {}

    def add(self, sentence: Any) -> None:
        if (kind := sentence.sentence_type) == "VTG":
            course = _course(sentence.spd_over_grnd_kts, sentence.true_track)
            for fixes in filter(None, (self.fixes["GGA"], self.fixes["GLL"])):
                fixes[-1] = Fix(*fixes[-1][:4], *course)
            return
        if not (sentence.gps_qual if kind == "GGA" else sentence.status == "A"):
            self.void[kind] += 1
            return
        time, fixes, rmcs = sentence.timestamp, self.fixes[kind], self.fixes["RMC"]
        time_s = time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6
        if fixes and fixes[-1].unix_s == time_s and self._talkers[kind] != sentence.talker:
            return  # The same fix, from another constellation.
        fix = Fix(time_s, *_place(sentence))
        if kind == "GGA" and sentence.altitude is not None:
            # A BSM's elevation is above the ellipsoid, and a GGA's above the geoid.
            height_m = float(sentence.altitude) + float(sentence.geo_sep or 0)
            fix = fix._replace(elevation_m=plausible(height_m, None, None)[0])
            if rmcs and rmcs[-1].unix_s == time_s:
                rmcs[-1] = rmcs[-1]._replace(elevation_m=fix.elevation_m)
        elif kind == "RMC":
            heights = [one.elevation_m for one in self.fixes["GGA"][-1:] if one.unix_s == time_s]
            course = _course(sentence.spd_over_grnd, sentence.true_course)
            fix = Fix(*fix[:3], heights[0] if heights else None, *course)
            self.days.append(date.toordinal() if (date := sentence.datestamp) else None)
        self._talkers[kind] = sentence.talker
        fixes.append(fix)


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
    """One fix for each valid RMC sentence or, if there is none, for each GGA or GLL."""
    import pynmea2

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
    kind = next((kind for kind in _BY_MERIT if log.fixes[kind]), None)
    if kind is None:
        if log.void:
            advice = "Record again, once the receiver has a view of the sky."
            raise reading.error(f"every fix is void, so it has no position. {advice}")
        if damaged:
            problem = "a bad checksum or field, as in each of its RMC and GGA sentences"
            raise reading.error(f"{problem}. Copy the log again, unedited.", line)
        raise reading.error("has no RMC, GGA or GLL sentence. Set the receiver to send RMC.")
    if damaged:
        problem = f"left out {counted(damaged, 'damaged sentence')}, with a bad checksum or field"
        reading.notes.append(f"{problem}, from line {line:,}")
    if log.void[kind]:
        reading.notes.append(f"left out {counted(log.void[kind], 'void sentence')}, with no fix")
    if kind != "RMC":
        reading.notes.append(f"it has no valid RMC sentence, so its points are those of {kind}")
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
