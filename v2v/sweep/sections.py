"""A sweep's report, section by section."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from v2v.analysis import cases, origin
from v2v.analysis import words as run_words
from v2v.analysis.blocks import (
    Block,
    Bullets,
    Column,
    Facts,
    Record,
    Report,
    Section,
    Table,
    column,
)
from v2v.analysis.cases import Case
from v2v.analysis.caveats import split_notes
from v2v.analysis.metrics.section import side_by_side
from v2v.analysis.profile import mixed
from v2v.sweep import figures, plots, report, words
from v2v.sweep.figures import METRICS
from v2v.sweep.findings import findings
from v2v.sweep.results import FAILED, Means, Results, curves

_MAX_UNFOLDED = 16
_POOLED = "Of honest messages at any logged distance, over all local vehicles and repetitions."
_AVERAGED = "Max and Messages are of them all, and the rest are means of each repetition's own."


def sweep_report(results: Results) -> Report:
    drawn = list(plots.plots(results))
    lead = results.metrics[:1]
    ordered = [point for some in curves(results.means, results.along).values() for point in some]
    found = [_case(results, point) for point in ordered if point.details]
    key = results.along

    def section(title: str, *shared: Block) -> Section:
        own = [plot for name, plot in drawn if METRICS[name].section == title and name not in lead]
        first = [block for block in shared if not isinstance(block, Table)]
        last = [block for block in shared if isinstance(block, Table)]
        return Section(title, [*first, *own, *_means(results, ordered, title), *last])

    timed = cases.latency(found, key, f"{_POOLED} {_AVERAGED}")
    unpriced, notes = split_notes(results.notes)
    heard = any(case.outcomes for case in found)
    sections = [
        Section("At a glance", [*_crossings(results), *(p for n, p in drawn if n in lead)]),
        section(figures.LATENCY, *(timed if heard else ())),
        section(figures.OUTCOMES, *(cases.outcomes(found, key, _POOLED) if heard else ())),
        side_by_side(found if heard else []),
        *map(section, (figures.COSTS, figures.ALERTS, figures.QUERIES, figures.LEADER)),
        Section("Failed runs", [Bullets(list(_failures(results)))]),
        Section("Reading these figures", [Bullets(notes)]),
        Section(origin.TITLE, list(_origin(results, found))),
    ]
    return Report(
        words.title(results),
        "sweep",
        findings(results),
        sections,
        list(words.setting(results)),
        [*words.warnings(results), *unpriced],
        words.partial(results),
        names=origin.names(results.sweep.fleet)
        + [value for point in results.means for value in point.values.values()],
    )


def _case(results: Results, point: Means) -> Case:
    details = point.details
    timed = [one for one in details if one.profile]
    doubts_ms = [one.clock_uncertainty_ms for one in timed]
    others = {key: value for key, value in point.values.items() if key != results.along}
    return Case(
        point.values[results.along],
        words.named(others),
        point.values,
        sum((Counter(one.outcomes) for one in details), Counter[str]()),
        mixed([one.profile for one in timed if one.profile]),
        run_words.basis({one.latency_basis} for one in timed if one.latency_basis),
        None if None in doubts_ms else max(filter(None, doubts_ms), default=0),
        by_distance=point.by_distance(),
        key=results.along.rpartition(".")[2],
    )


def _crossings(results: Results) -> Iterator[Block]:
    if not results.crossings:
        return
    rows = [
        {"_label": words.label(values), "_cells": words.crossing(one), **row}
        for (values, one), row in zip(results.crossings, report.crossings(results), strict=True)
    ]
    columns = [
        cases.label_column(", ".join(results.crossings[0][0])),
        *(Column(title, partial(_cell, n)) for n, title in enumerate(words.CROSSING_HEADINGS)),
    ]
    yield Table("thresholds", words.question(results), rows, columns, words.CROSSING_CAVEAT)


def _cell(place: int, row: Record) -> str:
    return str(row["_cells"][place])


def _means(results: Results, points: Sequence[Means], section: str) -> Iterator[Table]:
    names = [name for name in results.known if METRICS[name].section == section]
    if not names:
        return
    rows = [
        {"_cells": [words.estimate(point, name) for name in names], **point.values}
        | {"runs": point.runs}
        | {
            f"{name}_{key}".removesuffix("_mean"): value
            for name in names
            if name in point.estimates
            for key, value in point.estimates[name].figures().items()
            if key != "n"
        }
        for point in points
    ]
    columns = [
        *(column(key, key) for key in results.sweep.keys),
        column("runs", "Runs", str),
        *(Column(METRICS[name].heading, partial(_cell, n)) for n, name in enumerate(names)),
    ]
    stem, title = section.split()[0].lower(), f"{section} at each point"
    note = "Means over the runs. After ± is half of the 95% interval. results.csv has every run."
    yield Table(f"means-{stem}", title, rows, columns, note, len(rows) > _MAX_UNFOLDED)


def _failures(results: Results) -> Iterator[str]:
    for row in results.having(FAILED):
        values = ", ".join(str(row[key]) for key in results.sweep.keys)
        yield f"{values}, seed {row['seed']}: {row['error']}"


def _origin(results: Results, found: Sequence[Case]) -> Iterator[Block]:
    sweep = results.sweep
    details = [one for point in results.means for one in point.details]
    doubts_ms = [case.uncertainty_ms for case in found if case.profile]
    virtual = all(one.engine == "sim" for one in details)
    seeds = sorted({row["seed"] for row in results.rows})
    facts = {
        "Fleet": sweep.fleet_name,
        "Settings": "\n".join(f"{key}: {label}" for key, label in sweep.settings.items()),
        "Seeds": " to ".join(map(str, dict.fromkeys([*seeds[:1], *seeds[-1:]]))),
        "Links": "\n".join([*dict.fromkeys(one.link for one in details)][:_MAX_UNFOLDED]),
        "Clock uncertainty": origin.clock_uncertainty(doubts_ms, virtual) * bool(details),
        "Hosts": "\n".join(results.hosts),
        "Versions": origin.versions(results.versions),
    }
    yield Facts({name: text for name, text in facts.items() if text})
    if sweep.fleet:
        yield origin.fleet(sweep.fleet, "The fleet as typed, before the settings and the grid")
    yield Table("results", "Every run", results.rows)
