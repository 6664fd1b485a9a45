"""A local vehicle's alerts against the true threats, and its verifications against its budget."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from v2v.analysis.alerting import Alerting
from v2v.analysis.blocks import Plot, Record
from v2v.analysis.plots import COLOURS, short
from v2v.analysis.tally import Tally
from v2v.model import SECOND

_LOOKS: dict[str, dict[str, Any]] = {
    "real threat": {"facecolor": "#1a1a1a"},
    "true alert": {"facecolor": COLOURS[5]},
    "false alert": {"facecolor": "#f6cdb0", "edgecolor": COLOURS[1], "hatch": "//////", "lw": 0},
}
_RESOLUTION = 300  # A finer gap or step than this part of the run would not show in print.


def plots(tally: Tally, name: str, figures: Record, suffix: str) -> Iterator[Plot]:
    span_s = tally.warmup_s, max(tally.elapsed_s, tally.warmup_s + 0.001)
    alerting = tally.alerting[name] if tally.alerting else None
    if alerting and (rows := list(_spans(alerting, name))):
        yield Plot(
            f"alerts{suffix}",
            f"Threats and alerts at {name}",
            "When a threat was real, by the vehicles' true paths, and when an alert was on.",
            rows,
            partial(_timeline, rows, span_s),
            0.65 + 0.33 * len({row["application"] for row in rows}),
        )
    if tally.counted_s and (figures["attacks"] or figures["budget_per_s"]):
        # A last part of a second would look like a fall in the rate.
        seconds = range(max(1, math.floor(tally.counted_s + 0.001)))
        checks = tally.work[name].checks
        rows = [
            {"receiver": name, "from_s": tally.warmup_s + one, "verifications": checks[one]}
            for one in seconds
        ]
        yield Plot(
            f"verifications{suffix}",
            f"Verifications at {name}",
            "Of all messages, honest or not. In a long run, each step shows its worst second.",
            rows,
            partial(_checks, rows, span_s, figures["budget_per_s"]),
            1.6,
        )


def _spans(alerting: Alerting, name: str) -> Iterator[Record]:
    found = [(one.spans[0].application, 0, one.start_ns, one.end_ns) for one in alerting.dangers]
    for (application, true), spans in alerting.lit_ns.items():
        found += [(application, 2 - true, start_ns, end_ns) for start_ns, end_ns in spans]
    for application, lane, start_ns, end_ns in sorted(found):
        times = {"from_s": start_ns / SECOND, "to_s": end_ns / SECOND}
        yield {"receiver": name, "application": application, "state": [*_LOOKS][lane], **times}


def _timeline(rows: Sequence[Record], span_s: tuple[float, float], axes: Axes) -> None:
    names = list(dict.fromkeys(row["application"] for row in rows))
    least_s = (span_s[1] - span_s[0]) / _RESOLUTION
    lanes: dict[tuple[str, str], list[list[float]]] = {}
    for row in rows:  # By their starts. Those that touch make one bar.
        bars = lanes.setdefault((row["application"], row["state"]), [])
        if bars and row["from_s"] <= bars[-1][1] + least_s / 2:
            bars[-1][1] = max(bars[-1][1], row["to_s"])
        else:
            bars.append([row["from_s"], row["to_s"]])
    for lane, (state, look) in enumerate(_LOOKS.items()):
        for y, name in enumerate(names):
            bars_s = [(a, max(b - a, least_s)) for a, b in lanes.get((name, state), [])]
            label = "" if y else state
            axes.broken_barh(bars_s, (y - 0.39 + 0.26 * lane, 0.24), label=label, **look)
    for y in range(1, len(names)):
        axes.axhline(y - 0.5, color="#e4e4e4", lw=0.6)
    axes.set_yticks(range(len(names)), map(short, names))
    axes.set(xlabel="Time (s)", xlim=span_s, ylim=(len(names) - 0.5, -0.5))


def _checks(
    rows: Sequence[Record], span_s: tuple[float, float], budget: float | None, axes: Axes
) -> None:
    width = math.ceil(len(rows) / _RESOLUTION)
    steps = [rows[start : start + width] for start in range(0, len(rows), width)]
    counts = [max(row["verifications"] for row in step) for step in steps]
    edges = [*(step[0]["from_s"] for step in steps), rows[-1]["from_s"] + 1]
    axes.stairs(counts, edges, fill=True, color=COLOURS[5])
    if budget:
        axes.axhline(budget, color="#1a1a1a", ls="--", label=f"budget, {budget:,g}")
    axes.set(xlabel="Time (s)", xlim=span_s, ylabel="Verifications (1/s)")
    axes.set_ylim(0, 1.12 * max(1, budget or 0, *counts))
