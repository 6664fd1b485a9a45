"""A growing log, read a block at a time. Only each block's place and times stay in memory."""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from io import BufferedReader
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from v2v.view.files import RunFiles

Array = NDArray[Any]
Rows = dict[str, Array]
"""Columns of one length. `t` is in seconds, and `row` counts from the top of the file."""

BLOCK_BYTES = 256 << 10
MOST_BLOCKS = 48  # For one question. A flood of 10,000 a second at four vehicles takes 30.

# A block's place, its first row, and the times that it spans. Rows that are logged long after
# their time, as lost messages are, have a span of their own.
_BLOCK = np.dtype([("at", "i8"), ("size", "i8"), ("row", "i8"), ("spans", "f8", (2, 2))])


def take(rows: Rows, which: Array | slice) -> Rows:
    return {name: column[which] for name, column in rows.items()}


def join(parts: Sequence[Rows]) -> Rows:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def latest(keys: Array, times: Array) -> Array:
    """The index of the last row for each key, in the order of the keys."""
    order = np.lexsort((times, keys))
    found: Array = order[np.append(keys[order][1:] != keys[order][:-1], True)[: len(order)]]
    return found


class Log(ABC):
    def __init__(self, files: RunFiles, name: str, on_rows: Callable[[Rows], None] | None) -> None:
        """`on_rows` is given each row once, when it is first read."""
        self.name, self._files, self._on_rows = name, files, on_rows
        self._file: BufferedReader | None = None
        self._blocks, self._count = np.zeros(16, _BLOCK), 0
        self._next = 0  # Where the last block starts, if it may still grow.
        self._growing = False
        self.rows = self.read_bytes = self._seen_bytes = 0
        self.reached_s = 0.0
        self.damaged = False
        self._load = functools.lru_cache(MOST_BLOCKS + 16)(self._read_block)

    @abstractmethod
    def head(self, data: bytes) -> int:
        """Takes in the start of the file. Returns where its rows begin, or 0 if not yet known."""

    @abstractmethod
    def whole(self, data: bytes) -> int:
        """How many of these bytes are whole rows. A writer may be halfway through the last."""

    @abstractmethod
    def parse(self, data: bytes) -> Rows: ...

    def close(self) -> None:
        if self._file:
            self._file.close()

    @property
    def size(self) -> int:
        self._file = self._file or self._files.open(self.name)
        return os.fstat(self._file.fileno()).st_size if self._file else 0

    @property
    def is_behind(self) -> bool:
        return self.size > self._seen_bytes

    def read(self, at: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), size, at) if self._file else b""

    def step(self) -> None:
        """Take in one more block, or what has been added to the last."""
        data = self.read(self._next, BLOCK_BYTES)
        self._seen_bytes, full = self._next + len(data), len(data) == BLOCK_BYTES
        if not self._next:
            self._next = self._seen_bytes = self.head(data)
            if not self._next:
                self._seen_bytes, self.damaged = self.size if full else len(data), full
            return
        size = self.whole(data)
        if size:
            self._add(size)
        elif full:
            self.damaged, size = True, len(data)
        self.read_bytes = self._next + size
        self._growing = bool(size) and not full
        if full:
            self._next += size

    def _add(self, size: int) -> None:
        self._count -= self._growing
        first = int(self._blocks["row"][self._count]) if self._growing else self.rows
        rows = self._load(self._next, size, first)
        late = rows.get("late", np.zeros(len(rows["t"]), bool))
        times = rows["t"][~late], rows["t"][late]
        spans = [(part.min(initial=inf), part.max(initial=-inf)) for part in times]
        if self._count == len(self._blocks):
            self._blocks = np.resize(self._blocks, 2 * self._count)
        self._blocks[self._count] = self._next, size, first, spans
        self._count += 1
        self.reached_s = max(self.reached_s, *(float(high) for _, high in spans))
        if self._on_rows:
            self._on_rows(take(rows, slice(self.rows - first, None)))
        self.rows = first + len(rows["t"])

    def _read_block(self, at: int, size: int, first: int) -> Rows:
        data = self.read(at, size)
        rows = self.parse(data)
        rows["row"] = np.arange(first, first + len(rows["t"]))
        return rows

    def _block(self, index: int) -> Rows:
        return self._load(*(int(self._blocks[key][index]) for key in ("at", "size", "row")))

    @functools.cached_property
    def nothing(self) -> Rows:
        return self._read_block(0, 0, 0)

    def _overlapping(self, from_s: float, to_s: float) -> tuple[Array, Array]:
        """Blocks, and the latest time that each may hold up to `to_s`."""
        spans = self._blocks["spans"][: self._count]
        inside = (spans[..., 0] <= to_s) & (spans[..., 1] >= from_s) & (spans[..., 1] > -inf)
        found = np.flatnonzero(inside.any(axis=1))
        return found, np.where(inside[found], spans[found, :, 1], -inf).max(axis=1).clip(max=to_s)

    def fits(self, from_s: float, to_s: float) -> bool:
        return len(self._overlapping(from_s, to_s)[0]) <= MOST_BLOCKS

    def between(
        self, from_s: float, to_s: float, near_s: float | None = None, **equal: int
    ) -> Rows:
        """Both ends count. Unless that `fits`, only the rows nearest `near_s`, or the end."""
        found, highs = self._overlapping(from_s, to_s)
        order = np.argsort(abs(highs - (to_s if near_s is None else near_s)), kind="stable")
        parts = [self.nothing]
        for index in sorted(found[order[:MOST_BLOCKS]]):
            rows = self._block(index)
            wanted = (rows["t"] >= from_s) & (rows["t"] <= to_s)
            for name, value in equal.items():
                wanted &= rows[name] == value
            parts.append(take(rows, np.flatnonzero(wanted)))
        return join(parts)

    def backwards(self, to_s: float) -> Iterator[tuple[float, Rows]]:
        """Blocks, latest first, each with a time that neither it nor those to come exceed."""
        found, highs = self._overlapping(-inf, to_s)
        for at in np.argsort(highs, kind="stable")[::-1]:
            yield float(highs[at]), self._block(found[at])

    def numbered(self, numbers: Array) -> Rows:
        """Those of these rows that exist, in the file's order."""
        numbers = np.unique(numbers[(numbers >= 0) & (numbers < self.rows)]).astype(np.int64)
        firsts = self._blocks["row"][: self._count]
        homes = np.searchsorted(firsts, numbers, "right") - 1
        parts = [self.nothing]
        for index in np.unique(homes):
            rows, places = self._block(index), numbers[homes == index] - firsts[index]
            parts.append(take(rows, places[places < len(rows["t"])]))
        return join(parts)
