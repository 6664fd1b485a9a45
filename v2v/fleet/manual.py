"""What the manual's tables say of each key, so that editors show the same words.

The pages come with the package, through `v2v/data/docs`.
"""

import functools
import re
from collections.abc import Collection, Iterator, Sequence

from v2v import bundled

Row = list[tuple[str, str]]  # Each cell, with its column's heading.

_LINK = re.compile(r"\[([^\]]+)\]\([^)]+\)")


@functools.cache
def _tables(page: str) -> list[list[Row]]:
    path = bundled.DATA / "docs" / page
    text = _LINK.sub(r"\1", path.read_text(encoding="utf-8")) if path.is_file() else ""
    tables = []
    for block in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        cells = ([one.strip() for one in line[1:-1].split("|")] for line in block.splitlines())
        headings, _, *rows = cells
        tables.append([list(zip(headings, row, strict=False)) for row in rows])
    return tables


def _names(row: Row) -> set[str]:
    """The keys in code spans, as in `mtu`, `channel.model` and `{per_s: 500}`."""
    spans = " ".join(re.findall(r"`([^`]+)`", " ".join(cell for _, cell in row)))
    return set(re.findall(r"(?<![\w-])[a-z]\w*(?![\w.-])", spans))


def _rows(key: str, pages: Sequence[str], siblings: Collection[str], cells: slice) -> Iterator[Row]:
    """Those that name it, starting with the table that has most of the keys beside it."""
    tables = [table for page in pages for table in _tables(page)]
    named = [[_names(row[cells]) for row in table] for table in tables]
    shared = [len(set().union(*rows) & set(siblings)) for rows in named]
    for index in sorted(range(len(tables)), key=lambda index: -shared[index]):
        pairs = zip(tables[index], named[index], strict=True)
        yield from (row for row, names in pairs if key in names)


def describe(key: str, pages: Sequence[str], siblings: Collection[str], headed: bool) -> str | None:
    """The row that a key heads, or one that mentions it. `siblings` are the keys of its group."""
    if not (row := next(_rows(key, pages, siblings, slice(1 if headed else None)), None)):
        return None
    (_, first), *rest = row
    meaning = dict(rest).get("Meaning", "")
    others = [f"{head}: {cell}" for head, cell in rest if cell and head != "Meaning"]
    parts = [*others, meaning] if meaning.startswith("Or ") else [meaning, *others]
    text = " ".join(f"{part.rstrip('.')}." for part in parts if part)
    return text if re.fullmatch(rf"`[\w.]*{key}`", first) else f"{first}: {text}"
