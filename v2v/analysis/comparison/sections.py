"""A comparison's report, section by section."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from v2v.analysis import cases, origin
from v2v.analysis.blocks import (
    Block,
    Bullets,
    Column,
    Facts,
    Heading,
    Record,
    Report,
    Section,
    Table,
    column,
)
from v2v.analysis.cases import Case
from v2v.analysis.comparison import floods, panels, safety
from v2v.analysis.comparison.columns import BY_KEY, COLUMNS, SHOWN, Row, marks
from v2v.analysis.comparison.table import Comparison, grouped, shown
from v2v.analysis.defence_words import UNSTOPPED
from v2v.analysis.leader import section as leader
from v2v.analysis.metrics.section import side_by_side
from v2v.analysis.summary import Summary
from v2v.log.folder import REPORT

_FIRST = "Variant"
_MAX_CURVES = 8


def comparison_report(
    comparison: Comparison, summaries: Mapping[str, Summary], manifests: Sequence[Record]
) -> Report:
    chosen = [row for rows in shown(comparison).values() for row in rows]
    found = [_case(row, summaries) for row in chosen]
    rows = [
        case.row(_link=_link(row), **{one.key: row[one.key] for one in COLUMNS})
        for case, row in zip(found, chosen, strict=True)
    ]
    sections = [Section("At a glance", list(_glance(comparison, rows)))]
    if summaries and not comparison["beaconless"]:
        crowded = sum(bool(case.profile) for case in found) > _MAX_CURVES
        contended = any(row["contended"] for row in chosen)
        outcomes = list(cases.outcomes(found, _FIRST))
        sections += [
            Section("Latency", [*panels.latency(rows, crowded), *cases.latency(found, _FIRST)]),
            Section("Outcomes", [*outcomes[:-1], *panels.outcomes(rows), outcomes[-1]]),
            side_by_side(found),
            Section(
                "Overhead and airtime", [*panels.costs(rows, contended), _sent(chosen, summaries)]
            ),
            Section("Alerts", list(_alerts(comparison))),
        ]
    lacks = {
        name: f"{about['lacks']} Security level: {about['strength']}."
        for name, about in comparison["schemes"].items()
        if not comparison["beaconless"]
    }
    sections += [
        leader.section(comparison["group_leader"]),
        Section("What no policy stops", [Bullets(UNSTOPPED)] * comparison["attacked"]),
        Section("What each scheme does not give", [Facts(lacks)]),
        Section("Reading these figures", [Bullets([*_notes(comparison), *comparison["notes"]])]),
        Section(origin.TITLE, list(_origin(comparison, manifests, found))),
    ]
    return Report(
        f"{comparison['name']}, by {', '.join(comparison['varied'])}",
        "comparison",
        comparison["findings"] or _joins(comparison),
        sections,
        comparison["setting"],
        comparison["warnings"],
        comparison["partial"],
        names=[name for one in manifests for name in origin.names(one["fleet"])]
        + [row["variant"] for row in chosen],
    )


def _link(row: Row) -> str | None:
    return f"{row['folder']}/{REPORT}" if row["folder"] else None


def _keys(row: Row) -> dict[str, object]:
    return row["varied"] | {key: row[key] for key in ("scheme", "policy", "cpu", "status")}  # type: ignore[no-any-return]


def _case(row: Row, summaries: Mapping[str, Summary]) -> Case:
    every = summaries[row["folder"]]["listeners"] if row["folder"] else []
    alike = (one for one in every if (one["policy"], one["cpu"]) == (row["policy"], row["cpu"]))
    return Case(
        row["label"] + marks(row),
        row["group"],
        {"variant": row["variant"], **_keys(row)},
        row["outcomes"],
        next((one["latency_profile"] for one in alike), None),
        row["latency_basis"],
        row["clock_uncertainty_ms"],
        by_distance=row["by_distance"],
    )


def _joins(comparison: Comparison) -> list[str]:
    """The finding of a comparison that has no beacons."""
    runs = comparison["group_leader"]
    joined, vehicles = (sum(run[key] for run in runs.values()) for key in ("joined", "vehicles"))
    said = [f"Over {len(runs):,} variants, {joined:,} of {vehicles:,} vehicles joined."]
    firsts = sorted(
        (run["first_join"]["mean_s"], k) for k, run in runs.items() if run["first_join"]
    )
    if len(firsts) > 1:
        (low, best), (high, worst) = firsts[0], firsts[-1]
        said.append(
            f"A first join, with the protocol's own waits, takes from {low:.2f} s ({best}) to "
            f"{high:.2f} s ({worst}) on average."
        )
    return said


def _glance(comparison: Comparison, rows: Sequence[Record]) -> Iterator[Block]:
    first = cases.label_column(_FIRST)
    if comparison["beaconless"]:
        yield Table("comparison", "Each run's report", rows, [first, column("status", "Status")])
        return
    if pooled := [row for some in grouped(comparison["safety"]).values() for row in some]:
        columns = [
            Column(heading[0], partial(_safety_cell, place))
            for place, heading in enumerate(safety.HEADINGS)
        ]
        named = [
            {"_label": r["label"], "_group": r["group"], "_link": _link(r), **r} for r in pooled
        ]
        yield Table("safety", "Is the driver warned?", named, [first, *columns], safety.KEY)
    seeded = ", with the first seed" * bool(pooled and "seed" in comparison["varied"])
    note = (
        "Shares are of the messages transmitted. Heard whole means that every frame arrived. "
        "Own and mean bytes are the security layer's. Each name leads to that run's report."
    )
    headings: list[Heading] = [
        column("latency_basis", "Times are") if c.key == "latency_basis" else c for c in SHOWN
    ]
    yield Table("comparison", f"Honest messages{seeded}", rows, [first, *headings], note)


def _safety_cell(place: int, row: Row) -> str:
    return safety.cells(row)[place]


def _sent(rows: Sequence[Row], summaries: Mapping[str, Summary]) -> Table:
    means = "mean_frames", "mean_bytes", "mean_airtime_ms"
    found = []
    for row in rows:
        sent = summaries[row["folder"]]["sent"] if row["folder"] else []
        if count := sum(one["messages"] for one in sent):
            found.append(
                {"_label": row["label"], "_group": row["group"], "variant": row["variant"]}
                | {**_keys(row), "sent": count}
                | {
                    k: round(sum(one[k] * one["messages"] for one in sent) / count, 4)
                    for k in means
                }
                | {key: row[key] for key in ("mean_overhead_bytes", "channel_load", "busy_ratio")}
            )
    columns = [
        cases.label_column(_FIRST),
        column("mean_bytes", "Bytes", "{:,.0f}".format),
        column("mean_overhead_bytes", "Security bytes", "{:,.0f}".format),
        column("mean_frames", "Frames", "{:.2f}".format),
        column("mean_airtime_ms", "Airtime (ms)", "{:.3f}".format),
        column("channel_load", "Channel load", BY_KEY["channel_load"].show),
        column("sent", "Messages", "{:,}".format),
    ]
    note = "With certificates and all framing. Airtime is calculated from the link's rate."
    return Table("overhead", "Means per honest message sent", found, columns, note)


def _alerts(comparison: Comparison) -> Iterator[Block]:
    if pooled := comparison["safety"]:
        yield " ".join([*safety.findings(pooled), "The first table has each variant's figures."])
        yield from floods.plots(pooled)
    elif any(row["real_threats"] == 0 for row in comparison["rows"]):
        false = sum(row["false_alerts"] or 0 for row in comparison["rows"])
        yield f"No attack was made, and no real threat was judged. False alerts: {false:,}."
    else:
        yield "These runs have no ground truth against which to judge alerts."


def _notes(comparison: Comparison) -> Iterator[str]:
    if "seed" not in comparison["varied"]:
        random = " Time to alert is random: `--seeds` repeats the runs." * bool(
            comparison["safety"]
        )
        yield (
            "Each variant ran once, so a small difference between measured times may be the "
            f"host's noise.{random}"
        )
    if not comparison["beaconless"]:
        yield (
            "A row pools the local vehicles that have the same policy and processor, and counts "
            "a message once for each."
        )


def _origin(
    comparison: Comparison, manifests: Sequence[Record], found: Sequence[Case]
) -> Iterator[Block]:
    if not manifests:
        return
    doubts_ms = [case.uncertainty_ms for case in found if case.profile]
    virtual = all(one["engine"] == "sim" for one in manifests)
    versions = {name: one for run in manifests for name, one in run["versions"].items()}
    seeds = dict.fromkeys(str(one["fleet"].get("seed")) for one in manifests)
    facts = {
        "Fleet": f"{comparison['name']}, seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}",
        "Varied": ", ".join(comparison["varied"]),
        "Clock uncertainty": origin.clock_uncertainty(doubts_ms, virtual),
    }
    yield Facts(facts | dict(origin.made_by({**manifests[0], "versions": versions})))
    yield origin.fleet(manifests[0]["fleet"], "The first run's fleet, with every default")
