"""A run's report, section by section."""

from collections.abc import Iterator, Mapping, Sequence

from matplotlib.axes import Axes

from v2v.analysis import bars, cases, cells, crowd, defence_section, origin, words
from v2v.analysis.blocks import (
    Block,
    Bullets,
    Column,
    Facts,
    Quiet,
    Record,
    Report,
    Section,
    Table,
    column,
    within,
)
from v2v.analysis.cases import Case
from v2v.analysis.caveats import split_notes
from v2v.analysis.defence_words import UNSTOPPED
from v2v.analysis.leader import section as leader
from v2v.analysis.metrics import section as metrics
from v2v.analysis.plots import COLOURS
from v2v.analysis.profile import profile
from v2v.analysis.summary import Summary, label
from v2v.analysis.tally import STAGES, Tally

_count = "{:,}".format


def run_report(tally: Tally, summary: Summary, binned: Mapping[str, Sequence[Record]]) -> Report:
    """`binned` is the rows of by_distance.csv and by_time.csv."""
    locals_ = crowd.shown_locals(summary)
    found = list(_cases(tally, locals_))
    unpriced, notes = split_notes(summary["notes"])
    senders = {name for traffic in tally.traffic.values() for name in traffic.senders}
    sections = []
    if locals_:
        range_m = summary["log_range_m"]
        latency = [*cases.latency(found, "Scheme"), _stages(tally, locals_)]
        sections += [
            Section("Latency", within(range_m, latency)),
            Section("Outcomes", within(range_m, _outcomes(summary, locals_, found))),
            *metrics.sections(summary, binned),
        ]
    if not crowd.is_beaconless(summary):
        sections.append(Section("Overhead and airtime", list(_overhead(summary))))
        sections.append(Section("Alerts", list(defence_section.blocks(tally, summary, locals_))))
    sections += [
        leader.section({"": summary["group_leader"]} if summary["group_leader"] else {}),
        Section("What no policy stops", [Bullets(UNSTOPPED)] * bool(summary["attacks"])),
        Section("Reading these figures", [Bullets([*_notes(tally, summary), *notes])]),
        Section(origin.TITLE, list(_origin(tally, summary, found, len(senders)))),
    ]
    return Report(
        summary["name"],
        "run",
        summary["findings"],
        sections,
        [cells.span(summary), " ".join(summary[key] for key in ("times", "clocks", "radios"))],
        [text for text in summary["warnings"] if text != summary["partial"]] + unpriced,
        summary["partial"],
        names=[*origin.names(tally.manifest["fleet"]), *tally.manifest["locals"], *senders],
    )


def _cases(tally: Tally, locals_: Sequence[Record]) -> Iterator[Case]:
    for local in locals_:
        receptions = tally.merged(set(local["names"]))
        for row in local["schemes"]:
            reception = receptions[label(row), row["matched"]]
            yield Case(
                cells.scheme(row),
                crowd.title(local, locals_) * (len(locals_) > 1),
                _keys(local, row),
                row["outcomes"],
                profile([reception]),
                words.basis(words.bases(tally, [reception], label(row)).values()),
                row["clock_uncertainty_ms"],
                row["matched"],
            )


def _keys(local: Record, row: Record) -> Record:
    listener = {"receiver": local["name"], "policy": local["policy"], "cpu": local["cpu"]}
    return listener | {key: row[key] for key in ("scheme", "kind", "matched")}


def _stages(tally: Tally, locals_: Sequence[Record]) -> Table:
    rows = []
    for local in locals_:
        receptions = tally.merged(set(local["names"]))
        for row in local["schemes"]:
            bases = words.bases(tally, [receptions[label(row), row["matched"]]], label(row))
            rows += [
                {
                    "_group": f"{cells.scheme(row)} at {crowd.title(local, locals_)}",
                    **_keys(local, row),
                    "stage": stage,
                    **{f"{name}_ms": ms for name, ms in row["latency_ms"][stage].items()},
                    "basis": words.basis([bases[stage]]),
                    "clock_uncertainty_ms": row["clock_uncertainty_ms"] if stage == "air" else 0,
                }
                for stage in STAGES
                if stage in row["latency_ms"]
            ]
    columns = [
        column("stage", "Stage"),
        *(column(f"{name}_ms", name, cells.milliseconds) for name in cells.ROWS),
        column("basis", "Times are"),
        Column("Clocks", lambda row: cells.plus_minus(row["clock_uncertainty_ms"]) or "-"),
    ]
    note = (
        "They are each stage's own, so they do not add up, and those of a few messages say little."
    )
    return Table("latency-stages", "Percentiles of each stage (ms)", rows, columns, note, True)


