"""A table's text as columns: which lines are rows, how they split, and their numbers."""

# ruff: noqa: RUF001

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isinf, nan

from v2v.errors import InputError
from v2v.mobility.reading import MAX_POINTS, Reading
from v2v.mobility.table import names

MAX_COLUMNS = 1000
_MAX_PREAMBLE, _MAX_LINE = 500, 50_000
_DELIMITERS = "\t;|, "  # A comma may be a decimal one, so others come first.
_COMMENTS = "#", "//", "%"
_SUMMARIES = frozenset(["total", "totals", "grand total", "sum", "summe", "average", "mean"])
_BLANKS = frozenset(["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"])
_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,]*|\.\d+)(?:e[-+]?\d+)?°?[NSEW]?", re.I)
_MEASURE = re.compile(r"([-+]?[\d.,]+(?:e[-+]?\d+)?) ?([^\d\s.,:][^\d\s]*)?", re.I)
_SEXAGESIMAL = re.compile(
    r"([NSEW])? ?([-+]?)(\d+(?:\.\d+)?)(?:[°º: ] ?(?:(\d+(?:\.\d+)?)(?:['′’: ] ?"
    r"(?:(\d+(?:\.\d+)?)(?:\"|″|”|'')?)?)?)?)? ?([NSEW])?"
)
_TIDY = str.maketrans({"−": "-", "．": ".", "－": "-", "\xa0": " ", "\u202f": " ", "\ufeff": None})


@dataclass
class Column:
    reading: Reading
    title: str
    cells: list[str]
    lines: list[int]
    unit: str = ""
    decimal: str = "."

    def error(self, row: int, problem: str) -> InputError:
        return self.reading.error(
            f"`{self.cells[row][:40]}` in {self.title} {problem}", self.lines[row]
        )

    def numbers(self, angles: bool = False) -> list[float]:
        """NaN for a blank. A unit that follows the numbers becomes the column's."""
        try:
            if self.decimal != ".":
                raise ValueError
            numbers = list(map(float, self.cells))
        except ValueError:
            numbers = list(self._spelt(angles))
        if any(map(isinf, numbers)):
            raise self.error(list(map(isinf, numbers)).index(True), "is too large. Correct it.")
        return numbers

    def _spelt(self, angles: bool) -> Iterator[float]:
        other = "," if self.decimal == "." else "."
        grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+(?!\d)").match
        groups = not angles and all(grouped(cell) for cell in self.cells if other in cell)
        for row, cell in enumerate(self.cells):
            text = (cell.replace(other, "") if groups else cell).replace(",", ".")
            try:
                yield nan if is_blank(text) else float(text)
            except ValueError:
                if (number := self._measure(text.removeprefix("'"), angles)) is None:
                    raise self.error(row, "is not a number. Correct it, or empty it.") from None
                yield number

    def _measure(self, text: str, angles: bool) -> float | None:
        if angles and (match := _SEXAGESIMAL.fullmatch(text.upper())):
            before, sign, *parts, after = match.groups()
            size = sum(float(part or 0) / 60.0**place for place, part in enumerate(parts))
            return -size if sign == "-" or (before or after or "N") in "SW" else size
        match = _MEASURE.fullmatch(re.sub(r"(?<=\d)[ '](?=\d{3})", "", text))
        if not match or match[1].count(".") > 1 or not match[1].strip("+-."):
            return None
        unit = "".join(names.words(match[2] or ""))
        if (unit and self.unit not in ("", unit)) or (match[2] and not unit and match[2] != "°"):
            return None
        self.unit = self.unit or unit
        return float(match[1])


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _is_data(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in filled)
    return numbers >= 2 and 2 * sum(any(map(str.isdigit, cell)) for cell in filled) > len(filled)


