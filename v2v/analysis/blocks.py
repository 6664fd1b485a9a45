"""What any report is made of. `publish` turns it into a page, figures and CSV files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from v2v.analysis.cells import NOTHING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Record = Mapping[str, Any]


class Heading(Protocol):
    @property
    def title(self) -> str: ...

    def cell(self, row: Any, /) -> str: ...


class Column(NamedTuple):
    title: str
    show: Callable[[Any], str]
    words: bool = False  # Which align left, and may wrap.

    def cell(self, row: Record) -> str:
        return self.show(row)


def column(key: str, title: str, show: Callable[[Any], str] | None = None) -> Column:
    """Of words, unless `show` formats a number."""

    def cell(row: Record) -> str:
        return NOTHING if row.get(key) is None else (show or str)(row[key])

    return Column(title, cell, show is None)


@dataclass(frozen=True)
class Table:
    """The CSV file has every key of the rows, unformatted. The page has only the `columns`.

    A key that starts with `_` is the page's: `_group` heads the rows that share it, and
    `_link` is where the first cell leads. One with no columns is only a file, and one with no
    name is only on the page.
    """

    name: str
    title: str
    rows: Sequence[Record]
    columns: Sequence[Heading] = ()
    note: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Plot:
    """One column wide. `rows` are the numbers that it shows. What has a label is in its legend."""

    name: str
    title: str
    caption: str
    rows: Sequence[Record]
    draw: "Callable[[Axes], None]"
    height_in: float = 2.0
    on_page: bool = True  # Drawing takes time, so one that repeats a table is only a file.


class Quiet(NamedTuple):
    text: str


class Bullets(NamedTuple):
    items: Sequence[str]


class Facts(NamedTuple):
    items: Mapping[str, str]
    folded_under: str = ""


class Listing(NamedTuple):
    title: str
    text: str


Block = str | Quiet | Bullets | Facts | Listing | Table | Plot
Kind = TypeVar("Kind", Table, Plot)


def within(range_m: float | None, blocks: Iterable[Block]) -> list[Block]:
    """With the range in each plot's caption, since a figure is published without its page."""
    scope = f" Of senders within {range_m:,g} m of a local vehicle." if range_m else ""
    return [replace(b, caption=b.caption + scope) if isinstance(b, Plot) else b for b in blocks]


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    kind: str
    findings: Sequence[str]
    sections: Sequence[Section]
    setting: Sequence[str] = ()
    warnings: Sequence[str] = ()
    partial: str = ""  # Why the figures are not those of the whole experiment.
    remake: str = "v2v report FOLDER --figures pdf"  # The command that writes its files.
    names: Sequence[str] = ()  # The user's own words, whose backticks do not mark code.

    def every(self, kind: type[Kind]) -> Iterator[Kind]:
        blocks = (block for section in self.sections for block in section.blocks)
        return (block for block in blocks if isinstance(block, kind) and block.rows)
