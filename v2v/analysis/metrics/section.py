"""The sections of a report that give the metrics by distance and over time."""

from collections.abc import Iterator, Mapping, Sequence

from v2v.analysis import cases, cells
from v2v.analysis.blocks import Block, Column, Record, Section, Table, column, within
from v2v.analysis.cases import Case
from v2v.analysis.metrics import plots, wording
from v2v.analysis.metrics.measure import BY_DISTANCE, BY_TIME

TITLE = "Delivery by distance"
_PLOTTED_BEACONS, _PLOTTED_LOSS = 300, 0.05
_MAX_UNFOLDED, _MAX_PLOTS = 8, 3
_KEY = (
    "Of the beacons sent, heard are those whose every frame arrived, accepted are `valid` or "
    "`unsigned`, and verified are `valid`. Cryptographic loss is queue timeouts, over the beacons "
    "that entered the queue. Awareness runs from 0 to 1, by how near each neighbour is to its last "
    "accepted position. Times are means."
)


def sections(summary: Record, binned: Mapping[str, Sequence[Record]]) -> Iterator[Section]:
    by_distance, by_time = binned[BY_DISTANCE], binned[BY_TIME]
    basis = cells.basis({one["latency_basis"] for one in summary["listeners"]})
    everything = _deserves_plots(summary, by_distance)
    yield Section(TITLE, list(_by_distance(summary, by_distance, basis, everything)))
    drawn: list[Block] = []
    for plot in plots.plots(by_time, "s", basis, everything):
        ranged = not plot.name.startswith(("busy", "query"))
        drawn += within(summary["metrics"]["range_m"] if ranged else None, [plot])
    yield Section("Over time", [*drawn, Table("by-time", "Metrics over time", by_time)])


def _deserves_plots(summary: Record, by_distance: Sequence[Record]) -> bool:
    """A few cars that lose little would give only flat lines, which the tables say as well."""
    rows = [row for row in by_distance if row["sent"]]
    sent = sum(row["sent"] for row in rows)
    timeouts = sum(row["queued"] * (row["crypto_loss_ratio"] or 0) for row in rows)
    missed = sent - sum(row["heard"] for row in rows) + timeouts
    return wording.tells(summary) or (sent >= _PLOTTED_BEACONS and missed > _PLOTTED_LOSS * sent)


def _by_distance(
    summary: Record, rows: Sequence[Record], basis: str, everything: bool
) -> Iterator[Block]:
    detail = summary["metrics_detail"]
    if not rows:
        yield "No beacon can be placed: that takes the logs of both its sender and a listener."
    elif not summary["contended"] and summary["engine"] in ("sim", "udp"):
        yield "This link has no path loss, so distance itself costs nothing."
    yield " ".join(wording.sentences(summary))
    yield from plots.plots(rows, "m", basis, everything)
    if detail["whole"]["sent"]:
        named = zip(wording.labels(detail["series"]), detail["series"], strict=True)
        series = [{"_label": name, **row} for name, row in named]
        note = f"Each counts once for every such vehicle. {_KEY}"
        columns = [column("_label", "Scheme"), *wording.COLUMNS]
        yield Table("metrics", wording.scope(summary), series, columns, note)  # type: ignore[arg-type]
    binned = [
        {"_group": name, **row}
        for name, some in wording.by_series(rows).items()
        for row in some
        if any(row[key] for key in ("sent", "inter_arrivals", "awareness_samples", "queries"))
    ]
    columns = [Column("Metres", wording.distance, words=True), *wording.COLUMNS]
    folded = len(binned) > _MAX_UNFOLDED
    yield Table("by-distance", "Beacons by distance", binned, columns, folded=folded)  # type: ignore[arg-type]


def side_by_side(found: Sequence[Case]) -> Section:
    """For a comparison or a sweep, whose cases each have their own bins."""
    placed = [case for case in found if case.by_distance]
    if not placed:
        return Section(TITLE, ["No beacon has a distance in these logs."] * bool(found))
    blocks: list[Block] = []
    varies = any(wording.varies(case.by_distance) for case in placed)
    if all(len(wording.heard_shares(case.by_distance)) < 2 for case in placed):
        blocks.append("No run has beacons in two bins of distance, so its effect is not shown.")
    elif not varies:
        blocks.append("Distance changes the share of beacons heard by 5 points at most.")
    panels = cases.panels(placed, plots.MAX_LINES)
    for number, (group, some) in enumerate(panels, 1):
        lines = {name: case.by_distance for name, case in some.items()}
        on_page = varies and (len(panels) <= _MAX_PLOTS or number == 1)
        part = number * (len(panels) > 1), group
        blocks.append(plots.plot(plots.DELIVERY, lines, "m", on_page, part))
    rows = [case.row(**one) | {"_group": case.name} for case in placed for one in case.by_distance]
    columns = [Column("Metres", wording.distance, words=True), *wording.COLUMNS[:3]]
    folded = len(rows) > _MAX_UNFOLDED
    blocks.append(Table("by-distance", "Beacons by distance", rows, columns, folded=folded))  # type: ignore[arg-type]
    return Section(TITLE, blocks)