class Sheet:
    def __init__(self, reading: Reading, text: str) -> None:
        if max(text.count("\n"), text.count("\r")) > MAX_POINTS + _MAX_PREAMBLE:
            raise reading.too_many()
        self.reading, self.header = reading, list[str]()
        self._text = text if text.isascii() else text.translate(_TIDY)
        self._delimiter, self._start = self._find_start()

    def _lines(self) -> Iterator[str]:
        return io.StringIO(self._text, newline=None)

    def _find_start(self) -> tuple[str, int]:
        """The delimiter, and how many lines come before the first row."""
        found, title, head = None, (0, ""), self._text[: _MAX_PREAMBLE * 2000]
        for index, line in enumerate(islice(io.StringIO(head, newline=None), _MAX_PREAMBLE)):
            if len(line) > _MAX_LINE:
                raise self.reading.error(
                    f"over {_MAX_LINE:,} characters. Is it a table?", index + 1
                )
            bare, is_comment = line.strip("\n").lstrip("#/% "), line.lstrip().startswith(_COMMENTS)
            splits = [(one, _split(bare, one)[:MAX_COLUMNS]) for one in _DELIMITERS if one in bare]
            if not is_comment and (rows := [one for one in splits if _is_data(one[1])]):
                if found and not (self._commented and found[0] != rows[0][0]):
                    break
                self.header = []
                self._check_title(*title, *rows[0])
                return rows[0][0], index
            headers = [one for one in splits if names.header(one[1])]
            # In a sentence, `lat` and `lon` are only words.
            headers = [
                (d, c) for d, c in headers if d != " " or len(names.header(c)) > len(c) * 0.6
            ]
            if headers and not (is_comment and found and not self._commented):
                found, self.header = (headers[0][0], index + 1), headers[0][1]
                self._commented: bool = is_comment
            elif found and found[1] == index and self._is_units(_split(bare, found[0])):
                found = found[0], index + 1
            elif bare.strip(_DELIMITERS) and not is_comment:
                title = index + 1, bare
        if not found:
            advice = "A trace is CSV with columns such as time,lat,lon; GPX; NMEA; or SUMO's data."
            raise self.reading.error(f"has no header that names a position, and no rows. {advice}")
        return found

    def _is_units(self, cells: list[str]) -> bool:
        """A row of them, under the names, joins the header."""
        units = {unit for known in names.UNITS.values() for unit in known}
        spelt = ["".join(names.words(cell)) for cell in cells]
        if len(cells) != len(self.header) or sum(unit in units for unit in spelt) < 2:
            return False
        self.header = [f"{a} ({b})" if b else a for a, b in zip(self.header, cells, strict=True)]
        return True

    def _check_title(self, line: int, title: str, delimiter: str, first: list[str]) -> None:
        """Above rows that have no header, it may be a header that is not understood."""
        if not line:
            return
        if len(list(filter(None, _split(title, delimiter)))) >= len(list(filter(None, first))):
            problem = f"`{title[:80]}` names no position"
            advice = "Call those columns lat and lon, or x and y; or put # before a title."
            raise self.reading.error(f"{problem}. {advice}", line)
        self.reading.notes.append(f"what comes before line {line + 1} is taken for a title")

    def read(self, wanted: Sequence[int] | None) -> tuple[list[int], dict[int, list[str]]]:
        """Each row's line, and the cells of some columns, or of all."""
        lines: list[int] = []
        rows: list[list[str]] = []
        width = last = before = 0
        summary = ""
        for line, cells in self._rows():
            if cells[0].strip(" :").lower() in _SUMMARIES:
                summary = f"left out line {line:,}, which sums up the others"
                continue
            if not lines:
                width = len(self.header) or max(i + 1 for i, cell in enumerate(cells) if cell)
                width = max(width, 0 if self.header else min(len(cells), 7))
                wanted = range(min(width, MAX_COLUMNS)) if wanted is None else wanted
            before, last = last, len(cells)
            if last > width and any(cell.strip() for cell in cells[width:]):
                problem = f"{last} cells, where the {'header' if self.header else 'first row'} has"
                advice = "With decimal commas, put semicolons between the cells."
                raise self.reading.error(f"{problem} {width}. Correct the row. {advice}", line)
            if len(lines) >= MAX_POINTS:
                raise self.reading.too_many()
            lines.append(line)
            rows.append([cells[at].strip() if at < last else "" for at in wanted or ()])
        if last < before and not self._text.endswith(("\n", "\r")):
            self.reading.notes.append(f"left out line {lines.pop():,}, which is cut short")
            rows.pop()
        self.reading.notes += filter(None, [summary])
        if not rows:
            raise self.reading.error("has a header, but no rows. Export the drive again.")
        return lines, {at: [row[i] for row in rows] for i, at in enumerate(wanted or ())}

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = (
            "" if line.lstrip(' "').startswith(_COMMENTS) else line
            for line in islice(self._lines(), self._start, None)
        )
        if self._delimiter == " ":
            lines = (line.strip() for line in lines)
        rows = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        line = self._start
        try:
            for cells in rows:
                line, is_repeat = self._start + rows.line_num, cells[:2] == self.header[:2]
                if not is_repeat and "".join(cells).strip():
                    yield line, cells
        except csv.Error:
            raise self.reading.error(
                "a quote is out of place or never closed. Remove it.", line + 1
            ) from None