def _outcomes(summary: Summary, locals_: Sequence[Record], found: list[Case]) -> Iterator[Block]:
    unmatched = next(filter(None, map(cells.unmatched, locals_)), "")
    yield from cases.outcomes(found, "Scheme", unmatched)
    for local in locals_:
        if text := cells.unlogged(local, summary):
            yield Quiet(f"{local['name']}: {text}")


def _overhead(summary: Summary) -> Iterator[Block]:
    if not summary["sent"]:
        yield "This folder logs no honest message as sent."
        return
    yield f"The airtime of honest messages, without gaps, is {cells.airtime(summary)}."
    rows = [
        {
            "_label": cells.scheme(row),
            **{key: value for key, value in row.items() if key != "sign_ms"},
            **{f"sign_{name}_ms": ms for name, ms in row["sign_ms"].items()},
        }
        for row in summary["sent"]
    ]
    caption = "Means, counted. Security includes certificates, and the rest the MAC's framing."
    yield from bars.bar_plots("overhead", "Bytes on the air", caption, rows, _bytes, False)
    columns = [
        cases.label_column("Scheme"),
        column("mean_bytes", "Bytes", "{:,.0f}".format),
        column("mean_overhead_bytes", "Security bytes", "{:,.0f}".format),
        column("mean_frames", "Frames", "{:.2f}".format),
        column("mean_airtime_ms", "Airtime (ms)", cells.milliseconds),
        column("messages", "Messages", _count),
        column("senders", "Senders", _count),
    ]
    note = "With certificates and all framing. Airtime is calculated from the link's rate."
    yield Table("overhead", "Means per message sent", rows, columns, note)


def _bytes(axes: Axes, rows: bars.Placed) -> None:
    rest = {y: {**r, "rest": r["mean_bytes"] - r["mean_overhead_bytes"]} for y, r in rows.items()}
    parts = {
        "rest": ("payload and framing", "#e4e4e4", ""),
        "mean_overhead_bytes": ("security", COLOURS[0], ""),
    }
    ends = bars.stack(axes, rest, parts)
    for y, end in zip(rows, ends, strict=True):
        bars.write(axes, f"{end:,.0f}", end, y)
    axes.set(xlim=(0, 1.2 * max(ends) or 1), xlabel="Mean message (bytes)")


def _notes(tally: Tally, summary: Summary) -> Iterator[str]:
    if not (shown := crowd.shown_locals(summary)):
        return
    if tally.manifest.get("radios"):
        yield (
            "Air runs from the end of signing to the last frame's end at the receiving radio, by "
            "its sample clock. Queue is the rest of the time before the verdict: the way into the "
            "host, decoding, and any wait for the processor or a certificate."
        )
    else:
        yield (
            "Air is everything between signing and the arrival of the last frame: waiting for the "
            "channel, airtime, and the host's own hand-offs. Queue is the rest of the time before "
            "the verdict, including any wait for a certificate."
        )
    yield "This is one run, so its figures have no intervals. `v2v sweep` repeats runs."
    if len(summary["locals"]) > len(shown):
        yield (
            "Local vehicles with the same policy and processor are pooled. Rates and loads are "
            "their means, and counts their totals. summary.json has each vehicle."
        )


def _origin(tally: Tally, summary: Summary, found: Sequence[Case], senders: int) -> Iterator[Block]:
    manifest = tally.manifest
    doubts_ms = [case.uncertainty_ms for case in found if case.profile]
    seed = manifest["fleet"].get("seed")
    facts = {
        "Fleet": f"{summary['name']}, seed {seed}. Honest senders logged: {senders:,}. "
        f"Local vehicles: {len(summary['locals']):,}.",
        "Link": summary["link"],
        "Times": summary["times"] or "None were logged.",
        "Clock uncertainty": origin.clock_uncertainty(doubts_ms, manifest["engine"] == "sim"),
    }
    yield Facts(facts | dict(origin.made_by(manifest)))
    counters = crowd.shown_counters(summary["counters"])
    yield Facts({part: origin.versions(counts) for part, counts in counters.items()}, "Counters")
    yield origin.fleet(manifest["fleet"])
