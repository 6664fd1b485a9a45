"""Running papers' experiments one after another, and showing each as it ends."""

import contextlib
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from v2v.analysis.publish import publish
from v2v.cli.tables import Page, show_records
from v2v.log import folder
from v2v.reproduce import report, store, words
from v2v.reproduce.running import Result, perform
from v2v.text import printable


def run_all(results: Sequence[Result], home: Path, quick: bool, as_json: bool) -> str:
    """The status. The table and manifest are saved after each experiment, so a kill loses one."""
    status, page = "running", Page()
    try:
        with _stopping_as_ctrl_c():
            store.save(home, results, store.describe(results, quick, status))
            for number, result in enumerate(results, 1):
                name = f"{result.paper.name} {result.experiment.terms.name}"
                if as_json or not sys.stdout.isatty():
                    print(printable(f"{number} of {len(results)}: {name}"), file=sys.stderr)
                if not as_json:
                    _introduce(page, result, results[: number - 1])
                perform(result)
                store.save(home, results, store.describe(results, quick, status))
                if as_json:
                    show_records(store.records(result), as_json, {})
                else:
                    _show(page, result)
        status = "failed" if any(words.failures(results)) else "complete"
    except KeyboardInterrupt:
        status = "interrupted"
    store.save(home, results, manifest := store.describe(results, quick, status))
    publish(report.describe(results, manifest), home)
    if not as_json:
        _conclude(page, results, home, quick)
    return status


@contextlib.contextmanager
def _stopping_as_ctrl_c() -> Iterator[None]:
    """A signal that is being ignored, as under nohup, stays ignored. Ctrl-C always works."""
    wanted = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) != signal.SIG_IGN]
    before = {s: signal.signal(s, signal.default_int_handler) for s in (signal.SIGINT, *wanted)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _introduce(page: Page, result: Result, earlier: Sequence[Result]) -> None:
    paper, terms = result.paper, result.experiment.terms
    if not earlier or earlier[-1].paper is not paper:
        page.say(f"\n{paper.name}: {paper.terms.title}", "bold underline")
        page.say(paper.terms.citation)
    page.say(f"\n{terms.name}: {words.heading(result)}", "bold")
    page.say(terms.about)


def _show(page: Page, result: Result) -> None:
    reasons = words.reasons(result.rows)
    rows = [
        [
            *(words.quantity(row), words.published(row), words.ours(row), row.basis),
            *(words.VERDICTS[row.verdict], str(reasons[words.why(row)])),
        ]
        for row in result.rows
    ]
    if rows:
        page.table([["", "published", "ours", "basis", "verdict", "why"]], {"": rows})
    for why, number in reasons.items():
        page.say(f"{number:>2}. {why}", indent=4)
    if result.error:
        page.say(f"Failed: {result.error}", "yellow", indent=2)


def _conclude(page: Page, results: Sequence[Result], home: Path, quick: bool) -> None:
    page.say(f"\n{words.KEY}")
    page.say(words.QUICK * quick)
    page.say("\nIn all:", "bold")
    for paper, own in words.by_paper(results):
        page.say(f"{paper.name}: {words.finding(own)}", indent=2)
    page.say(words.unfinished(results), "yellow")
    page.say(f"Table: {home / store.TABLE}\nReport: {home / folder.REPORT}", wrap=False)
