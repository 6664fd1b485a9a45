"""Points so frequent that their rounding and noise would pass for braking and swerving."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from v2v import geo
from v2v.model import Motion

_SIDE_S = 0.501  # Of the window that takes the place of a point's neighbours.
_DENSE_S = 0.045
_SPIKE_MPS2, _MAX_SPIKES, _MAX_SPIKE_SHARE = 1.5, 2, 0.01

Window = tuple[int, int]
"""Its first point and its last."""


def is_rough(spans_s: Sequence[float], *speeds_mps: Sequence[float | None]) -> bool:
    """Whether it is faster than 20 Hz, or any list of speeds has more spikes than a drive does."""
    if not spans_s or (usual_s := median_low(spans_s)) > _SIDE_S:
        return False
    most = max(_MAX_SPIKES, _MAX_SPIKE_SHARE * len(spans_s))
    return usual_s < _DENSE_S or any(_spikes(one, spans_s) > most for one in speeds_mps)


def _spikes(speeds_mps: Sequence[float | None], spans_s: Sequence[float]) -> int:
    """How often the acceleration leaps and at once leaps back."""
    steps = zip(pairwise(speeds_mps), spans_s, strict=False)
    accels = [(b - a) / span_s for (a, b), span_s in steps if a is not None and b is not None]
    leaps = pairwise(b - a for a, b in pairwise(accels))
    return sum(a * b < 0 and abs(a) > _SPIKE_MPS2 < abs(b) for a, b in leaps)


def windows(times_s: Sequence[float]) -> list[Window]:
    """For each point, the second around it."""
    return [
        (bisect_left(times_s, time_s - _SIDE_S), bisect_right(times_s, time_s + _SIDE_S) - 1)
        for time_s in times_s
    ]


def with_rates(points: Sequence[Motion], around: Sequence[Window]) -> list[Motion]:
    """Each with the acceleration and the yaw rate that hold until the next."""
    rated = []
    for index, (first, last) in enumerate(around[:-1]):
        a, b = points[first], points[max(last, index + 1)]
        span_s = max(1e-6, b.time_s - a.time_s)
        rates = b.speed_mps - a.speed_mps, geo.wrap(b.heading_deg - a.heading_deg)
        rated.append(Motion(*points[index][:6], rates[0] / span_s, rates[1] / span_s))
    return [*rated, points[-1]]
