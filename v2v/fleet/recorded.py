"""The drives that a fleet names, in files or live from gpsd, and the trips that come of them."""

from collections.abc import Iterator
from math import inf
from pathlib import Path

from v2v.fleet.document import Document
from v2v.fleet.schema import Fleet, Vehicle
from v2v.mobility.files import read
from v2v.mobility.lanes import Trip
from v2v.mobility.live import LivePath, gpsd_address
from v2v.mobility.reading import DEGREES, Place
from v2v.mobility.trace import Trace, TracePath
from v2v.text import choose_from, printable
from v2v.v2verifier.words import listed

_Source = tuple[str, str | None, float | None]


def _source(vehicle: Vehicle) -> _Source:
    return str(vehicle.trace), vehicle.coordinates, vehicle.trace_interval_s


class Drives:
    def __init__(self, fleet: Fleet, document: Document) -> None:
        self._fleet, self._document = fleet, document
        self._chosen: dict[_Source, set[str | None]] = {}
        for index, vehicle in enumerate(fleet.vehicles):
            if vehicle.from_gpsd:
                self._check_live(index)
            elif vehicle.trace and not vehicle.from_sumo:
                self._chosen.setdefault(_source(vehicle), set()).add(vehicle.trace_id)
        self._readings = {one: read(Path(one[0]), *one[1:]) for one in self._chosen}
        self._traces: dict[_Source, dict[str, Trace]] = {}
        self.starts = [one.first for one in self._readings.values() if one.coordinates == DEGREES]
        self.notes: list[str] = []

    def place(self, origin: Place) -> None:
        """Files in a projection's metres share a frame too: the first one's."""
        far = next((one.first for one in self._readings.values() if one.is_far), None)
        files: dict[str, list[str]] = {}  # By what is said of them.
        for source, reading in self._readings.items():
            self._traces[source] = traces = reading.traces(origin, far)
            for note in reading.remarks(traces):
                files.setdefault(note, []).append(reading.path.name)
        for note, names in files.items():
            self.notes.append(f"{'Each of ' * (len(names) > 1)}{listed(names)}: {note}.")

    def _check_live(self, index: int) -> None:
        fleet, keys = self._fleet, ("vehicles", index, "trace")
        if not fleet.link.live:
            problem = f"gpsd's fixes come in real time, which `link.kind: {fleet.link.kind}` lacks"
            advice = "Use a live link, or name a recording: `v2v trace gpsd` and each run make one."
            raise self._document.error(keys, f"{problem}. {advice}")
        others = {
            "an `attack`": any(vehicle.attack for vehicle in fleet.vehicles),
            "`queries`": fleet.queries,
            "`group_leader`": fleet.group_leader,
        }
        for what in filter(others.get, others):
            problem = f"{what} must know where each vehicle is throughout, and a fix can be lost"
            raise self._document.error(keys, f"{problem}. Remove it, or name a recorded trace.")

    def trips(self, vehicle: Vehicle, index: int) -> Iterator[Trip]:
        """They are named as in the file if the entry stands for several, and otherwise not."""
        if vehicle.from_gpsd:
            yield Trip("", LivePath(gpsd_address(str(vehicle.trace))))
            return
        source, keys = _source(vehicle), ("vehicles", index)
        traces, name = self._traces[source], Path(source[0]).name
        if vehicle.trace_id and vehicle.trace_id not in traces:
            ids = [printable(one) for one in traces if one][:20]
            advice = choose_from(vehicle.trace_id, ids) if ids else "It has only one. Remove this."
            problem = f"{name} has no vehicle `{vehicle.trace_id[:60]}`. {advice}"
            raise self._document.error((*keys, "trace_id"), problem)
        several = len(traces) > 1
        crowd = several and not vehicle.trace_id
        if crowd and (vehicle.count > 1 or vehicle.attack):
            problem = f"missing. {name} has {len(traces):,} vehicles, so name the one to follow."
            raise self._document.error((*keys, "trace_id"), problem)
        zero_s = self._readings[source].zero_s(traces)
        begin_s = min(one.start_s for one in traces.values()) - zero_s
        begin_s = begin_s if vehicle.begin_s is None else vehicle.begin_s
        found = False
        for key in [vehicle.trace_id] if vehicle.trace_id else traces:
            trace = traces[key]
            from_s = round(trace.start_s - zero_s - begin_s, 6)
            to_s = from_s + trace.times_s[-1]
            if (crowd and key in self._chosen[source]) or (to_s <= 0 and (several or begin_s)):
                continue
            if several and from_s >= self._fleet.duration_s:
                continue
            if not several and to_s < self._fleet.duration_s:
                self.notes.append(f"{name} ends at {to_s:g} s, and its vehicle stops there.")
            found, stay_s = True, (max(0.0, from_s), to_s) if several else (0.0, inf)
            for place in range(vehicle.count):
                path = TracePath(trace, place * vehicle.spacing_m, from_s)
                suffix = printable(key) if crowd else str(place + 1) * (vehicle.count > 1)
                yield Trip(suffix, path, *stay_s)
        if not found:
            problem = "nobody is left in this part of it. `v2v trace` lists ids and times."
            raise self._document.error((*keys, "trace"), problem)
