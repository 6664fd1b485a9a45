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
_FIGURES = (
    column("quantity", "Quantity"),
    column("published", "Published", str),
    column("ours", "Ours", str),
)
_COLUMNS = (
    *_FIGURES,
    column("verdict", "Verdict"),
    column("interval", "95% interval", str),
    column("basis", "Basis"),
    column("why", "Why"),
)


def describe(results: Sequence[Result], manifest: Record) -> Report:
    papers = words.by_paper(results)
    host, versions = manifest["host"], manifest["versions"]
    facts = {"Host": f"{host['cpu']}, {host['cores']} cores, {host['system']}", **versions}
    return Report(
        title=f"Reproducing {', '.join(paper.name for paper, _ in papers)}",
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
    rows = [
        _cells(row) | {"_group": f"{result.paper.name}: {words.heading(result)}"}
        for result in results
        for row in result.rows
        if row.verdict == DOES_NOT_HOLD and row.claim.entry.topic == "result"
    ]
    return Table("", "Results that do not hold here", rows, (*_FIGURES, _COLUMNS[-1]))


def _paper(paper: Paper, results: Sequence[Result]) -> Iterator[Block]:
    yield Quiet(paper.terms.citation)
    yield words.finding(results)
    for index, result in enumerate(results, 1):
        terms = result.experiment.terms
        yield Table("", words.heading(result), _rows(result), _COLUMNS, terms.about)
        yield from plots(result, re.sub(r"[^\w-]", "-", f"{paper.name}-{index}-{terms.name}"))


def _rows(result: Result) -> list[Record]:
    """A reason that the row above gives is not repeated."""
    rows = [_cells(row) for row in result.rows]
    reasons = [None, *(row["why"] for row in rows)]
    return [
        row | {"why": "Likewise."} if row["why"] == above else row
        for row, above in zip(rows, reasons, strict=False)
    ]


def _cells(row: Row) -> dict[str, str]:
    return {
        "quantity": words.quantity(row),
        "published": words.published(row),
        "ours": words.ours(row),
        "verdict": words.VERDICTS[row.verdict],
        "interval": words.interval(row),
        "basis": row.basis,
        "why": words.why(row),
    }
