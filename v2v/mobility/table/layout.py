"""What the columns are where no header says, and what a position is measured in."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import hypot, isnan
from statistics import median_low

from v2v.errors import InputError
from v2v.mobility.reading import DEGREES, METRES, SCREEN
from v2v.mobility.table.cells import Column
from v2v.mobility.table.names import PIXELS

_V2VERIFIER = "lat", "lon", "elevation", "speed", "heading"
# No vehicle goes this far in degrees, 2 km, from one row to the next. In pixels, any does.
_COARSE_STEP = 0.02
_MAX_PIXELS = 20_000
_SAMPLE, _MAX_UNNAMED = 2000, 32
_ADD_HEADER = "Add a header, such as time,lat,lon or time,x,y."


def _sample(column: Column) -> list[float]:
    """Nothing, unless it mostly holds numbers."""
    cells, numbers = column.cells[:_SAMPLE], list[float]()
    for cell in cells:
        with contextlib.suppress(InputError):
            numbers += [] if ":" in cell else replace(column, cells=[cell]).numbers(angles=True)
    numbers = [number for number in numbers if not isnan(number)]
    return numbers if 2 * len(numbers) > len(cells) else []


def _decimals(numbers: Sequence[float], places: int) -> bool:
    return any(round(number, places - 1) != number for number in numbers)


def _is_angle(numbers: Sequence[float]) -> bool:
    if not numbers:
        return False
    middle = median_low(numbers)
    steps = [abs(b - a) for a, b in pairwise(numbers)]
    return abs(middle) <= 180 and median_low(steps or [0]) < _COARSE_STEP


def _rises(numbers: Sequence[float]) -> bool:
    return len(numbers) > 2 and all(a < b for a, b in pairwise(numbers))


def guess(columns: Sequence[Column]) -> dict[str, Column]:
    """V2Verifier's two layouts; or a latitude and a longitude, with what is plainly a time."""
    columns, first = list(columns), columns[0]

    def unclear(problem: str) -> InputError:
        return first.reading.error(f"{problem}. {_ADD_HEADER}", first.lines[0])

    while len(columns) not in (2, 5, 7) and not any(columns[-1].cells):
        columns.pop()
    unnamed = unclear(f"nothing says what its {len(columns)} columns are")
    if len(columns) > _MAX_UNNAMED:
        raise unnamed
    samples = list(map(_sample, columns))
    fine = [_decimals(one, 4) for one in samples]
    pairs = [
        (-fine[at] - fine[at + 1], at)
        for at in range(len(columns) - 1)
        if _is_angle(samples[at]) and _is_angle(samples[at + 1]) and (fine[at] or fine[at + 1])
    ]
    clocks = [at for at, one in enumerate(columns) if ":" in one.cells[0]]
    clocks += [at for at, one in enumerate(samples) if one and one[0] > 1e8]
    at = min(pairs)[1] if pairs else int(clocks == [0])
    if not pairs and (len(columns) - len(clocks) not in (2, 5) or not all(samples[at : at + 2])):
        filled = [one for one in columns if any(one.cells)]
        if 2 <= len(filled) < len(columns):
            return guess(filled)
        raise unnamed
    doubtful = not (pairs or clocks) and len(columns) == 5 and _rises(samples[0])
    # A screen is flat, and V2Verifier leaves the speed at 0.
    if doubtful and (len(set(samples[2])) > 1 or (any(samples[3]) and not samples[0][0])):
        raise unclear("column 1 may or may not be the time")
    found = {"lat": at, "lon": at + 1}
    if pairs and abs(samples[at][0]) > 90 >= abs(samples[at + 1][0]):
        found = {"lon": at, "lat": at + 1}
    counts = sorted((len(set(samples[one])), one) for one in range(at))
    if clocks or (counts and counts[-1][0] > 1):
        found["time"] = clocks[0] if clocks else counts[-1][1]
    for index, column in enumerate(columns):
        if index not in found.values() and "time" in found:
            is_date = max(map(column.cells[0].count, "/-.")) == 2 and column.cells[0][0].isdigit()
            if is_date or index < at:
                found.setdefault("date" if is_date else "id", index)
    rest = [index for index in range(at + 2, len(columns)) if index not in found.values()]
    for index in rest if "time" not in found and len(rest) != 3 else ():
        if _rises(samples[index]):
            raise unclear(f"column {index + 1} may or may not be the time")
    if len(rest) == 3 or (len(rest) == 1 and "time" not in found):
        found |= dict(zip(_V2VERIFIER[2:], rest, strict=False))
    return {quantity: columns[index] for quantity, index in found.items()}


def recognise(
    columns: Mapping[str, Column], places: Sequence[tuple[float, float]], step: float
) -> str:
    """`places` are latitude and longitude, or x and y. `step` is a usual move between rows."""
    timed, in_xy = "time" in columns, "x" in columns
    column = columns["x" if in_xy else "lat"]
    if column.unit in PIXELS:
        return SCREEN
    if column.unit:
        return METRES if in_xy and column.unit != "deg" else DEGREES
    a, b = (median_low([abs(place[axis]) for place in places]) for axis in (0, 1))
    values = [value for place in places[:_SAMPLE] for value in place]
    if in_xy:
        fine = step < _COARSE_STEP and _decimals(values, 4) and min(a, b) > 0.01
        if a <= 180 and b <= 90 and fine:
            return DEGREES
        is_screen = not timed and column.title.lower() in ("`x`", "column 1")
        return SCREEN if is_screen and max(a, b) < _MAX_PIXELS else METRES
    on_earth = a <= 90 and b <= 180
    if min(values) >= 0 and not _decimals(values, 3) and len(set(places)) > 1:
        is_pixels = True  # In degrees, its least move would be a kilometre.
    elif step:
        is_pixels = step >= (_COARSE_STEP if on_earth or not _decimals(values, 3) else 0.2)
    else:
        is_pixels = min(values) >= 0 and not _decimals(values, 2 if on_earth else 3)
    return SCREEN if is_pixels and max(a, b) < _MAX_PIXELS and not (timed and on_earth) else DEGREES


def usual_step(tracks: Sequence[Sequence[tuple[float, float]]]) -> float:
    """Of a vehicle that mostly stands in degrees, one stray point does not set it."""
    steps = [hypot(b[0] - a[0], b[1] - a[1]) for one in tracks for a, b in pairwise(one) if a != b]
    if len(steps) <= 2 < len(tracks[0]) - 2:
        return 0.0
    return median_low(steps or [0.0])
