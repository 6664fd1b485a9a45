"""A sweep's grid: its keys and their values, counted before any combination is made."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from v2v.errors import InputError
from v2v.fleet.document import Document, KeyProblem, Keys
from v2v.fleet.schema import Fleet
from v2v.fleet.section import Section, spelling
from v2v.sweep.inputs import anchored

MAX_RUNS = 10_000
MAX_KEYS = 32
MAX_GRIDS = 100
DEFAULT = "default"
_RANGE_KEYS = {"from", "to", "step", "factor"}
_EXAMPLE = "[a, b] or {from: 50, to: 400, step: 50}"


@dataclass(frozen=True)
class Setting:
    key: str
    label: str  # The value as it was typed, or a choice as we spell it.
    value: Document
    path: list[str]  # The key's parts, with the capitals that may tell two vehicles apart.

    @classmethod
    def of(cls, key: str, value: Document, folder: Path) -> Self:
        """Any path in the value starts from `folder`."""
        label = spelling(Fleet, key.split("."), _label(value.data))
        value.data = anchored(value.data, folder, key.rpartition(".")[2])
        return cls(key.lower(), label, value, key.split("."))


Axis = list[tuple[Setting, ...]]
"""Each step sets one key, or several that move together."""


class Range(Section):
    start: Decimal = Field(alias="from", ge=-(10**18), le=10**18, decimal_places=18)
    to: Decimal = Field(ge=-(10**18), le=10**18, decimal_places=18)
    step: Decimal | None = Field(default=None, ge=-(10**18), le=10**18, decimal_places=18)
    factor: float | None = Field(default=None, ge=1.001, le=1e9)

    @model_validator(mode="after")
    def _arrives(self) -> Self:
        if self.factor and self.step is not None:
            raise KeyProblem(("factor",), "a range has `step` or `factor`. Remove one.")
        if self.factor and not 0 < self.start <= self.to:
            raise KeyProblem(("from",), "with `factor`, this is above 0 and at most `to`.")
        if self.step == 0 or (self.to - self.start) * (self.step or 1) < 0:
            raise KeyProblem(("step",), "that never leads to `to`. Correct it, or swap the ends.")
        return self

    @property
    def count(self) -> int:
        if self.factor:
            return int(math.log(self.to / self.start, self.factor) + 1e-9) + 1
        return int((self.to - self.start) / (self.step or 1)) + 1

    def values(self) -> list[str]:
        if not self.factor:
            steps = (self.start + n * (self.step or 1) for n in range(self.count))
            return [f"{value.normalize():f}" for value in steps]
        grown = (float(self.start) * self.factor**n for n in range(self.count))
        whole = "." not in f"{self.start:f}{self.to:f}"
        return list(dict.fromkeys(f"{one:.0f}" if whole else f"{one:.6g}" for one in grown))


def read_grids(document: Document, repetitions: int) -> list[list[Axis]]:
    """A `grid` is a group of keys, or a list of such groups whose points are pooled."""
    given = document.at(("grid",))
    listed = isinstance(given, list) and given
    places: list[Keys] = [("grid", n) for n in range(len(given))] if listed else [("grid",)]
    if len(places) > MAX_GRIDS:
        advice = "To list points, let their keys move together."
        raise document.error(("grid",), f"a list has at most {MAX_GRIDS} grids. {advice}")
    grids = [list(itertools.islice(_axes(document, keys), MAX_KEYS + 1)) for keys in places]
    for keys, grid in zip(places, grids, strict=True):
        if sum(len(names) for names, _ in grid) > MAX_KEYS:
            raise document.error(keys, f"a grid has at most {MAX_KEYS} keys. Vary fewer.")
    points = sum(math.prod(_count(document, keys) for _, keys in grid) for grid in grids)
    if points * repetitions > MAX_RUNS:
        sums = f"{points:,} points with `repetitions: {repetitions}` are {points * repetitions:,}"
        raise document.error(("grid",), f"{sums} runs, and the limit is {MAX_RUNS:,}. Vary less.")
    first = sorted(name.lower() for names, _ in grids[0] for name in names)
    for keys, grid in zip(places, grids, strict=True):
        own = sorted(name.lower() for names, _ in grid for name in names)
        for name, later in itertools.pairwise(own):
            if name == later:
                raise document.error(keys, f"{name} is given twice. Remove one of them.")
        if own != first:
            raise document.error(keys, f"each grid varies the same keys: {', '.join(first)}.")
    return [[_steps(document, names, keys) for names, keys in grid] for grid in grids]


def combinations(grids: Sequence[Sequence[Axis]]) -> Iterator[list[Setting]]:
    """The last key changes fastest. A point that is given twice comes once."""
    seen = set()
    for grid in grids:
        for steps in itertools.product(*grid):
            settings = list(itertools.chain(*steps))
            if (labels := frozenset((one.key, one.label) for one in settings)) not in seen:
                seen.add(labels)
                yield settings


def number(label: str) -> float | None:
    try:
        return value if math.isfinite(value := float(label)) else None
    except ValueError:
        return None


def _axes(document: Document, keys: Keys, prefix: str = "") -> Iterator[tuple[list[str], Keys]]:
    group = document.at(keys)
    if not isinstance(group, dict) or not group:
        raise document.error(keys, f"give each key its values, as in link.mtu: {_EXAMPLE}.")
    for key in document.typed(keys):
        values, spelt = group.get(key), document.spelt((*keys, key))
        if isinstance(values, dict) and not values.keys() & _RANGE_KEYS:
            yield from _axes(document, (*keys, key), f"{prefix}{spelt}.")
        elif values and isinstance(values, list | dict):
            yield [prefix + name.strip() for name in spelt.split(",")], (*keys, key)
        else:
            advice = f"Write {_EXAMPLE}, or put a fixed value under `set`."
            raise document.error((*keys, key), f"this needs a list of values. {advice}")


def _range(document: Document, keys: Keys) -> Range:
    return document.part(keys).validate(Range)


def _count(document: Document, keys: Keys) -> int:
    values = document.at(keys)
    return len(values) if isinstance(values, list) else _range(document, keys).count


def _steps(document: Document, names: Sequence[str], keys: Keys) -> Axis:
    folder, axis = document.path.parent, document.part(keys)
    if isinstance(axis.data, dict):
        values = [Document.parse(text, axis.place(())) for text in _range(document, keys).values()]
    else:
        values = axis.items()
    if len(names) == 1:
        return [(Setting.of(names[0], value, folder),) for value in values]
    steps = []
    for row in values:
        if not isinstance(row.data, list) or len(row.data) != len(names):
            shape = f"[{', '.join(names)}]"
            raise InputError(f"{row.place(())}: keys that move together take rows of {shape}.")
        pairs = zip(names, row.items(), strict=True)
        steps.append(tuple(Setting.of(name, value, folder) for name, value in pairs))
    return steps


def _label(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_label(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_label, value))}]"
    return DEFAULT if value is None else str(value)
