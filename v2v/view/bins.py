"""Sums and peaks over time, in a fixed amount of memory: the bins widen as a run goes on."""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np

from v2v.view.blocks import Array

_FIRST_WIDTH_S = 0.2
_BUDGET_BYTES = 16 << 20
_MOST_BINS, _FEWEST_BINS = 1 << 14, 4


class Bins:
    def __init__(self, series: int, sums: Sequence[str], peaks: Sequence[str] = ()) -> None:
        """There is a series for each local vehicle, or for whatever else is counted apart."""
        room = _BUDGET_BYTES // (8 * max(1, series) * (len(sums) + len(peaks)))
        self._count = min(_MOST_BINS, max(_FEWEST_BINS, room // 2 * 2))
        self._peaks = frozenset(peaks)
        shape = max(1, series), self._count
        self._values = {name: np.zeros(shape) for name in sums}
        self._values |= {name: np.full(shape, -inf) for name in peaks}
        self.width_s = _FIRST_WIDTH_S

    def index(self, time_s: Array | float) -> Array:
        found: Array = (np.maximum(time_s, 0) / self.width_s + 1e-9).astype(np.int64)
        return found

    def add(self, series: Array | int, times_s: Array, values: Mapping[str, Array]) -> None:
        """NaN is no value, and a row of series -1 is left out."""
        if not len(times_s):
            return
        while self.index(times_s.max()) >= self._count:
            self._widen()
        cells = np.asarray(series) * self._count + self.index(times_s)
        for name, column in values.items():
            counted = (cells >= 0) & ~np.isnan(column)
            if name not in self._peaks:
                counted &= column != 0
            combine = np.maximum if name in self._peaks else np.add
            combine.at(
                self._values[name].reshape(-1), cells[counted], column[counted].astype(float)
            )

    def _widen(self) -> None:
        self.width_s *= 2
        half = self._count // 2
        for name, table in self._values.items():
            pairs, is_peak = table.reshape(-1, half, 2), name in self._peaks
            table[:, :half] = pairs.max(axis=2) if is_peak else pairs.sum(axis=2)
            table[:, half:] = -inf if is_peak else 0

    def before(self, name: str, series: int, time_s: float) -> Array:
        """The bins that have ended by then."""
        return self._values[name][series, : int(self.index(time_s))]

    def through(self, name: str, series: int, time_s: float) -> Array:
        """Those, and the one that holds this time."""
        return self.before(name, series, time_s + self.width_s)
