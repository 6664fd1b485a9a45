"""The CSV files of a run folder as blocks of columns. A row that cannot be read is left out."""

import csv
import io
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow

from v2v.model import SECOND
from v2v.text import uncell
from v2v.view.blocks import Array, Log, Rows, take
from v2v.view.files import RunFiles

_MOST_WORDS = 500_000
_LONGEST_WORD = 400
_LONGEST_S = 1e10
_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.dictionary(pa.int32(), pa.string())}


class Words:
    """Every name and word of a run, by number. The empty one is 0."""

    def __init__(self) -> None:
        self._codes, self._words = {"": 0}, [""]

    def code(self, word: str) -> int:
        word = word[:_LONGEST_WORD]
        if word not in self._codes and len(self._words) < _MOST_WORDS:
            self._codes[word] = len(self._words)
            self._words.append(word)
        return self._codes.get(word, 0)

    def find(self, word: str) -> int:
        """-1 for one that the run does not have."""
        return self._codes.get(word, -1)

    def __getitem__(self, code: int) -> str:
        return self._words[code]

    def spell(self, codes: Array) -> list[str]:
        return [self._words[code] for code in codes.tolist()]


class Table(Log):
    """An empty field, or a column that an older log lacks, is NaN if a float and otherwise 0."""

    def __init__(
        self,
        files: RunFiles,
        name: str,
        words: Words,
        columns: Mapping[str, type],
        on_rows: Callable[[Rows], None] | None = None,
        untimed: Callable[[Rows], Array] | None = None,
    ) -> None:
        """The first of `columns` is a row's time. `untimed` gives it for rows that have none."""
        super().__init__(files, name, on_rows)
        self._words, self._columns, self._untimed = words, columns, untimed
        self._header: list[str] = []

    def head(self, data: bytes) -> int:
        line, end, _ = data.partition(b"\n")
        if not end:
            return 0
        names = line.decode("utf-8-sig", "replace").split(",")
        self._header = [name.strip('"\r ') for name in names]
        self.damaged |= next(iter(self._columns)) not in self._header
        return len(line) + 1

    def whole(self, data: bytes) -> int:
        return data.rfind(b"\n") + 1  # No name holds a line end.

    def parse(self, data: bytes) -> Rows:
        present = {name: kind for name, kind in self._columns.items() if name in self._header}
        table = None
        if present and data.strip():
            table = self._with_arrow(data, present)
            if table is None:
                self.damaged = True
                table = self._with_arrow(self._sound_lines(data, present), present)
        count = 0 if table is None else table.num_rows
        rows = {}
        for name, kind in self._columns.items():
            if table is not None and count and name in present:
                rows[name] = self._column(table[name].combine_chunks(), kind)
            else:
                rows[name] = np.full(count, np.nan) if kind is float else np.zeros(count, np.int64)
        rows["t"] = rows[next(iter(self._columns))] / SECOND
        if self._untimed:
            rows["late"] = late = np.isnan(rows["t"])
            if late.any():
                rows["t"][late] = self._untimed(take(rows, late))
        if not (timed := abs(rows["t"]) < _LONGEST_S).all():
            self.damaged, rows = True, take(rows, timed)
        return rows

    def _with_arrow(self, data: bytes, present: Mapping[str, type]) -> pa.Table | None:
        try:
            return arrow.read_csv(
                pa.BufferReader(data),
                arrow.ReadOptions(use_threads=False, column_names=self._header),
                convert_options=arrow.ConvertOptions(
                    column_types={name: _TYPES[kind] for name, kind in present.items()},
                    include_columns=list(present),
                    null_values=[""],
                ),
                memory_pool=pa.system_memory_pool(),
            )
        except pa.ArrowInvalid:
            return None

    def _sound_lines(self, data: bytes, present: Mapping[str, type]) -> bytes:
        numbers = [(self._header.index(n), kind) for n, kind in present.items() if kind is not str]
        text = io.StringIO()
        for line in data.decode(errors="replace").split("\n"):
            try:
                (row,) = csv.reader([line], strict=True)
                for at, kind in numbers:
                    row[at] = row[at] and str(np.array(kind(row[at]), kind))
            except (csv.Error, IndexError, OverflowError, ValueError):
                continue
            if len(row) == len(self._header):
                csv.writer(text).writerow(row)
        return text.getvalue().encode()

    def _column(self, column: pa.Array, kind: type) -> Array:
        if kind is str:
            codes = [self._words.code(uncell(word)) for word in column.dictionary.to_pylist()]
            found: Array = np.array(codes, np.int64)[_numbers(column.indices, np.int32, 0)]
            return found
        if kind is int:
            return _numbers(column, np.int64, 0)
        reals = _numbers(column, np.float64, np.nan)
        return np.where(np.isinf(reals), np.nan, reals)


def _numbers(column: pa.Array, kind: type, blank: float) -> Array:
    """By its buffers, since Arrow's own conversion would import pandas."""
    filled, data = column.buffers()
    values: Array = np.frombuffer(data, kind, len(column))
    if not column.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(filled, np.uint8), count=len(column), bitorder="little")
    return np.where(bits, values, blank)
