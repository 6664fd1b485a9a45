"""A latency distribution in a hundred numbers, which a comparison or a sweep can keep."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from v2v.analysis.tally import STAGES
from v2v.analysis.totals import Reception

Profile = dict[str, Any]

PERCENTILES = (50, 95, 99)
SHARES = (*(percent / 100 for percent in range(100)), 0.995, 0.999, 1.0)
# A hair under each share, so that rounding cannot pick the next message.
_UNDER = np.array(SHARES) * (1 - 1e-12)


def percentiles(values_ms: ArrayLike) -> dict[str, float]:
    found = np.percentile(np.asarray(values_ms), PERCENTILES)
    return {f"p{p}": round(float(value), 4) for p, value in zip(PERCENTILES, found, strict=True)}


def profile(receptions: Iterable[Reception]) -> Profile | None:
    """`quantiles_ms` are real messages' latencies, at `SHARES`. The stages add up to the mean."""
    if not (timed := [one.latency_ms for one in receptions if one.latency_ms]):
        return None
    total_ms = np.concatenate([np.asarray(one["total"]) for one in timed])
    mean_ms = {
        stage: sum(float(np.sum(one.get(stage, ()), dtype=float)) for one in timed) / len(total_ms)
        for stage in ("total", *STAGES)
    }
    # Less any verifying that it overlaps, and with signing if there is no sender's log.
    mean_ms["air"] += mean_ms["total"] - sum(mean_ms[stage] for stage in STAGES)
    quantiles_ms = np.quantile(total_ms, _UNDER, method="inverted_cdf").tolist()
    return {
        "count": len(total_ms),
        "percentiles_ms": percentiles(total_ms),
        "mean_ms": {stage: round(ms, 4) for stage, ms in mean_ms.items()},
        "quantiles_ms": [round(ms, 4) for ms in quantiles_ms],
    }


def mixed(profiles: Sequence[Mapping[str, Any]]) -> Profile | None:
    """The curve is of all the messages, to within 1% of them. The rest are means over the parts."""
    if not profiles:
        return None
    points_ms = np.concatenate([one["quantiles_ms"] for one in profiles])
    weights = np.concatenate([one["count"] * np.diff(SHARES, prepend=0) for one in profiles])
    order = np.argsort(points_ms, kind="stable")
    reached = np.cumsum(weights[order])
    return {
        "count": sum(one["count"] for one in profiles),
        **{
            key: {name: round(fmean(one[key][name] for one in profiles), 4) for name in first}
            for key in ("percentiles_ms", "mean_ms")
            if (first := profiles[0][key])
        },
        "quantiles_ms": points_ms[order][np.searchsorted(reached, _UNDER * reached[-1])].tolist(),
    }
