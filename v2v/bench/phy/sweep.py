"""Frame errors against SNR, measured only at the points that a question needs."""

import bisect
import math
from collections.abc import Callable
from functools import cached_property

TARGET_ERRORS = 0.1
MIN_SNR_DB, MAX_SNR_DB = -6, 30
PROBE_FRAMES = 20

_NEARLY_ALL = 0.9
# Steps above the threshold. They widen so that following an error floor takes few points.
_TAIL_STEPS = (1, 2, 3, 4, 5, 6, 8, 10, 14, 20, 30, 72)


class Sweep:
    def __init__(
        self, count_lost: Callable[[float, int], int], frames: int, step_db: float
    ) -> None:
        """`count_lost` takes an SNR and a number of frames to send."""
        self._count_lost, self._step_db = count_lost, step_db
        self.frames = frames
        self.lost: dict[float, int] = {}

    def errors(self, snr_db: float) -> float:
        if snr_db not in self.lost:
            self.lost[snr_db] = self._count_lost(snr_db, self.frames)
        return self.lost[snr_db] / self.frames

    @cached_property
    def deaf(self) -> bool:
        """Whether a few frames at the highest SNR were all lost."""
        return self._count_lost(MAX_SNR_DB, PROBE_FRAMES) == PROBE_FRAMES

    @cached_property
    def threshold_db(self) -> float | None:
        """The SNR at which errors fall to the target, if they do within the range."""
        if self.deaf:
            return None
        steps = round((MAX_SNR_DB - MIN_SNR_DB) / self._step_db)
        grid = [MIN_SNR_DB + step * self._step_db for step in range(steps + 1)]
        # A few frames a point are enough to get near.
        at = bisect.bisect_left(grid, True, 1, steps, key=self._seems_good)
        while self.errors(grid[at]) > TARGET_ERRORS:
            if (at := at + 1) > steps:
                return None
        while self.errors(grid[at - 1]) <= TARGET_ERRORS:
            if (at := at - 1) == 0:
                return None
        # Error rates fall about exponentially. No error at all is taken as half of one.
        worse, better = (max(self.errors(db), 0.5 / self.frames) for db in grid[at - 1 : at + 1])
        share = math.log(worse / TARGET_ERRORS) / math.log(worse / better)
        return grid[at - 1] + share * self._step_db

    def complete(self) -> None:
        """Measure the whole curve, from nearly all frames lost to none."""
        if self.deaf:
            return
        if self.threshold_db is None:
            snr_db, step_db = float(MAX_SNR_DB), 2 * self._step_db
        else:
            step_db = self._step_db
            snr_db = math.floor(self.threshold_db / step_db) * step_db
            for steps in _TAIL_STEPS:
                if not self.errors(min(snr_db + steps * step_db, MAX_SNR_DB)):
                    break
        while self.errors(snr_db) < _NEARLY_ALL and snr_db > MIN_SNR_DB:
            snr_db -= step_db

    def _seems_good(self, snr_db: float) -> bool:
        return self._count_lost(snr_db, PROBE_FRAMES) <= TARGET_ERRORS * PROBE_FRAMES
