"""A report as one page and, if asked, as the figures and tables of a paper."""

import base64
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from v2v.analysis import plots
from v2v.analysis.blocks import Block, Plot, Record, Report, Section, Table
from v2v.analysis.sheets import whole_csv, writing
from v2v.log.folder import REPORT, write_text
from v2v.text import printable

FIGURES, TABLES, CAPTIONS = "figures", "tables", "captions.csv"
# With these, a page's size does not depend on its log's.
MAX_ROWS, MAX_PLOTS = 200, 60
_MAX_EMBEDDED_ROWS, _EMBEDDED_BYTES = 2000, 1_000_000


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


@jinja2.pass_context
def _with_code(context: Context, text: str) -> Markup:
    """What is in backticks becomes code, unless some of them are a name's."""
    parts = printable(text).split("`")
    if len(parts) % 2 == 0 or any(name in text for name in context["backticked"]):
        parts = [printable(text)]
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("v2v.analysis", "."),
    autoescape=True,
    trim_blocks=True,
    finalize=_as_text,
)
_TEMPLATES.filters |= {"with_code": _with_code, "kind": lambda block: type(block).__name__}


def publish(report: Report, home: Path, formats: Sequence[str] = ()) -> dict[str, str]:
    """Returns the SVG of the plots on the page, by name."""
    wanted = [plot for plot in report.every(Plot) if plot.on_page]
    drawn = {one.name: plots.for_page(one, bool(report.partial)) for one in wanted[:MAX_PLOTS]}
    page = _TEMPLATES.get_template("page.html").render(
        report=report,
        sections=[one for one in (_shown(one, drawn) for one in report.sections) if one.blocks],
        backticked={name for name in (report.title, *report.names) if "`" in name},
        drawn=drawn,
        undrawn=len(wanted) - len(drawn),
        downloads=_downloads(report, drawn),
        groups=_groups,
        max_rows=MAX_ROWS,
    )
    with writing(home):
        write_text(home / REPORT, page)
        if formats:
            _export(report, home, formats)
    return drawn


def _shown(section: Section, drawn: Mapping[str, str]) -> Section:
    def shows(block: Block) -> bool:
        if isinstance(block, Plot):
            return block.name in drawn
        if isinstance(block, Table):
            return bool(block.rows and block.columns)
        return bool(block and block[0])

    return section._replace(blocks=list(filter(shows, section.blocks)))


def _groups(table: Table) -> list[tuple[str, list[Record]]]:
    found = itertools.groupby(table.rows[:MAX_ROWS], lambda row: row.get("_group", ""))
    return [(group, list(rows)) for group, rows in found]


def _downloads(report: Report, drawn: Mapping[str, str]) -> dict[tuple[str, str], str]:
    """Links that hold their CSV files, so that a page sent by itself still has its numbers."""
    blocks: list[Table | Plot] = [
        table for table in report.every(Table) if table.columns and table.name
    ]
    blocks += [plot for plot in report.every(Plot) if plot.name in drawn]
    links, room = {}, _EMBEDDED_BYTES
    for block in (block for block in blocks if len(block.rows) <= _MAX_EMBEDDED_ROWS):
        content = base64.b64encode(whole_csv(block.rows).encode()).decode()
        if len(content) <= room:
            links[type(block).__name__, block.name] = f"data:text/csv;base64,{content}"
            room -= len(content)
    return links


def _export(report: Report, home: Path, formats: Sequence[str]) -> None:
    """The user's own files in these folders stay."""
    captions = []
    for place in (FIGURES, TABLES):
        (home / place).mkdir(exist_ok=True)
    for plot in report.every(Plot):
        for suffix, content in plots.for_paper(plot, bool(report.partial), formats):
            (home / FIGURES / f"{plot.name}.{suffix}").write_bytes(content)
        write_text(home / FIGURES / f"{plot.name}.csv", whole_csv(plot.rows))
        captions.append((f"{FIGURES}/{plot.name}", plot.title, plot.caption))
    for table in (table for table in report.every(Table) if table.name):
        write_text(home / TABLES / f"{table.name}.csv", whole_csv(table.rows))
        captions.append((f"{TABLES}/{table.name}", table.title, table.note))
    rows = [
        {"name": name, "title": title, "caption": f"{caption} {report.partial}".strip()}
        for name, title, caption in captions
    ]
    write_text(home / FIGURES / CAPTIONS, whole_csv(rows))
