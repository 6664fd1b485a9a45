"""A comparison's plots: one panel for each question, all with the same rows."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes

from v2v.analysis import bars, cells
from v2v.analysis.bars import Placed
from v2v.analysis.blocks import Plot, Record
from v2v.analysis.comparison.columns import BY_KEY, FATES
from v2v.analysis.plots import COLOURS, log_axis
from v2v.analysis.tally import DEADLINE_NS
from v2v.model import MS

_BLUE, _RED, _, _, _ORANGE, _SKY, _BLACK = COLOURS
_MISS_LOOKS = ((_ORANGE, "xxxxx"), (_RED, "//////"), ("#ffffff", ""))
_PERCENTILES = [f"latency_{p}_ms" for p in cells.ROWS]


def _only(rows: Sequence[Record], keys: Sequence[str]) -> list[Record]:
    """The rows that have the first key, with no other figures than these."""
    return [
        {k: v for k, v in row.items() if k not in BY_KEY or k in keys}
        for row in rows
        if row[keys[0]] is not None
    ]


def _bars(key: str, axes: Axes, rows: Placed) -> None:
    axes.barh(list(rows), [row[key] for row in rows.values()], bars.THICKNESS, color=_BLUE)
    for y, row in rows.items():
        bars.write(axes, BY_KEY[key].cell(dict(row)), row[key], y)


def _share(key: str, label: str, axes: Axes, rows: Placed) -> None:
    _bars(key, axes, rows)
    axes.set_xlim(0, 1.19)
    bars.percent_axis(axes, label)


def _load(shared: bool, axes: Axes, rows: Placed) -> None:
    _bars("channel_load", axes, rows)
    most = max(row["channel_load"] for row in rows.values())
    if most > 0.85 and not shared:
        axes.axvline(1, color=_RED, ls="--", lw=1, label="one channel", zorder=0)
    axes.set_xlim(0, 1.25 * most or 1)
    bars.percent_axis(axes, "Airtime offered")


def _latency(axes: Axes, rows: Placed) -> None:
    series = [[row[key] for row in rows.values()] for key in _PERCENTILES]
    axes.hlines(list(rows), series[0], series[-1], color="#999999", lw=1)
    looks = zip("oD|", (5.5, 3, 8), (_BLUE, _ORANGE, _BLACK), strict=True)
    for name, values, (marker, size, colour) in zip(cells.ROWS, series, looks, strict=True):
        axes.plot(values, list(rows), ls="", marker=marker, ms=size, c=colour, label=name)
    low, high = min(series[0]), max(series[-1])
    if high > DEADLINE_NS / MS / 10:
        axes.axvline(DEADLINE_NS / MS, color=_RED, ls="--", lw=1, label="deadline", zorder=0)
        high = max(high, DEADLINE_NS / MS)
    log_axis(axes, low / 1.6, high * 1.6)
    basis = cells.basis({row["latency_basis"] for row in rows.values()})
    axes.set_xlabel(f"Latency (ms, {basis})", loc="right")


def _misses(axes: Axes, rows: Placed) -> None:
    shares = {y: {f: row[f] / row["messages"] for f in FATES[2:]} for y, row in rows.items()}
    parts = {fate: (fate, *look) for fate, look in zip(FATES[2:], _MISS_LOOKS, strict=True)}
    ends = bars.stack(axes, shares, parts)
    for (y, row), end in zip(rows.items(), ends, strict=True):
        bars.write(axes, BY_KEY["deadline_miss_ratio"].cell(dict(row)), end, y)
    axes.set_xlim(0, max([0.01, *ends]) * 1.19)
    bars.percent_axis(axes, "Messages that miss 100 ms")


def _overhead(axes: Axes, rows: Placed) -> None:
    mean, own = "mean_overhead_bytes", "own_overhead_bytes"
    for key, height, colour in ((mean, bars.THICKNESS, _SKY), (own, 0.3, "#00466e")):
        if having := {y: row[key] for y, row in rows.items() if row[key] is not None}:
            name = key.partition("_")[0]
            axes.barh(list(having), list(having.values()), height, color=colour, label=name)
    for y, row in rows.items():
        bars.write(axes, " / ".join(BY_KEY[k].cell(dict(row)) for k in (own, mean)), row[mean], y)
    axes.set_xlim(0, 1.5 * max([1, *(row[mean] for row in rows.values())]))
    axes.set_xlabel("Security overhead (bytes)")


def latency(rows: Sequence[Record], on_page: bool) -> Iterator[Plot]:
    # Clocks that disagree can give latencies that a logarithmic axis cannot show.
    timed = _only(rows, [*_PERCENTILES, "latency_basis", "clock_uncertainty_ms"])
    timed = [row for row in timed if row["latency_p50_ms"] > 0]
    title, caption = "Percentiles of latency", "Of the messages accepted: `valid` or `unsigned`."
    return bars.bar_plots("latency-percentiles", title, caption, timed, _latency, on_page)


def outcomes(rows: Sequence[Record]) -> Iterator[Plot]:
    yield from bars.bar_plots(
        "deadline-misses",
        "Deadline misses",
        "Messages not accepted within 100 ms, over those transmitted: accepted late, dropped by "
        "the receiver, or lost in whole or part. One that the policy skips is no miss.",
        _only(rows, ["deadline_miss_ratio", "messages", *FATES, "latency_basis"]),
        _misses,
        any(row["deadline_miss_ratio"] for row in rows),
    )
    for key, title, caption in (
        ("delivery", "Heard whole", "Messages whose every frame arrived"),
        ("verification_ratio", "Verified", "Messages found `valid`, however late"),
    ):
        name, caption = key.removesuffix("_ratio"), f"{caption}, over those transmitted."
        shown = _only(rows, [key, "messages"])
        yield from bars.bar_plots(name, title, caption, shown, partial(_share, key, title), False)


def costs(rows: Sequence[Record], contended: bool) -> Iterator[Plot]:
    yield from bars.bar_plots(
        "overhead",
        "Overhead",
        "Security bytes, counted. Own is the least that a beacon carried, in all of its fragments. "
        "The mean includes certificates and whatever else is repeated.",
        _only(rows, ["mean_overhead_bytes", "own_overhead_bytes"]),
        _overhead,
    )
    yield from bars.bar_plots(
        "channel-load",
        "Channel load",
        "Airtime offered, over the run's length, calculated from the frames sent. It is no "
        "busy ratio, and can pass 100%: distant stations send at once, and udp and sim's ideal "
        "channel carry any load.",
        _only(rows, ["channel_load", "attack_channel_load"]),
        partial(_load, contended),
    )
