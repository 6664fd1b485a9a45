"""A reproduction's page: the finding, what does not hold, and then every experiment."""

import re
from collections.abc import Iterator, Sequence

from v2v.analysis.blocks import Block, Facts, Quiet, Record, Report, Section, Table, column
from v2v.reproduce import store, words
from v2v.reproduce.file import Paper
from v2v.reproduce.plots import plots
from v2v.reproduce.rules import DOES_NOT_HOLD, VERDICTS
from v2v.reproduce.running import Result, Row

_FILES = (
    f"`{store.TABLE}` has every row as plain numbers. `{store.MANIFEST}` has each experiment's "
    "parameters and fleet, and all that it measured."
)
_UNFOLDED_ROWS = 20
_FIGURES = (
    column("quantity", "Quantity"),
    column("published", "Published", str),
    column("ours", "Ours", str),
)
_COLUMNS = (
    *_FIGURES,
    column("verdict", "Verdict"),
    column("why", "Why", str),
    column("basis", "Basis"),
)
_INTERVAL = column("interval", "95% interval", str)


def describe(results: Sequence[Result], manifest: Record) -> Report:
    papers = words.by_paper(results)
    host, versions = manifest["host"], manifest["versions"]
    facts = {"Host": f"{host['cpu']}, {host['cores']} cores, {host['system']}", **versions}
    return Report(
        title=f"Reproducing {papers[0][0].name if len(papers) == 1 else f'{len(papers)} papers'}",
        kind="reproduction",
        findings=[words.finding(results)],
        setting=[words.QUICK * manifest["quick"], words.KEY],
        warnings=list(words.failures(results)),
        partial=words.unfinished(results),
        sections=[
            Section("Verdicts", [_tally(papers), _contradicted(results)]),
            *(Section(paper.terms.title, [*_paper(paper, own)]) for paper, own in papers),
            Section("How it was made", [Facts(facts), Quiet(_FILES)]),
        ],
        remake="",
    )


def _tally(papers: Sequence[tuple[Paper, Sequence[Result]]]) -> Table:
    rows = []
    for paper, results in papers:
        found = words.verdicts(results, "result")
        row: dict[str, object] = {"paper": paper.name} | {one: found[one] for one in VERDICTS}
        for topic in ("erratum", "weakness"):
            row[topic] = words.verdicts(results, topic)[DOES_NOT_HOLD]
        rows.append(row)
    titles = {one: words.VERDICTS[one].capitalize() for one in VERDICTS}
    titles |= {"erratum": "Errata confirmed", "weakness": "Weaknesses shown"}
    columns = [column("paper", "Paper"), *(column(key, one, str) for key, one in titles.items())]
    return Table("verdicts", "By paper", rows, columns)


def _contradicted(results: Sequence[Result]) -> Table:
    found = [
        (f"{result.paper.name}: {words.heading(result)}", row)
        for result in results
        for row in result.rows
        if row.verdict == DOES_NOT_HOLD and row.claim.entry.topic == "result"
    ]
    rows = [_cells(row) | {"_group": group} for group, row in found]
    note = "Each paper's section gives the reasons."
    return Table(
        "", "Results that do not hold here", rows, _FIGURES, note, len(rows) > _UNFOLDED_ROWS
    )


def _paper(paper: Paper, results: Sequence[Result]) -> Iterator[Block]:
    yield Quiet(paper.terms.citation)
    yield words.finding(results)
    for index, result in enumerate(results, 1):
        terms, reasons = result.experiment.terms, words.reasons(result.rows)
        rows = [_cells(row) | {"why": reasons[words.why(row)]} for row in result.rows]
        columns = (*_COLUMNS, _INTERVAL) if any(row["interval"] for row in rows) else _COLUMNS
        yield Table("", words.heading(result), rows, columns, terms.about)
        yield from (Quiet(f"{number}. {why}") for why, number in reasons.items())
        yield from plots(result, re.sub(r"[^\w-]", "-", f"{paper.name}-{index}-{terms.name}"))


def _cells(row: Row) -> dict[str, str]:
    return {
        "quantity": words.quantity(row),
        "published": words.published(row),
        "ours": words.ours(row),
        "verdict": words.VERDICTS[row.verdict],
        "interval": words.interval(row),
        "basis": row.basis,
    }
