"""A column of times in any usual spelling, as seconds. Only their differences matter."""

import contextlib
import functools
import re
import warnings
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import count, pairwise
from statistics import median_low

from v2v.mobility.clocks import DAY_S, iso_s, unwrap
from v2v.mobility.fixes import MAX_SPEED_MPS
from v2v.mobility.table.cells import Column
from v2v.mobility.table.names import UNITS

CLOCK = re.compile(
    r"T?(?<![\d:+])(\d{1,3}):(\d\d?)(?::(\d\d?))?(?:[.,:](\d+))? ?(?:([ap])\.? ?m\b\.?)?"
    r" ?(?:Z\b|UTC|GMT)? ?(?:([-+])(\d\d?)(?::?(\d\d))?\b)?",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"((?:19|20)\d{6})[T_ -]?(\d\d)(\d\d)(\d\d(?:\.\d+)?)(Z?)")
_DAYS = re.compile(r"(\d{1,5}) days?,?")
# Unix time is told from the size of the numbers.
_UNIX = (1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3), (1e8, 1.0)
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,6})?E\+?(?:0?9|1\d)", re.IGNORECASE)
_SERIAL_DAYS, _SERIAL_STEP = 80_000, 0.005
_FAST_STEPS_S = 0.001, 0.002, 0.0025, 0.004, 0.005  # Of loggers at 200 Hz to 1 kHz.
_SUMMER = re.compile(r"\b(?:[CEMW]EST|BST|(?:[ACEMP]|A[CEK]|NZ)DT)\b")
_IN_A_LEAP_YEAR = datetime(2000, 1, 1)
_EXAMPLES = "Write seconds, or a time such as 2024-05-01 12:00:00."

Pace = Callable[[Sequence[float]], float]
"""How fast the vehicles would drive on the whole, with these times."""


def seconds(time: Column, date: Column | None, pace_mps: Pace) -> list[float]:
    """The columns have no blanks."""
    if _COMPACT.fullmatch(time.cells[0]):
        time.cells = [_COMPACT.sub(r"\1 \2:\3:\4\5", cell) for cell in time.cells]
    if not (":" in time.cells[0] or re.match(r"\d{4}-\d\d-\d\d", time.cells[0])):
        return _counted(time, pace_mps)
    if date and CLOCK.fullmatch(time.cells[0]) and not date.cells[0].isdecimal():
        days = {cell: CLOCK.sub("", cell[:100]) for cell in set(date.cells)}
        time.cells = [f"{days[a]} {b}" for a, b in zip(date.cells, time.cells, strict=True)]
    with contextlib.suppress(ValueError):
        return list(map(iso_s, time.cells))
    return _spelt(time, pace_mps)


def _usual_step(numbers: Sequence[float]) -> float:
    return median_low([b - a for a, b in pairwise(sorted(set(numbers)))] or [0.0])


def _counted(column: Column, pace_mps: Pace) -> list[float]:
    numbers, notes = column.numbers(), column.reading.notes
    size, step = abs(median_low(numbers)), _usual_step(numbers)
    if (largest := max(numbers, key=abs)) > 1e20 or largest < -1e20:
        raise column.error(numbers.index(largest), f"is not a time. {_EXAMPLES}")
    if len(numbers) > 1 and all(map(_ROUNDED.fullmatch, column.cells)):
        advice = "Use the logger's own file, or format the column as whole numbers before saving."
        raise column.error(0, f"has lost its last digits, as a spreadsheet rounds them. {advice}")
    unit_s = UNITS["time"].get(column.unit) or next((s for low, s in _UNIX if size > low), None)
    # A spreadsheet counts days, in steps far finer than any logger's seconds.
    is_fine = 0 < step < _SERIAL_STEP and round(step, 8) not in _FAST_STEPS_S
    if not unit_s and size < _SERIAL_DAYS and is_fine:
        notes.append("its times are read as a spreadsheet's days")
        days_s = [round((number - int(size)) * DAY_S, 3) for number in numbers]
        return unwrap(days_s, DAY_S) if max(numbers) <= 1 else days_s
    if unit_s:
        return [number * unit_s for number in numbers]
    if clock_s := _packed(numbers, step):
        notes.append("its times are read as hhmmss")
        return clock_s
    if step >= 10 and 0 < pace_mps(numbers) * 1000 < MAX_SPEED_MPS:
        row = next(row for row, number in enumerate(numbers) if number != numbers[0])
        raise column.error(
            row, "may be seconds or milliseconds. Call the column time_s or time_ms."
        )
    return numbers


