"""Reading GPX 1.0 and 1.1."""

import contextlib
from itertools import pairwise
from math import isfinite, isnan, nan
from xml.parsers import expat

from v2v.errors import InputError
from v2v.mobility import clocks
from v2v.mobility.fixes import Fix, apart_m, plausible, speed_unit_mps
from v2v.mobility.reading import MAX_POINTS, ONLY, Reading

UNTIMED_MPS = 50 / 3.6
_MAX_DEPTH = 20
_OVERLAP_S = 2.0
_SAME_S = 0.001  # A route planner stamps every point with the time of the export, or with 0.
_BY_MERIT = {"trkpt": "track", "rtept": "route", "wpt": "waypoints"}
# GPX 1.1 has speed and course only as extensions.
_FIELDS = {"time": 0, "ele": 3, "speed": 4, "course": 5, "bearing": 5, "heading": 5}

_Line = tuple[str, list[Fix]]  # A track or a route, and its name.


class _Parser:
    def __init__(self, reading: Reading, skipped_lines: int) -> None:
        self.lines: dict[str, list[_Line]] = {kind: [] for kind in _BY_MERIT}
        self._reading, self._skipped_lines = reading, skipped_lines
        self._open: list[str] = []
        self._text: list[str] = []
        self._point: list[float | None] | None = None
        self._name, self._count = "", 0
        self._fixes: list[Fix] | None = None  # Of the track or route that is open.
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text, parser.CharacterDataHandler = True, self._text.append
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._entity

    def _error(self, problem: str) -> InputError:
        return self._reading.error(problem, self._parser.CurrentLineNumber + self._skipped_lines)

    def parse(self, text: str) -> None:
        try:
            self._parser.Parse(text, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            if self._open and "</gpx" not in text[-200:]:
                cause = "it is cut short"
            raise self._error(f"not valid GPX ({cause}). Export it again.") from None

    def _entity(self, *_: object) -> None:
        raise self._error("it defines an XML entity, which GPX has no use for. Remove the DOCTYPE.")

    def _start(self, tag: str, values: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if not self._open and tag != "gpx":
            advice = "Convert it, as with GPSBabel."
            if tag == "fcd-export":
                advice = "Save SUMO's data as a file, and name that in a fleet."
            raise self._error(f"<{tag[:40]}> is not GPX. {advice}")
        if len(self._open) > _MAX_DEPTH:
            raise self._error(f"nested over {_MAX_DEPTH} levels deep. Export it again.")
        if tag in ("trk", "rte"):
            self._name, self._fixes = "", None
        elif tag in _BY_MERIT:
            lat, lon = (self._number(key, values.get(key, "")) for key in ("lat", "lon"))
            if abs(lat) > 90 or abs(lon) > 180:
                raise self._error(f"{lat:g}, {lon:g} is not on Earth. Correct or remove the point.")
            self._point = [nan, lat, lon, None, None, None]
        self._open.append(tag)
        self._text.clear()

    def _end(self, _: str) -> None:
        tag, point = self._open.pop(), self._point
        if point is None:
            if tag == "name" and self._open[-1] in ("trk", "rte"):
                self._name = " ".join("".join(self._text).split())[:80]
        elif tag in _BY_MERIT:
            self._add(tag, point)
        elif tag in _FIELDS and (text := "".join(self._text).strip()):
            at = _FIELDS[tag]
            if self._open[-1] in _BY_MERIT:
                point[at] = self._value(tag, text)
            elif (known := point[at]) is None or isnan(known):
                with contextlib.suppress(InputError):  # An extension may mean anything by a name.
                    point[at] = self._value(tag, text)

    def _value(self, tag: str, text: str) -> float | None:
        if tag == "time":
            return self._time_s(text)
        return None if text.lower() == "nan" else self._number(tag, text)

    def _add(self, kind: str, point: list[float | None]) -> None:
        self._point, self._count, lines = None, self._count + 1, self.lines[kind]
        if self._count > MAX_POINTS:
            raise self._reading.too_many()
        if not lines or (kind != "wpt" and self._fixes is None):
            lines.append((self._name, []))
        self._fixes = lines[-1][1]
        self._fixes.append(Fix._make([*point[:3], *plausible(*point[3:])]))

    def _number(self, key: str, text: str) -> float:
        try:
            if isfinite(number := float(text.replace(",", "."))):
                return number
        except ValueError:
            pass
        raise self._error(f"`{key}` is `{text[:40]}`, which is not a number. Correct it.")

    def _time_s(self, text: str) -> float:
        try:
            return clocks.iso_s(text)
        except ValueError:
            example = "2024-05-01T12:00:00Z"
            raise self._error(f"`{text[:40]}` is not a time. Write it as {example}.") from None


def _in_mps(lines: list[_Line], notes: list[str]) -> list[_Line]:
    """Some apps write a speed in the unit that they show."""
    pairs = (pair for _, fixes in lines for pair in pairwise(fixes) if pair[0].speed_mps)
    moves = ((a.speed_mps, b.speed_mps, b[0] - a[0], apart_m(a, b)) for a, b in pairs)
    if (unit_mps := speed_unit_mps(moves, notes)) == 1:
        return lines
    return [
        (name, [fix._replace(speed_mps=fix[4] and fix[4] * unit_mps) for fix in fixes])
        for name, fixes in lines
    ]


def read_gpx(reading: Reading, text: str, interval_s: float | None) -> None:
    """Tracks that follow one another are one drive, and those that overlap are vehicles."""
    body = text.lstrip()
    parser = _Parser(reading, text.count("\n", 0, len(text) - len(body)))
    parser.parse(body)
    kind = next((kind for kind in _BY_MERIT if parser.lines[kind]), None)
    if kind is None:
        raise reading.error("has no track points, route or waypoints. Export the drive as a track.")
    if kind != "trkpt":
        reading.notes.append(f"it has no track, so the vehicle follows its {_BY_MERIT[kind]}")
    lines = parser.lines[kind]
    times_s = [fix[0] for _, fixes in lines for fix in fixes if not isnan(fix[0])]
    if len(times_s) > 1 and max(times_s) - min(times_s) < _SAME_S:
        reading.notes.append("its points all have the same time, which is not used")
        lines = [(name, [Fix(nan, *fix[1:]) for fix in fixes]) for name, fixes in lines]
    lines = _in_mps(lines, reading.notes)
    timed = [line for line in lines if not all(isnan(fix.unix_s) for fix in line[1])]
    spans_s = [(min(s), max(s)) for _, f in timed if (s := [p[0] for p in f if not isnan(p[0])])]
    order = sorted(range(len(timed)), key=spans_s.__getitem__)
    if any(spans_s[b][0] < spans_s[a][1] - _OVERLAP_S for a, b in pairwise(order)):
        reading.notes.append(f"its {len(lines):,} tracks overlap in time, so each is a vehicle")
        if len(timed) < len(lines):
            raise reading.error("some tracks have times and some have none. Remove the latter.")
        for number, (name, fixes) in enumerate(lines, 1):
            unique = (
                name if name and name not in reading.vehicles else f"{name or 'track'}#{number}"
            )
            reading.vehicles[unique] = clocks.fill_times(fixes, UNTIMED_MPS, reading.notes)
        return
    if len(lines) > 1:
        reading.notes.append(f"its {len(lines):,} {_BY_MERIT[kind]}s are driven one after another")
    if len(timed) == len(lines):
        lines = [timed[index] for index in order]
    fixes = [fix for _, line in lines for fix in line]
    reading.has_times = bool(timed)
    if timed:
        fixes = clocks.fill_times(fixes, UNTIMED_MPS, reading.notes)
    elif interval_s:
        reading.notes.append(f"it has no times, so its points are {interval_s:g} s apart")
        reading.if_too_fast = "Raise the interval."
        fixes = [Fix(index * interval_s, *fix[1:]) for index, fix in enumerate(fixes)]
    else:
        advice = "`trace_interval_s` sets the time between points instead"
        reading.notes.append(f"it has no times, so it is driven at 50 km/h; {advice}")
        fixes = clocks.fill_times([Fix(0.0, *fixes[0][1:]), *fixes[1:]], UNTIMED_MPS, [])
    reading.vehicles[ONLY] = fixes
