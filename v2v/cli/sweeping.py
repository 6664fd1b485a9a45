"""A sweep's progress and its result, on the terminal."""

import time
from collections.abc import Sequence

from v2v.cli.progress import Display
from v2v.cli.tables import Page, show_files, show_records
from v2v.sweep import words
from v2v.sweep.figures import METRICS
from v2v.sweep.findings import findings
from v2v.sweep.results import Results
from v2v.sweep.run import Progress
from v2v.sweep.store import RESULTS
from v2v.text import printable

_MAX_POINTS = 40
_MAX_METRICS = 4


class SweepDisplay(Display, Progress):
    _began: tuple[float, int] | None = None

    def advance(self, done: int, total: int, text: str) -> None:
        began_s, before = self._began = self._began or (time.monotonic(), done)
        line = f"{done:,} of {total:,} runs"
        if before < done < total:
            left_s = round((time.monotonic() - began_s) / (done - before) * (total - done))
            line += f", about {left_s // 60}:{left_s % 60:02} left"
        self._bar.update(self._task, completed=done, total=total)
        self.status(printable(f"{line}: {text}" if text else line))


def show_sweep(results: Results, as_json: bool = False, formats: Sequence[str] = ()) -> None:
    if as_json:
        show_records(results.rows, as_json, {})
        return
    page = Page()
    page.say(f"\n{words.title(results)}", "bold")
    page.say(" ".join(findings(results)) + "\n")
    if results.crossings:
        page.say(f"{words.question(results)}:")
        rows = [[words.label(values), *words.crossing(one)] for values, one in results.crossings]
        _table(page, [["", *words.CROSSING_HEADINGS]], rows)
        page.say(words.CROSSING_CAVEAT)
    elif names := results.metrics[:_MAX_METRICS]:
        rows = [
            [words.label(point.values), *(words.estimate(point, name) for name in names)]
            for point in results.means
        ]
        _table(page, [["", *names], ["", *(METRICS[name].unit for name in names)]], rows)
    page.say("\n" + " ".join(words.setting(results)))
    for note in results.notes:
        page.say(f"Note: {note}", indent=2)
    for warning in filter(None, [words.partial(results), *words.warnings(results)]):
        page.say(f"Warning: {warning}", "yellow", indent=2)
    page.say(f"Table: {results.home / RESULTS}", wrap=False)
    show_files(page, results.home, formats)


def _table(page: Page, headings: list[list[str]], rows: list[list[str]]) -> None:
    page.table(headings, {"": rows[:_MAX_POINTS]})
    if len(rows) > _MAX_POINTS:
        page.say(f"The report has {len(rows) - _MAX_POINTS:,} more rows.")
