"""A fleet's roads, for scene.json: SUMO's network, or else where its vehicles drive.

Generated traffic needs none, since its roads follow from the manifest.
"""

import cmath
import contextlib
import gzip
import importlib.util
import itertools
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from math import hypot
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import unescape

from v2v import geo
from v2v.errors import InputError
from v2v.fleet.plan import Member, Plan
from v2v.fleet.traffic import TRAFFIC
from v2v.log.scene import Road
from v2v.mobility.floating import Frame, open_data
from v2v.mobility.lanes import Map

_HEAD_BYTES, _CHUNK_BYTES, _MOST_BYTES = 1 << 16, 1 << 18, 400_000_000
_NET_FILE = re.compile(rb"<(?:net-file|net|n)\s+(?:value|v)\s*=\s*([\"'])(.*?)\1")
_MOST_POINTS, _MOST_SAMPLES, _PROBES = 300_000, 20_000, 60
_MARGIN_M = 1000.0
_FAR_M = 50_000
_SUMO_LANE_M, _DRIVEN_M = 3.2, 4.0
_STEP_S, _CELL_M, _ON_ROAD_M = 0.5, 3.0, 6.0
_STRAIGHT_RAD = 0.002

Place = tuple[float, float]  # Latitude and longitude.
Placer = Callable[[float, float], Place]


class _Shape(NamedTuple):
    width_m: float  # 0 for a junction's outline.
    points: list[tuple[float, float]]


