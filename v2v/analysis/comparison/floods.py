"""A comparison's plots against the flood's rate, with a line for each policy."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from v2v.analysis.blocks import Plot, Record
from v2v.analysis.comparison.columns import Row
from v2v.analysis.plots import COLOURS, short

_MISSED, _WAIT = "missed_alerts_ratio", "time_to_alert_mean_ms"
_BOUND = "time_to_alert_is_lower_bound"
_EACH = "For one local vehicle in one run."
_PLOTS = (
    (_MISSED, "Missed alerts (%)", "The share of real threats for which no true alert came."),
    (_WAIT, "Time to alert (ms)", "The mean. A hollow mark is a lower bound: some were missed."),
    ("false_alerts_each", "False alerts", _EACH),
    ("attack_accepted_each", "Attack messages accepted", _EACH),
    ("verifications_per_s", "Verifications (1/s)", "Of all messages, honest or not."),
    ("processor_load", "Processor load (%)", "Time spent verifying and signing."),
    ("queue_timeouts_each", "Queue timeouts", f"Honest or not. {_EACH}"),
    ("honest_skipped_each", "Honest messages skipped", _EACH),
)
# Lines often coincide, so each has a mark of its own shape and size.
_MARKS = (("o", 7, "-"), ("s", 4.5, "--"), ("^", 5, "-."), ("D", 2.8, ":"), ("v", 4, "-"))


def _value(row: Row, key: str) -> float | None:
    if key == _MISSED:
        return row["missed_alerts"] / row["real_threats"] if row["real_threats"] else None
    return row[key]  # type: ignore[no-any-return]


def _series(row: Row) -> str:
    parts = [part for part in (row["label"], *row["group"].split(", ")) if "rate_hz=" not in part]
    return str(", ".join(filter(None, parts)) or row["policy"])


def plots(rows: Sequence[Row]) -> Iterator[Plot]:
    if len({row["flood_rate_hz"] for row in rows} - {None}) < 2:
        return
    for key, axis, caption in _PLOTS:
        points = [
            {"series": _series(row), "flood_rate_hz": row["flood_rate_hz"] or 0, key: value}
            | ({_BOUND: row[_BOUND]} if key == _WAIT else {})
            for row in sorted(rows, key=lambda row: row["flood_rate_hz"] or 0)
            if (value := _value(row, key)) is not None
        ]
        title = axis.partition(" (")[0]
        name = f"flood-{title.lower().replace(' ', '-')}"
        tells = key == _MISSED or any(point[key] for point in points)
        yield Plot(name, title, caption, points, partial(_draw, points, key, axis), 1.7, tells)


def _draw(points: Sequence[Record], key: str, axis: str, axes: Axes) -> None:
    scale = 100 if axis.endswith("(%)") else 1
    names = dict.fromkeys(point["series"] for point in points)
    looks = zip(names, itertools.cycle(COLOURS), itertools.cycle(_MARKS))
    for name, colour, (mark, size, dashes) in looks:
        own = [point for point in points if point["series"] == name]
        xs, ys = [point["flood_rate_hz"] for point in own], [scale * point[key] for point in own]
        label = short(name, 44)
        axes.plot(xs, ys, c=colour, ls=dashes, marker=mark, ms=size, label=label, clip_on=False)
        for x, y, point in zip(xs, ys, own, strict=True):
            if point.get(_BOUND):
                axes.plot(x, y, c=colour, marker=mark, ms=size, mfc="white")
    top = 1.06 * scale * max(1, *(point[key] for point in points))
    axes.set(xlabel="Flood asked for (messages a second)", ylabel=axis, ylim=(0, top))
    for one in (axes.xaxis, axes.yaxis):
        one.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.grid()
