"""Where the roads and the vehicles really are, in metres east and north of the fleet's origin."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pydantic

from v2v import geo, model
from v2v.fleet import manoeuvres
from v2v.mobility.course import Course, follow
from v2v.mobility.lanes import LANE_M
from v2v.view.about import About, Fleet
from v2v.view.blocks import Array, Rows, join, take
from v2v.view.logs import Logs

_REACH_S = 1.3  # A vehicle is logged at least once a second.
_STRIDE_S = 0.1
_MOVING_MPS = 1.0
_ROUNDING_MPS = 0.15  # Positions are good to about a centimetre, and a stride or two apart.
_MOST_ROAD_POINTS = 400_000


class Plane:
    def __init__(self, origin: tuple[float, float]) -> None:
        self.origin = origin
        self.scale = geo.metres_per_degree(max(-89.0, min(89.0, origin[0])))

    def metres(self, lat_deg: Array, lon_deg: Array) -> tuple[Array, Array]:
        east_deg = (lon_deg - self.origin[1] + 180) % 360 - 180
        return east_deg * self.scale[0], (lat_deg - self.origin[0]) * self.scale[1]


def roads(about: About, plane: Plane) -> list[dict[str, Any]]:
    """Each has x and y in turn. One with `lanes` has that many each way."""
    found, points = list(_generated(about.manifest.fleet)), 0
    for road in about.scene.roads:
        if (points := points + len(road.points) // 2) > _MOST_ROAD_POINTS:
            break
        degrees = np.array(road.points[: len(road.points) // 2 * 2])
        metres = np.stack(plane.metres(degrees[0::2], degrees[1::2]), axis=1)
        found.append({"width": road.width_m, "points": metres.ravel().round(1)})
    return found


def _generated(fleet: Fleet) -> Iterator[dict[str, Any]]:
    if not (traffic := fleet.traffic):
        return
    road = {"width": 2 * traffic.lanes * LANE_M, "lanes": traffic.lanes}
    if traffic.kind == "highway":
        yield road | {"points": [-traffic.length_m / 2, 0, traffic.length_m / 2, 0]}
    elif traffic.kind == "grid":
        columns, rows = (round(size_m / traffic.block_m) for size_m in traffic.size_m)
        east_m, north_m = columns * traffic.block_m / 2, rows * traffic.block_m / 2
        for x in np.linspace(-east_m, east_m, columns + 1).tolist():
            yield road | {"points": [x, -north_m, x, north_m]}
        for y in np.linspace(-north_m, north_m, rows + 1).tolist():
            yield road | {"points": [-east_m, y, east_m, y]}


def _scripted(about: About) -> Iterator[tuple[str, model.Path]]:
    """For a folder without motion.csv: the local vehicles and attackers that need no trace."""
    manifest = about.manifest
    for entry in manifest.fleet.vehicles:
        sends = bool(entry.attack) and "remote" in manifest.parts
        names = {n: i for i, n in enumerate(entry.names()) if sends or n in manifest.locals}
        if entry.start_m and names:
            with contextlib.suppress(pydantic.ValidationError):
                script = manoeuvres.script([manoeuvres.Event(**one) for one in entry.events])
                start = geo.move(*manifest.fleet.origin, *entry.start_m)
                course = Course(start, entry.speed_mps, entry.heading_deg, script)
                for name, place in names.items():
                    yield name, follow(course, script, place * entry.spacing_m)


class _Samples:
    """Each vehicle's rows in order of time, for interpolating all of them at once."""

    def __init__(self, rows: Rows, time_s: float) -> None:
        self._rows = rows = take(rows, np.lexsort((rows["t"], rows["vehicle"])))
        self.vehicles, self._first, counts = np.unique(
            rows["vehicle"], return_index=True, return_counts=True
        )
        self._last, self._time_s = self._first + counts - 1, time_s
        self._apart = np.arange(len(counts)) * 4 * _REACH_S
        self._keys = np.repeat(self._apart, counts) + rows["t"] - time_s

    def times_s(self, offset_s: float) -> Array:
        """The nearest to that which each vehicle's rows cover."""
        times_s = self._rows["t"]
        found: Array = np.clip(self._time_s + offset_s, times_s[self._first], times_s[self._last])
        return found

    def at(self, column: Array | str, offset_s: float = 0.0) -> Array:
        values = self._rows[column] if isinstance(column, str) else column
        keys = self._apart + self.times_s(offset_s) - self._time_s
        return np.interp(keys, self._keys, values) if len(keys) else np.zeros(0)

    def heading_deg(self) -> Array:
        radians = np.radians(self._rows["heading_deg"])
        found: Array = np.degrees(np.arctan2(self.at(np.sin(radians)), self.at(np.cos(radians))))
        return found


