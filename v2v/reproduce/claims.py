"""What a paper published, as its file lists it: one claim, or a table of them under one rule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from v2v.fleet.document import Document, Keys
from v2v.reproduce.formula import Formula
from v2v.reproduce.rules import Prose, Rule
from v2v.reproduce.values import MEASURED, Basis, Value

MAX_CELLS = 200

Topic = Literal["result", "erratum", "weakness", "extension"]
Rows = dict[str, tuple[str | None, ...] | None]


def _as_rows(value: Any) -> Any:
    """Names alone, names with a value each, or names with a value for each column."""
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value)
    if not isinstance(value, dict):
        raise ValueError("give names, as [a, b], or names with values, as {a: 1, b: 2}.")
    return {name: cells if isinstance(cells, list) else [cells] for name, cells in value.items()}


class Entry(Rule):
    quantity: str = Field(min_length=1, max_length=200)
    published: str | None = None
    says: str = Field(default="", max_length=200)
    ours: str | None = None
    basis: Basis | None = None
    unit: str = Field(default="", max_length=30)
    topic: Topic = "result"
    note: Prose = ""
    plot: str = Field(default="", max_length=200)
    rows: Annotated[Rows, BeforeValidator(_as_rows)] = Field(default_factory=dict)
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    quantity: str
    published: float | None
    ours: Formula | None
    entry: Entry
    keys: Keys
    row: str
    column: str


def read_claims(entries: tuple[Entry, ...], document: Document, keys: Keys) -> list[Claim]:
    """A claim with no published value works out its formula from the published values above."""
    claims: dict[str, Claim] = {}
    known: dict[str, Value] = {}
    for index, entry in enumerate(entries):
        here = (*keys, index)
        _check(entry, document, here)
        for row, column, cell in _cells(entry):
            ours = _formula(entry.ours and _filled(entry.ours, row, column), document, here, "ours")
            given = _formula(cell, document, here, "rows" if entry.rows else "published")
            if given and given.names:
                problem = f"`{given.names[0][:60]}` is not a number. Words go in `says`."
                raise document.error((*here, "rows" if entry.rows else "published"), problem)
            derivable = ours if ours and ours.names and known.keys() >= {*ours.names} else None
            source = given or (None if entry.says else derivable)
            try:
                published = source.evaluate(known.__getitem__).number if source else None
            except ZeroDivisionError:
                raise document.error(here, "its published value divides by zero.") from None
            if published is not None and not math.isfinite(published):
                raise document.error(here, "its published value is too large. Use a larger unit.")
            if published is None and (entry.is_relative or not entry.says):
                advice = "Add it, or list above it the published values that `ours` names."
                raise document.error((*here, "published"), f"missing. {advice}")
            if published is not None and ours and ours.names == [ours.text]:
                known.setdefault(ours.text, Value(published, MEASURED))
            quantity = _filled(entry.quantity, row, column)
            if quantity in claims:
                advice = "Reword one. In a table, use {row} and {column}."
                raise document.error((*here, "quantity"), f"`{quantity}` is taken. {advice}")
            claims[quantity] = Claim(quantity, published, ours, entry, here, row, column)
    return list(claims.values())


def _check(entry: Entry, document: Document, keys: Keys) -> None:
    if (len(entry.rows) or 1) * (len(entry.columns) or 1) > MAX_CELLS:
        raise document.error(keys, f"a table of over {MAX_CELLS} values. Split it.")
    if entry.ours is None and not (entry.not_comparable and entry.basis):
        advice = "Add it, or give `not_comparable` and the `basis` of the paper's own figure."
        raise document.error((*keys, "ours"), f"missing. {advice}")
    if entry.ours and entry.basis:
        raise document.error((*keys, "basis"), "this follows from `ours`. Remove it.")
    for name, cells in entry.rows.items():
        if cells is not None and len(cells) != (wanted := len(entry.columns) or 1):
            problem = f"has {len(cells)} values and needs {wanted}. Write ~ for a blank."
            raise document.error((*keys, "rows", name), problem)


def _cells(entry: Entry) -> Iterator[tuple[str, str, str | None]]:
    for row, cells in (entry.rows or {"": None}).items():
        for index, column in enumerate(entry.columns or [""]):
            if cells is None or cells[index] is not None:
                yield row, column, entry.published if cells is None else cells[index]


def _filled(text: str, row: str, column: str) -> str:
    return text.replace("{row}", row).replace("{column}", column)


def _formula(text: str | None, document: Document, keys: Keys, key: str) -> Formula | None:
    try:
        return None if text is None else Formula(text)
    except ValueError as error:
        raise document.error((*keys, key), str(error)) from None
