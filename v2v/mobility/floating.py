"""Floating-car data from a file or from SUMO, with what its first steps say about the rest."""

import cmath
import contextlib
import itertools
from collections.abc import Iterator
from math import atan2, degrees, hypot, inf, radians
from pathlib import Path

from v2v import geo
from v2v.errors import InputError
from v2v.mobility import fcd, sumo
from v2v.mobility.fcd import Point, Reader, Step
from v2v.mobility.lanes import Map
from v2v.mobility.reading import FAR_M

_SAMPLE_POINTS, _SAMPLE_STEPS = 10_000, 3_000
_MAX_SKEW_DEG, _MIN_SKEW_DEG, _MIN_SKEW_M = 6.0, 0.1, 100.0

Move = tuple[float, Point, Point]  # A vehicle's successive points, and the time between them.


@contextlib.contextmanager
def open_data(path: Path, coordinates: str | None, seed: int = 1) -> Iterator["Data"]:
    in_degrees = None if coordinates is None else coordinates == "degrees"
    if path.suffix.lower() == ".sumocfg":
        with sumo.simulate(path, seed, in_degrees) as reader:
            yield Data(reader, in_degrees)
    else:
        with fcd.open_file(path) as file:
            yield Data(Reader(str(path), file), in_degrees)


class Frame:
    """From a file's coordinates to degrees."""

    def __init__(self, in_degrees: bool, first: Point, origin: tuple[float, float]) -> None:
        self._terms = 0.0, 1.0, 0.0, 1.0
        if not in_degrees:
            plane = Map(origin)
            x, y = (first.x, first.y) if is_far(first) else (0.0, 0.0)
            lat_deg, lon_deg = origin[0] - y / plane.per_north, origin[1] - x / plane.per_east
            self._terms = lat_deg, 1 / plane.per_north, lon_deg, 1 / plane.per_east

    def place(self, x: float, y: float) -> tuple[float, float]:
        lat_deg, per_y, lon_deg, per_x = self._terms
        lat_deg, lon_deg = lat_deg + y * per_y, lon_deg + x * per_x
        if -90 <= lat_deg <= 90 and -180 <= lon_deg < 180:
            return lat_deg, lon_deg
        return max(-90.0, min(90.0, lat_deg)), geo.wrap(lon_deg)


def is_far(point: Point) -> bool:
    return max(abs(point.x), abs(point.y)) > FAR_M


def _on_earth(point: Point) -> bool:
    return abs(point.x) <= 180 and abs(point.y) <= 90


class Data:
    def __init__(self, reader: Reader, in_degrees: bool | None) -> None:
        self.reader, self._rest = reader, reader.steps()
        self.start_s = inf
        for step in self._rest:
            self.start_s = min(self.start_s, step.time_s)
            if step.points:
                break
        else:
            raise InputError(f"{reader.source}: has no vehicles. Check SUMO's routes and times.")
        self.first_s, self.first = step.time_s, next(iter(step.points.values()))
        self._sample, count = [step], len(step.points)
        for step in itertools.islice(self._rest, _SAMPLE_STEPS):
            self._sample.append(step)
            if (count := count + len(step.points)) > _SAMPLE_POINTS:
                break
        moves = list(self._moves())
        self.step_s = min((move[0] for move in moves), default=1.0)
        self.in_degrees = self._in_degrees(moves) if in_degrees is None else in_degrees
        self.skew_deg = self._skew_deg(moves) if self.in_degrees else 0.0

    def steps(self) -> Iterator[Step]:
        """From the first that has a vehicle."""
        for step in itertools.chain(self._sample, self._rest):
            for point in step.points.values() if self.in_degrees else ():
                if not _on_earth(point):
                    problem = f"{point.x:g}, {point.y:g} is no longitude and latitude"
                    advice = "If the file is in metres, set `coordinates` to metres."
                    raise self.reader.error(f"{problem}. {advice}", point.line)
            yield step

    def completed_steps(self) -> Iterator[Step]:
        """With a speed and an angle, where they are missing, from the move to or from a point."""
        before, angles_deg = Step(-inf, {}), dict[str, float]()
        for step, after in itertools.pairwise(itertools.chain(self.steps(), [Step(inf, {})])):
            for name, point in step.points.items():
                if point.speed_mps is None or point.angle_deg is None:
                    a, b = (step, after) if name in after.points else (before, step)
                    east_m, north_m = self.between_m(a.points.get(name, point), b.points[name])
                    if east_m or north_m:
                        angles_deg[name] = degrees(atan2(east_m, north_m))
                    if point.speed_mps is None:
                        speed_mps = hypot(east_m, north_m) / (b.time_s - a.time_s)
                        point = point._replace(speed_mps=speed_mps)
                    if point.angle_deg is None:
                        point = point._replace(angle_deg=angles_deg.get(name))
                    step.points[name] = point
            yield step
            before = step

    def between_m(self, a: Point, b: Point) -> tuple[float, float]:
        return geo.between(a.y, a.x, b.y, b.x) if self.in_degrees else (b.x - a.x, b.y - a.y)

    def _moves(self) -> Iterator[Move]:
        latest: dict[str, tuple[float, Point]] = {}
        for time_s, points in self._sample:
            for name, point in points.items():
                if name in latest:
                    yield time_s - latest[name][0], latest[name][1], point
                latest[name] = time_s, point

    def _in_degrees(self, moves: list[Move]) -> bool:
        """Speeds outrank the header, since SUMO writes metres for a network with no projection."""
        said = self.reader.says_degrees
        # A degree is some 100,000 m, so the comparison need not be close.
        votes = [
            hypot(b.x - a.x, b.y - a.y) < b.speed_mps * span_s / 1000
            for span_s, a, b in moves
            if b.speed_mps and (a.x, a.y) != (b.x, b.y)
        ]
        if votes:
            return 2 * sum(votes) > len(votes)
        if not all(_on_earth(point) for step in self._sample for point in step.points.values()):
            return False
        if said is None:
            raise InputError(
                f"{self.reader.source}: nothing says whether x and y are metres or degrees. Set "
                "`coordinates` to one of those."
            )
        return said

    def _skew_deg(self, moves: list[Move]) -> float:
        """SUMO's angles start from its projection's north, which is a little off true north."""
        total = 0j
        for _, a, b in moves:
            if a.angle_deg is not None and a.angle_deg == b.angle_deg:
                east_m, north_m = self.between_m(a, b)
                move = complex(north_m, east_m) * cmath.rect(1, -radians(a.angle_deg))
                if abs(move.imag) < 0.3 + move.real / 10:  # Not a change of lane.
                    total += move
        skew_deg = degrees(cmath.phase(total))
        known = abs(total) > _MIN_SKEW_M and _MIN_SKEW_DEG < abs(skew_deg) < _MAX_SKEW_DEG
        return skew_deg if known else 0.0