class Places:
    def __init__(self, about: About, logs: Logs, plane: Plane) -> None:
        self._logs, self._plane = logs, plane
        self.actors = {logs.words.code(one.name): one for one in about.actors()}
        older = not about.scene.vehicles
        self._paths = {logs.words.code(n): p for n, p in (_scripted(about) if older else ())}

    def at(self, time_s: float) -> Rows:
        """`vehicle`, `x`, `y`, `heading` and `speed`, in the order of `vehicle`."""
        window = time_s - _REACH_S, time_s + _REACH_S, time_s
        logged = self._logs.motion.between(*window)
        logged = take(logged, ~np.isnan(logged["lat"] + logged["lon"]))
        logged = join([logged, self._script(time_s, logged)])
        said = self._logs.sent.between(*window, attack=0)
        said = take(said | {"vehicle": said["sender"]}, ~np.isnan(said["lat"] + said["lon"]))
        both = join([{k: one[k] for k in ("t", "vehicle", "lat", "lon")} for one in (logged, said)])
        both["x"], both["y"] = self._plane.metres(both["lat"], both["lon"])
        track = _Samples(both, time_s)

        east, north = (track.at(key, _STRIDE_S) - track.at(key, -_STRIDE_S) for key in "xy")
        span_s = track.times_s(_STRIDE_S) - track.times_s(-_STRIDE_S)
        speed = np.hypot(east, north) / np.where(span_s > _STRIDE_S / 2, span_s, np.nan)
        heading = np.where(speed > _MOVING_MPS, np.degrees(np.arctan2(east, north)), np.nan)
        # Between rows that are a second apart, a vehicle's messages give its course better,
        # unless the two differ by no more than the rounding of its positions.
        known = _Samples(take(logged, ~np.isnan(logged["heading_deg"])), time_s)
        at = np.searchsorted(track.vehicles, known.vehicles)
        true_deg, true_mps = known.heading_deg(), known.at("speed_mps")
        turned = np.exp(1j * np.radians(heading[at] - true_deg))
        better = np.isnan(heading[at]) | (abs(speed[at] * turned - true_mps) < _ROUNDING_MPS)
        heading[at[better]], speed[at[better]] = true_deg[better], true_mps[better]

        rows = {"vehicle": track.vehicles, "x": track.at("x"), "y": track.at("y")}
        rows |= {"heading": heading % 360, "speed": speed}
        present = [
            not (one := self.actors.get(code)) or one.enters_s <= time_s <= one.leaves_s
            for code in track.vehicles.tolist()
        ]
        return take(rows, np.array(present, bool))

    def _script(self, time_s: float, logged: Rows) -> Rows:
        codes = sorted(self._paths.keys() - set(logged["vehicle"].tolist())) if self._paths else []
        motions = [self._paths[code].at(time_s) for code in codes]
        columns = {
            "vehicle": codes,
            "t": [time_s] * len(codes),
            "lat": [one.lat_deg for one in motions],
            "lon": [one.lon_deg for one in motions],
            "heading_deg": [one.heading_deg for one in motions],
            "speed_mps": [one.speed_mps for one in motions],
        }
        return {k: np.array(columns.get(k, [0] * len(codes)), v.dtype) for k, v in logged.items()}
