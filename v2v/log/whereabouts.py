"""Where the local vehicles were when a message was made, and which were on the road."""

import functools
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from math import inf, isnan

from v2v._native.log import Audience
from v2v.model import MS, NEVER, SECOND, Path

_GRID_NS = 100 * MS

Presence = Mapping[str, tuple[float, float]]
"""When each local vehicle enters and leaves, in seconds. One that is not named is always there."""


class Whereabouts:
    """Local vehicles are known by their place in `paths`, and a set of them by those bits."""

    def __init__(self, paths: Mapping[str, Path | None], presence: Presence, start_ns: int) -> None:
        self._paths, self._start_ns = list(paths.values()), start_ns
        self._corners = functools.lru_cache(4)(self._find_corners)
        self._audience = functools.lru_cache(32)(self._find_audience)
        spans_s = [presence.get(name, (0.0, inf)) for name in paths]
        self.enters_ns = [self._instant_ns(from_s) if from_s else -NEVER for from_s, _ in spans_s]
        leaves_ns = [self._instant_ns(until_s) for _, until_s in spans_s]
        changes = sorted(_bits(self.enters_ns) + _bits(leaves_ns))
        self._changes_ns = [at_ns for at_ns, _ in changes]
        self._present = [0]
        for _, bit in changes:
            self._present.append(self._present[-1] ^ bit)

    def _instant_ns(self, time_s: float) -> int:
        return NEVER if time_s == inf else self._start_ns + round(time_s * SECOND)

    def present(self, time_ns: int) -> int:
        return self._present[bisect_right(self._changes_ns, time_ns)]

    def around(self, time_ns: int) -> tuple[int, int, Audience]:
        """With the times from and until which it holds."""
        return self._audience((time_ns - self._start_ns) // _GRID_NS)

    def _find_corners(self, index: int) -> Sequence[tuple[float, float] | None]:
        time_s = index * _GRID_NS / SECOND
        places = (path.at(time_s)[1:3] if path else None for path in self._paths)
        return [None if not place or isnan(place[0]) else place for place in places]

    def _find_audience(self, index: int) -> tuple[int, int, Audience]:
        from_ns = self._start_ns + index * _GRID_NS
        ends = zip(self._corners(index), self._corners(index + 1), strict=True)
        ways = [(a, b) if a and b else None for a, b in ends]
        return from_ns, from_ns + _GRID_NS, Audience(from_ns, _GRID_NS, ways)


def _bits(times_ns: Iterable[int]) -> list[tuple[int, int]]:
    return [(time_ns, 1 << index) for index, time_ns in enumerate(times_ns)]
