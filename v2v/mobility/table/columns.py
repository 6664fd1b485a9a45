"""The columns of a table that a trace needs, with only the rows that have a position."""

from collections.abc import Mapping, Sequence
from itertools import compress

from v2v.mobility import printing
from v2v.mobility.fixes import counted
from v2v.mobility.reading import Reading
from v2v.mobility.table import layout, names
from v2v.mobility.table.cells import Column, Sheet, is_blank

Columns = dict[str, Column]
"""By quantity."""


def choose(reading: Reading, text: str) -> tuple[Columns, bool]:
    """And whether a header named them."""
    sheet = Sheet(reading, text)
    columns = _named(sheet) if sheet.header else _unnamed(sheet)
    if "time" not in columns and "date" in columns:
        columns["time"] = columns.pop("date")
    for quantity in ("time", "date"):
        if quantity in columns and all(map(is_blank, columns[quantity].cells)):
            del columns[quantity]
    axes = [columns[one] for one in (("x", "y") if "x" in columns else ("lat", "lon"))]
    _drop_blanks(reading, columns, axes, "position")
    _drop_blanks(reading, columns, [columns[q] for q in ("time", "date") if q in columns], "time")
    # The last mark in a position is its decimal one.
    cells = [cell for column in axes for cell in column.cells[:100]]
    commas = sum(cell.rfind(",") > cell.rfind(".") for cell in cells)
    points = sum(cell.rfind(".") > cell.rfind(",") for cell in cells)
    for column in columns.values():
        column.decimal = "," if commas > points else "."
    return columns, bool(sheet.header)


def _named(sheet: Sheet) -> Columns:
    reading, titles, found = sheet.reading, sheet.header, names.header(sheet.header)
    for quantity in ("x", "y") if {"lat", "lon"} <= found.keys() else ("lat", "lon"):
        found.pop(quantity, None)
    meanings = list(map(names.meaning, titles))
    for quantity, (index, name) in found.items():
        if meanings.count(name) > 1 and quantity in ("lat", "lon", "x", "y"):
            raise reading.error(f"two columns are named `{titles[index][:40]}`. Remove one.")
    clock = names.spread(titles, names.CLOCK)
    if "time" in found and found["time"][0] not in clock:
        clock = []
    calendar = names.spread(titles, names.CALENDAR) if clock or "time" in found else []
    lines, cells = sheet.read([index for index, _ in found.values()] + clock + calendar)
    for quantity, indices, join in (("time", clock, ":".join), ("date", calendar, _date)):
        if indices:
            parts = zip(*(cells[index] for index in indices), strict=True)
            cells[indices[-1]] = ["" if any(map(is_blank, one)) else join(one) for one in parts]
            found[quantity] = indices[-1], names.Name(quantity)
    reading.keeps_times = ",".join(titles) == printing.HEADER
    _note_unused(reading, dict(enumerate(f"`{one[:30]}`" * bool(one) for one in titles)), cells)
    return {
        quantity: Column(reading, f"`{titles[index][:40]}`", cells[index], lines, name.unit)
        for quantity, (index, name) in found.items()
    }


def _date(parts: Sequence[str]) -> str:
    year, month, day = parts
    return f"{'20' * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}"


def _unnamed(sheet: Sheet) -> Columns:
    lines, cells = sheet.read(None)
    every = [Column(sheet.reading, f"column {at + 1}", cells[at], lines) for at in cells]
    columns = layout.guess(every)
    used = {one.title for one in columns.values()}
    titles = {at: one.title for at, one in enumerate(every) if one.title not in used}
    _note_unused(sheet.reading, {at: one for at, one in titles.items() if any(cells[at])}, {})
    return columns


def _note_unused(reading: Reading, titles: Mapping[int, str], used: Mapping[int, object]) -> None:
    if unused := [title for index, title in titles.items() if title and index not in used]:
        more = f" and {len(unused) - 6} more" * (len(unused) > 6)
        reading.notes.append(f"not used: {', '.join(unused[:6])}{more}")


def _drop_blanks(reading: Reading, columns: Columns, needed: list[Column], what: str) -> None:
    kept = [not any(map(is_blank, row)) for row in zip(*(c.cells for c in needed), strict=True)]
    if all(kept):
        return
    if not any(kept):
        raise reading.error(f"no row has a {what}. Record again, once the receiver has a fix.")
    line, lines = needed[0].lines[kept.index(False)], list(compress(needed[0].lines, kept))
    reading.notes.append(
        f"left out {counted(kept.count(False), 'row')} with no {what}, from line {line:,}"
    )
    for column in columns.values():
        column.cells, column.lines = list(compress(column.cells, kept)), lines
