"""Reading a trace from a table: CSV as loggers, spreadsheets and V2Verifier write it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import hypot, isnan, nan
from statistics import median_low

from v2v import geo
from v2v.mobility.fixes import MOVING_MPS, Fix, counted, plausible, speed_unit_mps
from v2v.mobility.reading import DEGREES, METRES, ONLY, SCREEN, Hints, Reading
from v2v.mobility.table import layout, names, times
from v2v.mobility.table.columns import Columns, choose
from v2v.text import uncell

ROW_INTERVAL_S = 0.1  # V2Verifier's.
_HOW = {
    DEGREES: "degrees",
    METRES: "metres east and north of the origin",
    SCREEN: "screen coordinates (1 pixel is 1 m from the origin, and y points south)",
}

Place = tuple[float, float]


def read_table(reading: Reading, text: str, hints: Hints) -> None:
    columns, is_named = choose(reading, text)
    table = _Table(reading, columns, hints)
    times_s = table.times_s(hints.interval_s)
    rest = zip(
        table.measures("elevation"),
        table.speeds_mps(times_s),
        table.measures("heading"),
        strict=True,
    )
    fixes = [
        Fix(time_s, *place, *plausible(*more))
        for time_s, place, more in zip(times_s, table.places, rest, strict=True)
    ]
    reading.vehicles = {name: [fixes[row] for row in rows] for name, rows in table.rows.items()}
    how = _HOW[reading.coordinates]
    if reading.is_far:
        how = f"{reading.coordinates} that start far away, so the first point is put at the origin"
    if not is_named or reading.coordinates != DEGREES or "x" in columns:
        order = sorted(columns, key=lambda quantity: columns[quantity].title)
        spelt = {"lat": "x", "lon": "y"} if reading.coordinates != DEGREES else {}
        which = "" if is_named else ", ".join(spelt.get(one, one) for one in order)
        reading.notes.insert(0, f"read as {which}{' in ' * bool(which)}{how}")


class _Table:
    def __init__(self, reading: Reading, columns: Columns, hints: Hints) -> None:
        self._reading, self._columns = reading, columns
        first, second = ("x", "y") if "x" in columns else ("lat", "lon")
        self.places = list(zip(self._axis(first), self._axis(second), strict=True))
        self.rows = self._vehicles()
        step = layout.usual_step([[self.places[row] for row in one] for one in self.rows.values()])
        kind = reading.coordinates = hints.coordinates or layout.recognise(
            columns, self.places, step
        )
        if kind != DEGREES or first == "x":
            self.places = [(-y if kind == SCREEN else y, x) for x, y in self.places]
        self._check_places(*((first, second) if first == "lat" else (second, first)))
        # Each move's row, the row before it, and its length.
        self._moves = [
            (b, a, self._apart_m(self.places[a], self.places[b]))
            for rows in self.rows.values()
            for a, b in pairwise(rows)
        ]

    def _axis(self, quantity: str) -> list[float]:
        column = self._columns[quantity]
        numbers = column.numbers(angles=quantity in ("lat", "lon"))
        if sides := self._columns.get({"lat": "north-south", "lon": "east-west"}.get(quantity, "")):
            pairs = zip(numbers, sides.cells, strict=True)
            numbers = [-abs(n) if side.upper() in ("S", "W") else n for n, side in pairs]
        return self._converted(quantity, numbers)

    def _converted(self, quantity: str, numbers: list[float]) -> list[float]:
        column, units = self._columns[quantity], names.UNITS[quantity]
        if column.unit and column.unit not in units:
            example = ", ".join(
                {factor: unit for unit, factor in reversed(list(units.items()))}.values()
            )
            problem = f"the unit of {column.title}, `{column.unit[:20]}`, is not known"
            raise self._reading.error(f"{problem}. Use one of: {example}.")
        factor = units.get(column.unit, 1)
        return numbers if factor == 1 else [number * factor for number in numbers]

    def measures(self, quantity: str) -> list[float | None]:
        if quantity not in self._columns:
            return [None] * len(self.places)
        numbers = self._converted(quantity, self._columns[quantity].numbers())
        return [None if isnan(number) else number for number in numbers]

    def _vehicles(self) -> dict[str, list[int]]:
        column = self._columns.get("vehicle") or self._columns.get("id")
        if column and "vehicle" not in self._columns:
            # An `id` or a `name` may be only the row's.
            is_own = "" in column.cells or 2 * len(set(column.cells)) > len(column.cells)
            column = None if is_own else column
        if not column or not any(column.cells):
            self._columns.pop("id", None)
            return {ONLY: list(range(len(self.places)))}
        if "" in column.cells:
            problem = f"{column.title} is empty. Name the vehicle on every row."
            raise self._reading.error(problem, column.lines[column.cells.index("")])
        rows = defaultdict(list)
        for row, name in enumerate(column.cells):
            rows[uncell(name)[:200]].append(row)
        if len(rows) > 1 and (lone := [one[0] for one in rows.values() if len(one) == 1]):
            name, line = column.cells[lone[0]][:40], column.lines[lone[0]]
            self._reading.notes.append(
                f"{counted(len(lone), 'vehicle')} had only one row, such as `{name}` on line "
                f"{line:,}, which may be misspelt"
            )
        return rows

    def _check_places(self, north: str, east: str) -> None:
        in_degrees = self._reading.coordinates == DEGREES
        most = (90, 180) if in_degrees else (1e8, 1e8)
        for row, (a, b) in enumerate(self.places):
            if abs(a) > most[0] or abs(b) > most[1]:
                wrong, advice = (north if abs(a) > most[0] else east), "Correct it"
                if not in_degrees:
                    raise self._columns[wrong].error(row, "is too far away. Correct it.")
                if not row:
                    swapped = abs(a) <= 180 and abs(b) <= 90
                    advice = "Swap the columns' names" if swapped else "Give decimal degrees"
                    advice += ", or set `coordinates` to metres or screen"
                what = "latitude" if wrong == north else "longitude"
                raise self._columns[wrong].error(row, f"is not a {what}. {advice}.")

    def _apart_m(self, a: Place, b: Place) -> float:
        if self._reading.coordinates == DEGREES:
            return hypot(*geo.between(*a, *b))
        return hypot(b[0] - a[0], b[1] - a[1])

    def _pace_mps(self, times_s: Sequence[float]) -> float:
        span_s = sum(abs(times_s[b] - times_s[a]) for b, a, _ in self._moves)
        return sum(move[2] for move in self._moves) / span_s if span_s else 0.0

    def times_s(self, interval_s: float | None) -> list[float]:
        reading, columns = self._reading, self._columns
        if "time" in columns:
            reading.if_too_fast = (
                f"Check the times in {columns['time'].title} and their unit. If it holds several "
                "vehicles, name their column `vehicle`; if not degrees, set `coordinates`."
            )
            return times.seconds(columns["time"], columns.get("date"), self._pace_mps)
        reading.has_times = False
        interval_s = interval_s or self._implied_interval_s()
        reading.notes.append(f"it has no times, so its rows are {interval_s:g} s apart")
        reading.if_too_fast = (
            f"It has no times, so its rows are taken to be {interval_s:g} s apart. Add a column "
            "named time, or set a fleet's `trace_interval_s` (`--interval-s` for `v2v trace`)."
        )
        times_s = [nan] * len(self.places)
        for rows in self.rows.values():
            for number, row in enumerate(rows):
                times_s[row] = number * interval_s
        return times_s

    def _implied_interval_s(self) -> float:
        """V2Verifier's, unless the speeds show that it is far longer."""
        speeds = self.measures("speed") if self._reading.coordinates == DEGREES else []
        spans_s = [
            2 * length_m / both_mps
            for b, a, length_m in (self._moves if speeds else ())
            if (both_mps := (speeds[a] or 0) + (speeds[b] or 0)) > 2 * MOVING_MPS
        ]
        implied_s = median_low(spans_s or [0.0])
        return float(f"{implied_s:.2g}") if implied_s > 4 * ROW_INTERVAL_S else ROW_INTERVAL_S

    def speeds_mps(self, times_s: Sequence[float]) -> list[float | None]:
        """Where no unit is given, the positions show it."""
        speeds = self.measures("speed")
        if not any(speeds) or self._columns["speed"].unit:
            return speeds
        moves = ((speeds[a], speeds[b], abs(times_s[b] - times_s[a]), m) for b, a, m in self._moves)
        unit_mps = speed_unit_mps(moves, self._reading.notes, self._reading.has_times)
        return [None if speed is None else speed * unit_mps for speed in speeds]
