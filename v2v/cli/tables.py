"""Tables for the terminal."""

import json
import shlex
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from v2v.text import one_line, printable

_PIPE_WIDTH = 160
_PAGE_WIDTH = 80


def console() -> Console:
    """Prints users' text as it is: no markup, emoji codes or highlighting."""
    out = Console(markup=False, emoji=False, highlight=False)
    if not out.is_terminal:
        out.width = _PIPE_WIDTH
    return out


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], words: Sequence[str]) -> Table:
    """Columns named in `words` align left, and the others right."""
    made = Table(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
    for heading in headings:
        made.add_column(heading, justify="left" if heading in words else "right", overflow="fold")
    for row in rows:
        made.add_row(*map(printable, row))
    return made


class Page:
    """Prose and tables that keep to the terminal's width, or to 80 columns in a pipe."""

    def __init__(self) -> None:
        self._out = console()
        self._width = self._out.width if self._out.is_terminal else _PAGE_WIDTH

    def say(self, text: str, style: str | None = None, wrap: bool = True, indent: int = 0) -> None:
        """`indent` is for the lines after a paragraph's first."""
        for paragraph in printable(text).split("\n") if text else ():
            if wrap:
                paragraph = textwrap.fill(
                    paragraph, self._width, subsequent_indent=" " * indent, break_on_hyphens=False
                )
            self._out.print(paragraph, style=style, soft_wrap=True)

    def table(
        self, headings: Sequence[Sequence[str]], groups: Mapping[str, Sequence[Sequence[str]]]
    ) -> None:
        """Rows of a name and figures, under their groups' titles. No figure is ever folded.

        A name that leaves its figures no room takes a line of its own.
        """
        every = [*headings, *(row for rows in groups.values() for row in rows)]
        every = [[one_line(row[0]), *row[1:]] for row in every]
        names, *widths = (max(map(cell_len, column)) for column in zip(*every, strict=True))
        gap = 2 if names + sum(widths) + 2 * len(widths) <= self._width else 1
        widths = [width + gap for width in widths]
        names = max(0, min(names, self._width - sum(widths)))

        def show(row: Sequence[str], style: str | None = None) -> None:
            name, figures = one_line(row[0]), "".join(map(str.rjust, row[1:], widths))
            # A long name may run into the blank before its first figure.
            if cell_len(name) >= names + len(figures) - len(figures.lstrip()):
                self.say(name, style)
                name = ""
            line = name + (" " * names + figures)[cell_len(name) :]
            self.say(line.rstrip(), style, wrap=False)

        for heading in headings:
            show(heading, "bold")
        self.say("-" * (names + sum(widths)), wrap=False)
        for title, rows in groups.items():
            self.say(f"{title}:" * bool(title), "bold")
            for row in rows:
                show(row)


def show_records(
    records: Iterable[Mapping[str, Any]], as_json: bool, formats: Mapping[str, str]
) -> None:
    """As JSON lines, or as a table of the keys in `formats`. An empty format marks words."""
    if as_json:
        for record in records:
            print(json.dumps(record), flush=True)
        return
    rows = [
        [
            "-" if record.get(key) is None else format(record[key], how)
            for key, how in formats.items()
        ]
        for record in records
    ]
    made = table(list(formats), rows, [key for key, how in formats.items() if not how])
    made.padding = 0, 1, 0, 0
    console().print(made)


def show_summary(summary: Mapping[str, Any], folder: Path, formats: Sequence[str] = ()) -> None:
    from v2v.analysis import cells, crowd, defence_words

    out, page = console(), Page()

    def say(text: str, style: str | None = None) -> None:
        out.print(printable(text), style=style, soft_wrap=not out.is_terminal)

    say(
        f"\n{summary['name']}{' (partial)' * bool(summary['partial'])}: {cells.span(summary)}",
        "bold",
    )
    if sent := summary["sent"]:
        total = sum(row["messages"] for row in sent)
        noun = "honest " * bool(summary["attacks"]) + summary["noun"]
        say(f"{total:,} {noun} were sent, whose airtime is {cells.airtime(summary)}.")
    if summary["attacks"]:
        page.say(defence_words.sent(summary))
    if sent and not summary["locals"]:
        means = {f"mean_{key}": ",.2f" for key in ("frames", "bytes", "airtime_ms")}
        named = [row | {"scheme": cells.scheme(row)} for row in sent]
        show_records(named, False, {"scheme": "", "messages": ",", **means})

    for local in crowd.shown_locals(summary):
        say(f"\n{local['name']} (policy {local['policy']}, processor {local['cpu']})", "bold")
        _show_receptions(out, local["schemes"], summary["noun"])
        if footnote := cells.unmatched(local):
            say(footnote)
        page.say(cells.unlogged(local, summary))
        say(cells.workload(local))
        for alert in cells.alerts(local):
            say(f"Alert: {alert}.")
        _show_defence(page, local["defence"])
    if not crowd.is_beaconless(summary):
        _show_metrics(page, summary)
    if run := summary["group_leader"]:
        page.say(f"\nGroup leader, on {run['group']} in the {run['mode']} mode", "bold")
        show_group_leader(page, {"": run})

    say("\n" + " ".join(filter(None, (summary[key] for key in ("times", "clocks", "radios")))))
    for note in summary["notes"]:
        say(f"Note: {note}")
    for warning in summary["warnings"]:
        say(f"Warning: {warning}", "yellow")
    show_files(page, folder, formats)


def show_files(page: Page, folder: Path, formats: Sequence[str]) -> None:
    from v2v.log.folder import REPORT

    command = f"v2v report {shlex.quote(str(folder))}"
    if not (folder / REPORT).exists():
        page.say(f"For the page, run: {command}", wrap=False)
        return
    if formats:
        page.say(f"Figures: {folder / 'figures'}\nTables: {folder / 'tables'}", wrap=False)
    else:
        page.say(f"For a paper: {command} --figures pdf", wrap=False)
    page.say(f"Report: {folder / REPORT}", wrap=False)


def show_group_leader(page: Page, runs: Mapping[str, dict[str, Any]]) -> None:
    from v2v.analysis.leader import tables

    for label, run in runs.items():
        for sentence in tables.troubles(run) if label else tables.sentences(run):
            page.say(f"{label}: " * bool(label) + sentence, indent=2)
    for title, headings, groups, key in tables.tables(runs):
        page.say(f"\n{title}", "bold")
        page.table(headings, groups)
        page.say(key)
    page.say("\n" + " ".join(tables.caveats(runs)))


def _show_metrics(page: Page, summary: Mapping[str, Any]) -> None:
    from v2v.analysis.metrics import wording

    if not wording.tells(summary):
        if line := wording.line(summary):
            page.say(f"\n{line}")
        return
    page.say(f"\n{wording.scope(summary)}", "bold")
    if series := summary["metrics_detail"]["series"]:
        named = zip(wording.labels(series), series, strict=True)
        page.table(
            [["", *(column.heading[line] for column in wording.COLUMNS)] for line in (0, 1)],
            {"": [[name, *(one.cell(row) for one in wording.COLUMNS)] for name, row in named]},
        )
    for listeners in summary["listeners"]:
        if line := wording.by_distance(listeners):
            who = f"Policy {listeners['policy']}, processor {listeners['cpu']}. "
            page.say(who * (len(summary["listeners"]) > 1) + line, indent=2)
    for sentence in wording.sentences(summary):
        page.say(sentence, indent=2)


def _show_defence(page: Page, figures: Mapping[str, Any]) -> None:
    from v2v.analysis import cells, defence_words

    page.say(defence_words.load(figures))
    if figures["attacks"] or figures["queue_timeouts"]:
        page.say(defence_words.losses(figures))
    for row in figures["attacks"]:
        page.say(
            f"Attack {row['attack']}: {row['accepted']:,} accepted, {row['alerts']:,} alerts "
            f"raised ({', '.join(cells.outcomes(row))}).",
            indent=2,
        )
    failed = figures["missed_alerts"] or figures["false_alerts"]
    page.say(defence_words.warned(figures), "yellow" if failed else None, indent=2)


def _show_receptions(out: Console, schemes: Sequence[dict[str, Any]], noun: str) -> None:
    from v2v.analysis import cells

    rows = [["scheme", noun, "delivery", "bytes", "outcomes", "ms", *cells.COLUMNS]]
    rows += map(_row, schemes)
    words = ["scheme", "outcomes"]
    whole = table(rows[0], rows[1:], words)
    if out.measure(whole, options=out.options.update_width(_PIPE_WIDTH)).maximum <= out.width:
        out.print(whole)
        return
    for headings, *body in ([row[:5] for row in rows], [[row[0], *row[5:]] for row in rows]):
        out.print(table(headings, body, words))


def _row(row: dict[str, Any]) -> list[str]:
    from v2v.analysis import cells

    percentiles = cells.ROWS if row["latency_ms"] else ("",)
    return [
        cells.scheme(row),
        f"{row['messages']:,}",
        cells.delivery(row),
        cells.size(row),
        "\n".join(cells.outcomes(row)),
        "\n".join(percentiles),
        *("\n".join(cells.latency(row, stage, p) for p in percentiles) for stage in cells.COLUMNS),
    ]