def _packed(numbers: Sequence[float], step: float) -> list[float] | None:
    """As in NMEA, where 120059 is followed by 120100."""
    if not all(0 <= n < 240_000 and n % 100 < 60 and n % 10_000 < 6000 for n in numbers):
        return None
    times_s = unwrap([n // 10_000 * 3600 + n // 100 % 100 * 60 + n % 100 for n in numbers], DAY_S)
    steps = zip(pairwise(numbers), pairwise(times_s), strict=True)
    carries = any(
        a // 100 != b // 100 and abs(t - s) < min(30, 3 * step) for (a, b), (s, t) in steps
    )
    return times_s if carries else None


def _spelt(column: Column, pace_mps: Pace) -> list[float]:
    clocks_s, dates, brief = [], [], True  # Brief ones have two parts, and nothing else.
    fractions = False
    for row, cell in enumerate(column.cells):
        if not (match := CLOCK.search(cell := cell[:100])):
            # A spreadsheet leaves out the time at midnight.
            if not any(_days(cell)):
                raise column.error(row, f"is not a time. {_EXAMPLES}")
            clocks_s.append(0.0)
            dates.append(cell)
            continue
        first, second, third, fraction, half, sign, zone_h, zone_min = match.groups()
        date = f"{cell[: match.start()]} {cell[match.end() :]}".strip(" ,'")
        hours = int(first) % 12 + 12 * (half in "pP") if half else int(first)
        if int(second) > 59 or int(third or 0) > 60 or int(first) > (12 if half else 999):
            raise column.error(row, f"is not a time. {_EXAMPLES}")
        clock_s = hours * 3600 + int(second) * 60 + int(third or 0.0)
        zone_s = int(f"{sign}1") * (int(zone_h) * 3600 + int(zone_min or 0) * 60) if sign else 0
        if not sign and _SUMMER.search(date):
            zone_s = 3600  # Ahead of the same zone's winter time.
        part_s = float(f"0.{fraction or 0}") * (1 if third else 60)
        clocks_s.append(clock_s - zone_s + part_s)
        dates.append(date)
        brief, fractions = brief and not (third or half or date), fractions or bool(fraction)
    if any(dates):
        return _dated(column, clocks_s, dates)
    if brief:
        minutes_s = unwrap([clock_s / 60 for clock_s in clocks_s], 3600)
        is_minutes = fractions or max(clocks_s) >= DAY_S or pace_mps(minutes_s) < MAX_SPEED_MPS
        column.reading.notes.append(f"its times are read as {'mm:ss' if is_minutes else 'hh:mm'}")
        if is_minutes:
            return minutes_s
    return unwrap(clocks_s, DAY_S)


def _dated(column: Column, clocks_s: list[float], dates: list[str]) -> list[float]:
    """Whether the day or the month comes first shows when the date changes, or never matters."""
    orders = {0, 1, 2}
    for date in dict.fromkeys(dates):
        if not (orders := {order for order in orders if _days(date)[order]}):
            raise column.error(dates.index(date), f"is not a time like the others. {_EXAMPLES}")
    readings = [
        [
            (_days(date)[order] - _days(dates[0])[order]) * DAY_S + clock_s
            for date, clock_s in zip(dates, clocks_s, strict=True)
        ]
        for order in sorted(orders)
    ]
    times_s = min(readings, key=lambda one: max(one) - min(one))
    if {0, 1} <= orders and readings[0] != readings[1]:
        for (a_s, _), (b_s, row) in pairwise(sorted(zip(times_s, count()))):
            if b_s - a_s > 2 * DAY_S:
                raise column.error(row, "may have its day or its month first. Write 2024-05-01.")
    return times_s


@functools.lru_cache(1024)
def _days(text: str) -> tuple[int, ...]:
    """A date's number with its day, its month and its year first, or 0 where it cannot be that."""
    from dateutil import parser

    if match := _DAYS.fullmatch(text):
        return (1 + int(match[1]),) * 3
    # A zone's name is understood only after a time.
    spelt = re.sub(r"\(.*\)|\[.*\]|\b(?:[A-Z]{1,3}[SDE]T|GMT|UTC)\b", "", text)
    is_short, days = re.fullmatch(r"(\d\d?)[-/. ]+\d\d?[-/. ]+(?:\d\d|\d{4})\W*", spelt), [0, 0, 0]
    for order in range(3) if sum(map(str.isdigit, text)) > 1 else ():
        info = parser.parserinfo(bool(is_short) and order == 0, bool(is_short) and order == 2)
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(ValueError, ArithmeticError),
        ):
            date = parser.parse(spelt, info, default=_IN_A_LEAP_YEAR)
            if not is_short or int(is_short[1]) == (date.day, date.month, date.year % 100)[order]:
                days[order] = date.toordinal()
    return tuple(days)
