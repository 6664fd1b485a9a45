"""Reading a table of points."""

from itertools import pairwise
from math import hypot
from statistics import median

from v2v.mobility.reading import COORDINATES, DEGREES, ONLY, SCREEN, Hints, Reading
from v2v.mobility.trace import Fix


def read_table(reading: Reading, text: str, hints: Hints) -> None:
    try:
        rows = [[float(c) for c in line.split(",")] for line in text.split()]
    except ValueError:
        raise reading.error("has no valid RMC sentence, and no rows of numbers.") from None
    steps = [hypot(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(rows) if a[:2] != b[:2]]
    pixels = median(steps) > 0.02 if steps else min(rows[0][:2]) >= 0 and rows[0][0] * 2 % 1 == 0
    kind = COORDINATES[hints.coordinates or (SCREEN if pixels else DEGREES)]
    interval_s = hints.interval_s or 0.1
    places = [r[:2] if kind == DEGREES else (-r[1] if kind == SCREEN else r[1], r[0]) for r in rows]
    reading.coordinates = kind
    reading.vehicles[ONLY] = [Fix(i * interval_s, a, b) for i, (a, b) in enumerate(places)]
    reading.notes.append(f"read as {kind} coordinates, {interval_s:g} s a row")
