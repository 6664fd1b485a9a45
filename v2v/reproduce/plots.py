"""An experiment's figures: published values beside ours, and our values along an axis."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes

from v2v.analysis.blocks import Plot, Record
from v2v.analysis.plots import COLOURS, log_axis, look, short
from v2v.reproduce.file import Curves
from v2v.reproduce.running import Result, Row
from v2v.reproduce.values import Value

_MAX_ROWS = 40
_ROW_IN, _AXIS_IN = 0.15, 0.55
_LOG_SPAN = 30


def plots(result: Result, stem: str) -> Iterator[Plot]:
    sample = " From a quick sample." * result.experiment.reduced
    titled: dict[str, list[Row]] = defaultdict(list)
    for row in result.rows:
        if row.claim.entry.plot and row.ours:
            titled[row.claim.entry.plot].append(row)
    for index, (title, rows) in enumerate(titled.items(), 1):
        pairs = [_pair(row) for row in rows[:_MAX_ROWS]]
        bases = " and ".join(sorted({row.basis for row in rows}))
        lines = ", with a line for its 95% interval" * any(p["low"] < p["high"] for p in pairs)
        caption = f"Ours is {bases}{lines}.{sample}"
        draw = functools.partial(_beside, pairs)
        yield Plot(f"{stem}-{index}", title, caption, pairs, draw, _AXIS_IN + _ROW_IN * len(pairs))
    for index, curves in enumerate(result.experiment.terms.curves, len(titled) + 1):
        if points := list(_points(result, curves)):
            bases = " and ".join(sorted({point["basis"] for point in points}))
            draw = functools.partial(_along, curves, points)
            yield Plot(f"{stem}-{index}", curves.title, f"Ours, {bases}.{sample}", points, draw)


def _figures(value: Value) -> dict[str, Any]:
    low, high = value.ends
    return {"ours": value.number, "low": low, "high": high, "basis": value.basis}


def _pair(row: Row) -> Record:
    assert row.ours
    claim = row.claim
    about = {"quantity": claim.quantity, "unit": claim.entry.unit, "published": claim.published}
    return about | _figures(row.ours)


def _points(result: Result, curves: Curves) -> Iterator[Record]:
    """Those that this run measured, which --quick may thin out."""
    for line in curves.lines:
        for x, formula in curves.points(line):
            if result.values.keys() >= {*formula.names} and (value := result.evaluate(formula, ())):
                yield {"line": line, "x": x} | _figures(value)


def _beside(pairs: Sequence[Record], axes: Axes) -> None:
    places = range(len(pairs))
    theirs = [(one["published"], y) for y, one in enumerate(pairs) if one["published"] is not None]
    if theirs:
        axes.plot(*zip(*theirs, strict=True), "s", ms=5, c="k", mfc="none", label="published")
    ours, lows, highs = ([one[key] for one in pairs] for key in ("ours", "low", "high"))
    axes.plot(ours, places, "o", c=COLOURS[0], label="ours")
    every = [*ours, *(x for x, _ in theirs)]
    if min(every) > 0 and max(every) > _LOG_SPAN * min(every):
        log_axis(axes, min(every) / 2, max(every) * 2)
    else:
        axes.set_xlim(min(0, *every) * 1.08, max(every) * 1.08 or 1)
    axes.hlines(places, lows, highs, colors=COLOURS[0])
    axes.set_yticks(places, [short(one["quantity"]) for one in pairs])
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.set_xlabel(", ".join(dict.fromkeys(short(one["unit"]) for one in pairs if one["unit"])))
    axes.grid(axis="y")


def _along(curves: Curves, points: Sequence[Record], axes: Axes) -> None:
    for index, line in enumerate(curves.lines):
        own = [point for point in points if point["line"] == line]
        x, y, low, high = ([point[key] for point in own] for key in ("x", "ours", "low", "high"))
        if own:
            axes.plot(x, y, label=short(line), **look(index))
            axes.vlines(x, low, high, colors=look(index)["color"], linewidths=0.7)
    least = min(point["ours"] for point in points)
    if curves.log and least > 0:
        axes.set_yscale("log")  # First, so that Matplotlib's limits hold every interval.
        log_axis(axes, *axes.get_ylim(), "y")
    elif least >= 0:
        axes.set_ylim(bottom=0)
    axes.set(xlabel=short(curves.x_label, 60), ylabel=short(curves.y_label, 40))
    axes.grid()
