"""The traces and SUMO data that a fleet names, each read once, and the trips that come of them."""

from collections.abc import Iterator
from math import inf

from v2v import geo
from v2v.fleet import manoeuvres, roads
from v2v.fleet.document import Document
from v2v.fleet.recorded import Drives
from v2v.fleet.schema import Fleet, Vehicle
from v2v.fleet.traffic import Traffic
from v2v.mobility.course import Course, follow
from v2v.mobility.lanes import Trip
from v2v.mobility.reading import DEFAULT_ORIGIN
from v2v.mobility.tracks import Window, record


class Sources:
    def __init__(self, fleet: Fleet, document: Document) -> None:
        self._fleet, self._document = fleet, document
        self._drives = Drives(fleet, document)
        # By id, where None stands for all the others.
        self._wanted: dict[Window, set[str | None]] = {}
        for vehicle in fleet.vehicles:
            if vehicle.from_sumo:
                self._wanted.setdefault(self._window(vehicle), set()).add(vehicle.trace_id)
        if fleet.traffic and fleet.traffic.file:
            self._wanted.setdefault(self._window(fleet.traffic), set()).add(None)
        recordings = {
            window: record(window, None if None in ids else frozenset(filter(None, ids)))
            for window, ids in self._wanted.items()
        }
        self._notes = [note for one in recordings.values() for note in one.notes]
        starts = self._drives.starts + [one.start for one in recordings.values() if one.start]
        self.origin = fleet.origin or next(iter(starts), DEFAULT_ORIGIN)
        self._drives.place(self.origin)
        self._trips: dict[tuple[Window, str | None], list[Trip]] = {}
        for window, recording in recordings.items():
            for vehicle_id, trip in recording.trips(self.origin):
                owner = vehicle_id if vehicle_id in self._wanted[window] else None
                self._trips.setdefault((window, owner), []).append(trip)

    @property
    def notes(self) -> list[str]:
        return self._notes + self._drives.notes

    def _window(self, user: Vehicle | Traffic) -> Window:
        file, fleet = user.trace if isinstance(user, Vehicle) else user.file, self._fleet
        return Window(str(file), user.coordinates, user.begin_s, fleet.duration_s, fleet.seed)

    def scene(self, fleet: Fleet, traffic: Traffic) -> roads.Scene:
        if not traffic.file:
            return roads.generate(fleet, traffic, self._document)
        return roads.recorded(self._trips.get((self._window(traffic), None), []), self.origin)

    def listed(self, vehicle: Vehicle, index: int) -> Iterator[Trip]:
        """The vehicles that one entry of `vehicles` stands for."""
        script = manoeuvres.script(vehicle.events)
        enters_s, leaves_s = vehicle.enters_s or 0.0, vehicle.leaves_s or inf
        if vehicle.from_sumo:
            for name, path, from_s, to_s in self._recorded(vehicle, index):
                yield Trip(name, follow(path, script), from_s, to_s)
            return
        if vehicle.trace:
            for suffix, path, from_s, to_s in self._drives.trips(vehicle, index):
                name = f"{vehicle.name}-{suffix}" if suffix else str(vehicle.name)
                # An attack has a timetable of its own.
                stay_s = () if vehicle.attack else (max(from_s, enters_s), min(to_s, leaves_s))
                if not stay_s or stay_s[0] < stay_s[1]:
                    yield Trip(name, follow(path, script), *stay_s)
            return
        assert vehicle.start_m
        start = geo.move(*self.origin, *vehicle.start_m)
        course = Course(start, vehicle.speed_mps or 0.0, vehicle.heading_deg or 0.0, script)
        for place in range(vehicle.count):
            name = f"{vehicle.name}-{place + 1}" if vehicle.count > 1 else str(vehicle.name)
            yield Trip(name, follow(course, script, place * vehicle.spacing_m), enters_s, leaves_s)

    def _recorded(self, vehicle: Vehicle, index: int) -> list[Trip]:
        trips: list[Trip] = []
        for trip in self._trips.get((self._window(vehicle), vehicle.trace_id), ()):
            name = f"{vehicle.name}-{trip.name}"
            if vehicle.trace_id:
                name = f"{vehicle.name}#{len(trips) + 1}" if trips else str(vehicle.name)
            enters_s = max(trip.enters_s, vehicle.enters_s or 0.0)
            if enters_s < (leaves_s := min(trip.leaves_s, vehicle.leaves_s or inf)):
                trips.append(Trip(name, trip.path, enters_s, leaves_s))
        if not trips:
            who = f"`{vehicle.trace_id[:60]}` is not" if vehicle.trace_id else "nobody else is"
            problem = (
                f"{who} on the road in this part of the data. `v2v trace` lists ids and times."
            )
            key = "trace_id" if vehicle.trace_id else "trace"
            raise self._document.error(("vehicles", index, key), problem)
        # An attack has a timetable of its own.
        return [Trip(trips[0].name, trips[0].path)] if vehicle.attack else trips
