"""What a run, a comparison and a sweep all show of the things that they set side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from v2v.analysis import bars, cells
from v2v.analysis.blocks import Block, Column, Plot, Record, Table, column
from v2v.analysis.plots import COLOURS, log_axis, look, short
from v2v.analysis.profile import SHARES
from v2v.analysis.tally import DEADLINE_NS, STAGES
from v2v.model import MS, Outcome
from v2v.text import is_number

_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _ = COLOURS
_STAGES = {
    "sign": (_SKY, "//////"),
    "air": ("#e4e4e4", ""),
    "queue": (_ORANGE, "xxxxx"),
    "verify": ("#00466e", ""),
}
# No two have both the same hatch and the same grey.
_OUTCOMES: dict[str, tuple[str, str]] = {
    Outcome.VALID: (_BLUE, ""),
    Outcome.UNSIGNED: (_SKY, "|||||"),
    Outcome.SKIPPED: ("#c8c8c8", ""),
    Outcome.QUEUE_TIMEOUT: (_ORANGE, "xxxxx"),
    Outcome.UNKNOWN_SIGNER: ("#f0e442", "\\\\\\\\\\\\"),
    Outcome.BAD_SIGNATURE: (_RED, "//////"),
    Outcome.UNTRUSTED: (_PINK, "++++"),
    Outcome.REVOKED: (bars.INK, ""),
    Outcome.STALE: (_GREEN, "-----"),
    Outcome.REPLAY: (_GREEN, "\\\\\\"),
    Outcome.MALFORMED: (_PINK, "xx"),
    Outcome.INCOMPLETE: ("#ffffff", "////"),
    Outcome.LOST: ("#ffffff", ""),
}
MAX_UNFOLDED = 24
_MAX_CURVES, _MAX_CURVE_PLOTS, _ON_PAGE = 8, 40, 3


@dataclass(frozen=True)
class Case:
    """A scheme at a vehicle, a variant, or a point of a grid."""

    label: str
    group: str
    keys: Record  # What a CSV file knows it by.
    outcomes: Mapping[str, int]
    profile: Record | None
    basis: str | None  # Of its latency: measured, modelled or mixed.
    uncertainty_ms: float | None
    matched: bool = True  # Whether what was never heard is counted too.
    by_distance: Sequence[Record] = ()
    key: str = ""  # What the label is a value of, where it does not say so itself.

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.tag, self.group)))

    @property
    def tag(self) -> str:
        return f"{self.key}={self.label}" if self.key and is_number(self.label) else self.label

    def row(self, **figures: Any) -> dict[str, Any]:
        return {"_label": self.tag, "_group": self.group, **self.keys, **figures}


def label_column(title: str) -> Column:
    return column("_label", title)


def latency(cases: Sequence[Case], first: str, note: str = "") -> Iterator[Block]:
    """`first` heads the column of labels."""
    timed = [case for case in cases if case.profile]
    if not timed:
        yield "No message was accepted, so there is no latency."
        return
    # Clocks that disagree can give latencies that no axis of ours should pretend to show.
    sound = [case for case in timed if _profile(case)["quantiles_ms"][0] >= 0]
    if len(sound) < len(timed):
        yield "Where a latency is negative the clocks disagree, and it is not plotted."
    yield from _distributions(sound)
    yield from bars.bar_plots(
        "latency-stages",
        "Where the time goes",
        "Means, because the stages' percentiles do not add up. Verifying that overlaps the air "
        "time counts as verifying.",
        [_latency_row(case) for case in sound],
        partial(_draw_stages, _unit(sound)),
    )

    def one_way(key: str, title: str) -> Column:
        def cell(row: Record) -> str:
            return cells.milliseconds(row[key]) + cells.plus_minus(row["clock_uncertainty_ms"])

        return Column(title, cell)

    columns = [
        label_column(first),
        *(one_way(f"{key}_ms", key.capitalize() if key[0] == "m" else key) for key in _SPREAD),
        *(column(f"mean_{s}_ms", s.capitalize(), cells.milliseconds) for s in STAGES),
        column("accepted", "Messages", "{:,}".format),
        column("basis", "Times are"),
    ]
    note = (
        "From a message's making to its verdict, for `valid` and `unsigned` messages. The four "
        f"stages are means. Times are mixed if some stages are measured and some modelled. {note}"
    )
    rows = [*map(_latency_row, timed)]
    yield Table("latency", "Latency (ms)", rows, columns, note.strip(), len(rows) > MAX_UNFOLDED)


_SPREAD = (*cells.ROWS, "max", "mean")


def _profile(case: Case) -> Record:
    assert case.profile
    return case.profile


def _latency_row(case: Case) -> Record:
    found = _profile(case)
    return case.row(
        accepted=found["count"],
        **{f"{name}_ms": ms for name, ms in found["percentiles_ms"].items()},
        max_ms=found["quantiles_ms"][-1],
        mean_ms=found["mean_ms"]["total"],
        **{f"mean_{stage}_ms": found["mean_ms"][stage] for stage in STAGES},
        basis=case.basis,
        clock_uncertainty_ms=case.uncertainty_ms,
    )


def _unit(cases: Sequence[Case]) -> str:
    doubts_ms = [case.uncertainty_ms for case in cases]
    known_ms = [ms for ms in doubts_ms if ms is not None]
    doubt = cells.plus_minus(None if None in doubts_ms else max(known_ms, default=0))
    return f"ms{' ' * bool(doubt)}{doubt}, {cells.basis({case.basis for case in cases})}"


def panels(cases: Sequence[Case], most: int) -> list[tuple[str, dict[str, Case]]]:
    """Curves by label, few enough for a plot, after the group that they share."""
    if len(cases) <= most:
        return [("", {case.name: case for case in cases})] if cases else []
    groups: dict[str, list[Case]] = {}
    for case in cases:
        groups.setdefault(case.group, []).append(case)
    if len(groups) == len(cases):
        return [("", {c.name: c for c in cases[n : n + most]}) for n in range(0, len(cases), most)]
    return [
        (group, {case.tag: case for case in some[start : start + most]})
        for group, some in groups.items()
        for start in range(0, len(some), most)
    ][:_MAX_CURVE_PLOTS]


def _distributions(cases: Sequence[Case]) -> Iterator[Plot]:
    every_ms = [_profile(case)["quantiles_ms"][end] for case in cases for end in (0, -1)]
    found = panels(cases, _MAX_CURVES)[:_MAX_CURVE_PLOTS]
    for number, (group, curves) in enumerate(found, 1):
        yield Plot(
            "latency-distribution" + f"-{number}" * (len(found) > 1),
            "Distribution of latency" + f": {group}" * bool(group),
            "Of the messages accepted, in steps of 1%.",
            [
                case.row(share=share, latency_ms=ms, basis=case.basis)
                for case in curves.values()
                for share, ms in zip(SHARES, _profile(case)["quantiles_ms"], strict=True)
            ],
            partial(_draw_distributions, curves, min(every_ms), max(every_ms)),
            1.8,
            len(found) <= _ON_PAGE or number == 1,
        )


def _draw_distributions(curves: Mapping[str, Case], low: float, high: float, axes: Axes) -> None:
    for index, (name, case) in enumerate(curves.items()):
        found = _profile(case)
        # Staggered, since curves often coincide.
        marks = slice(6 + 3 * index, 100, 25)
        label = f"{short(name, 36)} (n={found['count']:,})"
        percents = [100 * share for share in SHARES]
        steps: dict[str, Any] = {"where": "post", "markevery": marks, "label": label}
        axes.step(found["quantiles_ms"], percents, **steps, **look(index))
    if low > 0 and high > 8 * low:
        log_axis(axes, low / 1.3, high * 1.3)
    else:
        axes.set_xlim(0, 1.08 * high or 1)
    if low < DEADLINE_NS / MS < high:
        axes.axvline(DEADLINE_NS / MS, color="#555555", lw=0.7, label="deadline")
    axes.set(xlabel=f"Latency ({_unit(list(curves.values()))})", ylim=(0, 102))
    axes.set_ylabel("Messages within it (%)")
    axes.grid()


def _draw_stages(unit: str, axes: Axes, rows: bars.Placed) -> None:
    # Without the sender's log, signing cannot be told from air.
    air = "air" if any(row["mean_sign_ms"] for row in rows.values()) else "sign and air"
    parts = {f"mean_{s}_ms": (air if s == "air" else s, *one) for s, one in _STAGES.items()}
    ends = bars.stack(axes, rows, parts)
    for (y, row), end in zip(rows.items(), ends, strict=True):
        bars.write(axes, cells.milliseconds(row["mean_ms"]), end, y)
    axes.set_xlim(0, 1.2 * max(ends) or 1)
    axes.set_xlabel(f"Mean latency ({unit})", loc="right")


def outcomes(cases: Sequence[Case], first: str, note: str = "") -> Iterator[Block]:
    cases = [case for case in cases if case.outcomes]
    if not cases:
        yield "No local vehicle has a row for an honest message."
        return
    seen = {name for case in cases for name in case.outcomes}
    names = [*(str(name) for name in _OUTCOMES if name in seen), *sorted(seen - {*_OUTCOMES})]
    counted = [(case, sum(case.outcomes.values())) for case in cases]
    yield from bars.bar_plots(
        "outcomes",
        "What became of each message",
        "Each honest message has one outcome at each local vehicle. Only `valid` is authenticated.",
        [
            case.row(messages=count, **{name: case.outcomes.get(name, 0) / count for name in names})
            for case, count in counted
        ],
        partial(_draw_outcomes, names),
        on_page=len(names) > 1,
    )
    rows = []
    for case, count in counted:
        missing = sum(case.outcomes.get(name, 0) for name in (Outcome.LOST, Outcome.INCOMPLETE))
        delivery = 1 - missing / count if case.matched else None
        each = {name: case.outcomes.get(name, 0) for name in names}
        rows.append(case.row(messages=count, delivery=delivery, **each))
    columns = [
        label_column(first),
        column("messages", "Messages", "{:,}".format),
        column("delivery", "Heard whole", cells.percent_down),
        *(column(name, name, "{:,}".format) for name in names),
    ]
    note = f"Heard whole is `delivery`: every frame arrived, whatever the verdict. {note}"
    title = "Honest messages by outcome"
    yield Table("outcomes", title, rows, columns, note.strip(), len(rows) > MAX_UNFOLDED)


def _draw_outcomes(names: Sequence[str], axes: Axes, rows: bars.Placed) -> None:
    parts = {name: (short(name), *_OUTCOMES.get(name, ("#ffffff", "++"))) for name in names}
    bars.stack(axes, rows, parts)
    axes.set_xlim(0, 1.002)
    bars.percent_axis(axes, "Messages")
