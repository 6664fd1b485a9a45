"""The trips of a fleet's `traffic`, and which of them are observed."""

import heapq
from collections.abc import Sequence
from hashlib import blake2b
from math import hypot, prod
from typing import NamedTuple

from v2v import geo
from v2v.fleet.document import Document
from v2v.fleet.names import match
from v2v.fleet.schema import Fleet
from v2v.fleet.traffic import MAX_RSUS, Traffic
from v2v.mobility.grid import Grid
from v2v.mobility.highway import Highway
from v2v.mobility.lanes import MAX_AT_ONCE, MAX_PASSING, Map, Trip, lane_speeds_mps
from v2v.mobility.straight import StraightPath
from v2v.text import choose_from

_MAX_LAT_DEG = 85


class Scene(NamedTuple):
    trips: Sequence[Trip]
    middle: tuple[float, float]
    units: Sequence[Trip] = ()
    notes: Sequence[str] = ()


def recorded(trips: Sequence[Trip], origin: tuple[float, float]) -> Scene:
    """Its middle is that of the box around the places where vehicles enter and leave."""
    if not trips:
        return Scene(trips, origin)
    places = [one.path.at(s)[1:3] for one in trips for s in (one.enters_s, one.leaves_s)]
    sides = zip(*(geo.between(*places[0], *place) for place in places), strict=True)
    return Scene(trips, geo.move(*places[0], *((min(m) + max(m)) / 2 for m in sides)))


def generate(fleet: Fleet, traffic: Traffic, document: Document) -> Scene:
    assert fleet.origin and traffic.lanes and traffic.speed_mps and traffic.min_speed_mps
    if abs(fleet.origin[0]) > _MAX_LAT_DEG:
        problem = f"generated roads lie on a flat map, which ends at latitude {_MAX_LAT_DEG}"
        raise document.error(("origin",), f"{problem}. Move it.")
    speeds_mps = lane_speeds_mps(traffic.lanes, traffic.speed_mps, traffic.min_speed_mps)
    build = _highway if traffic.kind == "highway" else _grid
    return build(fleet, traffic, Map(fleet.origin), speeds_mps, document)


def _highway(
    fleet: Fleet, traffic: Traffic, plane: Map, speeds_mps: list[float], document: Document
) -> Scene:
    assert traffic.length_m
    road = Highway(plane, traffic.length_m, speeds_mps)
    count = _count(traffic, "density_per_km", traffic.length_m / 1e3, road.capacity, document)
    if (passing := road.passing(count, fleet.duration_s)) > MAX_PASSING:
        problem = f"about {passing:,.0f} vehicles would pass, and the limit is {MAX_PASSING:,}"
        raise document.error(("duration_s",), f"{problem}. Lower it, or thin the traffic.")
    return Scene(list(road.trips(count, fleet.duration_s, fleet.seed)), plane.origin)


def _grid(
    fleet: Fleet, traffic: Traffic, plane: Map, speeds_mps: list[float], document: Document
) -> Scene:
    assert traffic.size_m and traffic.block_m
    columns, rows = (round(size_m / traffic.block_m) for size_m in traffic.size_m)
    if traffic.rsus and (junctions := (columns + 1) * (rows + 1)) > MAX_RSUS:
        problem = f"that is {junctions:,} roadside units, and the limit is {MAX_RSUS:,}"
        raise document.error(("traffic", "rsus"), f"{problem}. Raise `block_m`, or lower `size_m`.")
    grid = Grid(plane, (columns, rows), traffic.block_m, speeds_mps, fleet.seed)
    size_m = columns * traffic.block_m, rows * traffic.block_m
    count = _count(traffic, "density_per_km2", prod(size_m) / 1e6, grid.capacity, document)
    notes = []
    if any(abs(built - asked) > 1 for built, asked in zip(size_m, traffic.size_m, strict=True)):
        notes.append(f"The grid is {size_m[0]:,g} m by {size_m[1]:,g} m, to have whole blocks.")
    if (fastest_mps := max(lane.fast_mps for lane in grid.lanes)) < speeds_mps[0]:
        notes.append(f"On blocks this short, vehicles reach only {fastest_mps:.1f} m/s.")
    units = [
        Trip(f"rsu{column + 1}-{row + 1}", StraightPath(place, 0.0, 0.0))
        for column, row in (grid.junctions() if traffic.rsus else ())
        for place in [plane.place(*grid.junction_m(column, row))]
    ]
    return Scene(list(grid.trips(count)), plane.origin, units, notes)


def _count(traffic: Traffic, density: str, extent: float, capacity: int, document: Document) -> int:
    count: int = traffic.vehicles or round(getattr(traffic, density) * extent)
    keys = "traffic", "vehicles" if traffic.vehicles else density
    if not 0 < count <= MAX_AT_ONCE:
        problem = f"that is {count:,} vehicles, and traffic has 1 to {MAX_AT_ONCE:,} at once"
        raise document.error(keys, f"{problem}. Change it, or the size.")
    if count > capacity:
        problem = f"{count:,} vehicles do not fit these roads, which hold {capacity:,}"
        raise document.error(keys, f"{problem}. Lower it, or add lanes or length.")
    return count


def observed(scene: Scene, traffic: Traffic, seed: int, document: Document) -> set[str]:
    """When one leaves, the next to enter takes its place."""
    if isinstance(traffic.observed, tuple):
        names = dict.fromkeys(trip.name for trip in scene.trips)
        meant = [name if name in names else match(name, names) for name in traffic.observed]
        for index, name in enumerate(traffic.observed):
            if not meant[index]:
                advice = choose_from(name, list(names)[:20])
                problem = f"no vehicle called `{name[:60]}` is on the road in this run"
                raise document.error(("traffic", "observed", index), f"{problem}. {advice}")
        return set(filter(None, meant))

    def rank(trip: Trip) -> tuple[float, float]:
        if traffic.observe == "middle":
            place = trip.path.at(trip.enters_s)[1:3]
            return trip.enters_s, hypot(*geo.between(*scene.middle, *place))
        digest = blake2b(f"{seed} {trip.name}".encode(), digest_size=6).digest()
        return trip.enters_s, int.from_bytes(digest)

    chosen, free_s = set(), [0.0] * min(traffic.observed or 0, len(scene.trips))
    for trip in sorted(scene.trips, key=rank) if free_s else ():
        if free_s[0] <= trip.enters_s:
            heapq.heapreplace(free_s, trip.leaves_s)
            chosen.add(trip.name)
    return chosen