def find_roads(plan: Plan) -> list[Road]:
    fleet, roads = plan.fleet, list[Road]()
    listed = [one for one in fleet.vehicles if not one.from_gpsd]
    files = {one.name: (one.trace if one.from_sumo else None, one.coordinates) for one in listed}
    if fleet.traffic:
        if not fleet.traffic.file:
            return []
        files[TRAFFIC] = fleet.traffic.file, fleet.traffic.coordinates
    users: dict[tuple[str | None, str | None], list[Member]] = {}
    for member in plan.members:
        if member.group in files:
            users.setdefault(files[member.group], []).append(member)
    for (file, coordinates), members in users.items():
        assert fleet.origin
        tracks = list(_tracks(members, fleet.duration_s, _MOST_SAMPLES // len(users)))
        found = _network(Path(file), coordinates, fleet.origin, tracks) if file else []
        roads += found or _driven(tracks)
    return roads


def _road(width_m: float, places: Sequence[Place]) -> Road:
    return {"width_m": width_m, "points": [round(deg, 7) for place in places for deg in place]}


def _tracks(members: Sequence[Member], duration_s: float, most: int) -> Iterator[list[Place]]:
    spans_s = [(one.enters_s, min(one.leaves_s, duration_s)) for one in members]
    step_s = max(
        _STEP_S, max((to_s - from_s for from_s, to_s in spans_s), default=0) / max(1, most)
    )
    for member, (from_s, to_s) in zip(members, spans_s, strict=True):
        # Longer steps would cut corners, so a large fleet is followed only in part.
        steps = int((to_s - from_s) / step_s) + 1
        if steps > 0 and most > 0:
            most -= steps
            times_s = (from_s + (to_s - from_s) * step / steps for step in range(steps + 1))
            yield [member.path.at(time_s)[1:3] for time_s in times_s]


def _driven(tracks: Sequence[Sequence[Place]]) -> Iterator[Road]:
    """Each stretch once, however many drove it."""
    seen = set()

    def is_new(stretch: tuple[Place, Place]) -> bool:
        ends_m = (m for place in stretch for m in geo.between(*tracks[0][0], *place))
        cells = tuple(round(metres / _CELL_M) for metres in ends_m)
        new = cells not in seen
        seen.add(cells)
        return new

    for track in tracks:
        moves = (pair for pair in itertools.pairwise(track) if pair[0] != pair[1])
        for new, group in itertools.groupby(moves, is_new):
            if new and (stretches := list(group)):
                yield _road(_DRIVEN_M, _corners([stretches[0][0], *(end for _, end in stretches)]))


def _corners(line: Sequence[Place]) -> list[Place]:
    """Without the points that lie on a straight."""
    kept = [line[0]]
    for place, after in itertools.pairwise(line[1:]):
        come, go = complex(*geo.between(*kept[-1], *place)), complex(*geo.between(*place, *after))
        if abs(cmath.phase(go * come.conjugate())) > _STRAIGHT_RAD:
            kept.append(place)
    return [*kept, line[-1]]


def _chunks(path: Path, size: int) -> Iterator[bytes]:
    if path.is_file():
        with path.open("rb") as plain:
            file = gzip.GzipFile(fileobj=plain) if plain.peek(2)[:2] == b"\x1f\x8b" else plain
            yield from itertools.islice(iter(lambda: file.read(size), b""), _MOST_BYTES // size)


def _network(
    data: Path, coordinates: str | None, origin: Place, tracks: Sequence[Sequence[Place]]
) -> list[Road]:
    """A configuration names its network, and SUMO repeats that at the top of its output."""
    places = [place for track in tracks for place in track]
    with contextlib.suppress(
        OSError, EOFError, zlib.error, expat.ExpatError, LookupError, ValueError, InputError
    ):
        if not (places and (named := _NET_FILE.search(next(_chunks(data, _HEAD_BYTES), b"")))):
            return []
        name = Path(unescape(named[2].decode(), {"&quot;": '"', "&apos;": "'"}))
        homes = data.parent / name, data.parent / name.name
        shapes, location = _read_network(next(filter(Path.is_file, homes), homes[0]))
        for placer in _placers(data, coordinates, origin, location) if shapes else ():
            if roads := _fit(shapes, placer, places):
                return roads
    return []


def _read_network(path: Path) -> tuple[list[_Shape], dict[str, str]]:
    shapes, location, inside = list[_Shape](), dict[str, str](), False

    def start(tag: str, values: dict[str, str]) -> None:
        nonlocal inside
        if tag == "location":
            location.update(values)
        elif tag == "edge":
            inside = "function" in values  # A way across a junction, whose outline stands for it.
        elif (tag == "junction" or (tag == "lane" and not inside)) and values.get("shape"):
            width_m = float(values.get("width", _SUMO_LANE_M)) if tag == "lane" else 0.0
            corners = (corner.split(",") for corner in values["shape"].split())
            shapes.append(_Shape(width_m, [(float(one[0]), float(one[1])) for one in corners]))

    def refuse(*_: object) -> None:
        raise ValueError("a DOCTYPE could define entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, refuse
    for chunk in _chunks(path, _CHUNK_BYTES):
        parser.Parse(chunk)
    return [one for one in shapes if one.points and 0 <= one.width_m < 100], location


def _placers(
    data: Path, coordinates: str | None, origin: Place, location: dict[str, str]
) -> Iterator[Placer]:
    """The ways in which the network's metres may have become the vehicles' degrees."""
    yield Map(origin).place
    if (projection := location.get("projParameter", "!")) != "!" and (
        importlib.util.find_spec("pyproj")
    ):
        import pyproj

        east_m, north_m = map(float, location["netOffset"].split(",")[:2])
        with contextlib.suppress(pyproj.exceptions.ProjError):
            inverse = pyproj.Proj(projection)
            yield lambda x, y: inverse(x - east_m, y - north_m, inverse=True)[::-1]
    if any(abs(float(edge)) > _FAR_M for edge in location["convBoundary"].split(",")):
        with open_data(data, coordinates) as again:
            frame = Frame(False, again.first, origin)
        yield frame.place


def _fit(shapes: Sequence[_Shape], placer: Placer, places: Sequence[Place]) -> list[Road]:
    """The roads around the vehicles; or none if most of them would be off the road."""
    import numpy as np

    plane = Map(places[0])

    def metres(some: Sequence[Place]) -> "np.ndarray[tuple[int, ...], np.dtype[np.complex128]]":
        lat_deg, lon_deg = (np.array(some) - plane.origin).T
        return np.array(
            ((lon_deg + 180) % 360 - 180) * plane.per_east + 1j * lat_deg * plane.per_north
        )

    driven = metres(places)
    middle = complex(*((part.min() + part.max()) / 2 for part in (driven.real, driven.imag)))
    reach_m = abs(driven - middle).max() + _MARGIN_M
    firsts_m = abs(metres([placer(*one.points[0]) for one in shapes]) - middle)
    near, room = list[tuple[float, list[Place]]](), _MOST_POINTS
    for index in np.argsort(firsts_m).tolist():
        width_m, points = shapes[index]
        length_m = hypot(points[-1][0] - points[0][0], points[-1][1] - points[0][1])
        if firsts_m[index] < reach_m + length_m and (room := room - len(points)) >= 0:
            near.append((width_m, [placer(*point) for point in points]))
    stretches = [
        pair for _, line in near for pair in itertools.pairwise(line) if pair[0] != pair[1]
    ]
    if not stretches:
        return []
    starts, ends = (metres(side) for side in zip(*stretches, strict=True))
    if not np.isfinite(starts + ends).all():
        return []
    on_road = []
    for probe in driven[:: len(driven) // _PROBES + 1]:
        along = ((probe - starts) / (ends - starts)).real.clip(0, 1)
        on_road.append(abs(starts + along * (ends - starts) - probe).min() < _ON_ROAD_M)
    return [_road(*one) for one in near] if np.mean(on_road) > 0.8 else []
