"""A sweep's plots: each metric along one key, with its 95% intervals."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from v2v.analysis.blocks import Plot
from v2v.analysis.plots import MARKERS, log_axis, look, short
from v2v.sweep import words
from v2v.sweep.figures import METRICS
from v2v.sweep.grid import number
from v2v.sweep.results import Means, Results, curves

MAX_PLOTS = 48
_MAX_FILES = 200
_MAX_TICKS = 16
_LEAST_SPAN_PERCENT = 10  # Or one message's worth of noise would fill the plot.

Curves = Mapping[str, Sequence[Means]]


def plots(results: Results) -> Iterator[tuple[str, Plot]]:
    """Each after its metric. More curves than fit are split among plots."""
    key, panels = results.along, _panels(results)
    planned = itertools.product(results.metrics, enumerate(panels, 1))
    for count, (name, (part, (case, lines))) in enumerate(itertools.islice(planned, _MAX_FILES)):
        rows: list[dict[str, Any]] = [
            point.values | {"metric": name, **found.figures()}
            for points in lines.values()
            for point in points
            if (found := point.estimates.get(name))
        ]
        metric, repeated = METRICS[name], any(row["n"] > 1 for row in rows)
        caption = "Means, with 95% intervals." if repeated else "Each point is from one run."
        plot = Plot(
            name + f"-{part}" * (len(panels) > 1),
            metric.title + f": {case}" * bool(case),
            f"{metric.meaning} {caption}".strip(),
            rows,
            partial(_draw, results, lines, key, name),
            2.0,
            count < MAX_PLOTS and _tells(results, name),
        )
        yield name, plot


def _tells(results: Results, name: str) -> bool:
    """The same value at every point is left to the table, unless its plot was asked for."""
    terms = results.sweep.terms
    if name in terms.plots or name == results.metrics[0]:
        return True
    return len({one.estimates[name].mean for one in results.means if name in one.estimates}) > 1


def _panels(results: Results) -> list[tuple[str, Curves]]:
    """The values that a plot's curves share, and the curves."""
    groups = curves(results.means, results.along)
    cases: dict[str, dict[str, list[Means]]] = {}
    for others, points in groups.items():
        own, shared = (others, ()) if len(groups) <= len(MARKERS) else (others[:1], others[1:])
        case = ", ".join(f"{key}: {value}" for key, value in shared)
        cases.setdefault(case, {})[words.label(dict(own))] = points
    return [
        (case, dict(itertools.islice(lines.items(), start, start + len(MARKERS))))
        for case, lines in cases.items()
        for start in range(0, len(lines), len(MARKERS))
    ]


def _draw(results: Results, lines: Curves, key: str, name: str, axes: Axes) -> None:
    metric, threshold = METRICS[name], results.sweep.terms.threshold
    _curves(axes, lines, key, name)
    if threshold and threshold.metric == name:
        line: dict[str, Any] = {"color": "#555555", "lw": 0.7, "zorder": 1}
        axes.axhline(threshold.level * metric.scale, label="threshold", **line)
    basis = f"\n{words.basis(results, name)}" if metric.timed else ""
    axes.set(xlabel=short(key, 50), ylabel=metric.heading + basis)
    axes.grid()
    firsts = [points[0].values for points in lines.values()]
    differing = [one for one in firsts[0] if len({values[one] for values in firsts}) > 1]
    axes.set_label(short(", ".join(one for one in differing if one != key), 54))


def _curves(axes: Axes, lines: Curves, key: str, metric: str) -> None:
    labels = list(dict.fromkeys(one.values[key] for points in lines.values() for one in points))
    numeric = None not in map(number, labels)
    places = {label: float(label) if numeric else n for n, label in enumerate(labels)}
    scale = METRICS[metric].scale
    for index, (name, points) in enumerate(lines.items()):
        aside = 0 if numeric else 0.6 * ((index + 0.5) / len(lines) - 0.5)
        known = sorted(
            (places[one.values[key]] + aside, found.mean * scale, (found.margin or 0) * scale)
            for one in points
            if (found := one.estimates.get(metric))
        )
        xs, ys, margins = ([row[column] for row in known] for column in range(3))
        how: dict[str, Any] = look(index) | ({} if numeric else {"linestyle": "none"})
        axes.plot(xs, ys, label=short(name, 44) * (len(lines) > 1), **how)
        if any(margins):
            axes.errorbar(xs, ys, margins, fmt="none", c=how["color"], lw=0.7, capsize=1.5)
    low, high = min(places.values()), max(places.values())
    if not numeric:
        shown = labels[:: -(-len(labels) // _MAX_TICKS)]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, shown)) > 36 else {}
        axes.set_xticks([places[one] for one in shown], [short(one, 20) for one in shown], **slant)
        axes.set_xlim(-0.5, high + 0.5)
    elif low > 0 and high >= 10 * low and sorted(places.values())[len(places) // 2] < high / 2.5:
        log_axis(axes, low / 1.1, high * 1.1)
    elif low < high:  # The whole grid, though some points may have no value.
        axes.set_xlim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    if METRICS[metric].unit == "%" and max(axes.dataLim.y1, 0) > 0 and metric != "channel_load":
        fit_percentages(axes)
    else:
        axes.set_ylim(0, max(axes.get_ylim()[1], 1.08 * axes.dataLim.y1))


def fit_percentages(axes: Axes) -> None:
    bottom, top = axes.get_ylim()
    if top < _LEAST_SPAN_PERCENT:  # Small shares are shown in proportion.
        bottom = -0.03 * top
    elif top - bottom < _LEAST_SPAN_PERCENT:
        centred = (bottom + top - _LEAST_SPAN_PERCENT) / 2
        bottom = min(centred, 101 - _LEAST_SPAN_PERCENT)
        top = bottom + _LEAST_SPAN_PERCENT
    axes.set_ylim(max(bottom, -1), min(top, 101))
