"""A paper's file: its citation, its experiments, and each published value with its rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from v2v import bundled
from v2v.errors import InputError
from v2v.fleet.document import Document, KeyProblem, Keys
from v2v.fleet.resolve import read_fleet, resolve
from v2v.fleet.section import Section, Versioned
from v2v.reproduce import measure
from v2v.reproduce.claims import Claim, Entry, read_claims
from v2v.reproduce.formula import Formula, number
from v2v.reproduce.rules import Prose
from v2v.text import choose_from

Label = Annotated[str, Field(min_length=1, max_length=200)]


class Curves(Section):
    """A figure of our values along an axis. Each line is a formula with {x} in it."""

    title: Label
    x: tuple[Label, ...] = Field(min_length=2, max_length=100)
    x_label: Label
    y_label: Label
    log: bool = False
    lines: dict[Label, Label] = Field(min_length=1, max_length=12)

    def points(self, line: str) -> list[tuple[float, Formula]]:
        return [(float(x), Formula(self.lines[line].replace("{x}", x))) for x in self.x]

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        for index, x in enumerate(self.x):
            if number(x) is None:
                raise KeyProblem(("x", index), f"`{x}` should be a number.")
        for line in self.lines:
            try:
                self.points(line)
            except ValueError as error:
                raise KeyProblem(("lines", line), str(error)) from None
        return self


class Quick(Section):
    parameters: dict[str, Any] = Field(default_factory=dict)
    set: dict[str, Any] = Field(default_factory=dict)


class ExperimentTerms(Section):
    name: str = Field(min_length=1, max_length=60)
    title: Label
    about: Prose = ""
    measure: str | None = None
    parameters: dict[str, Any] = Field(default_factory=dict)
    fleet: Any = None
    set: dict[str, Any] = Field(default_factory=dict)
    quick: Quick = Quick()
    claims: tuple[Entry, ...] = Field(min_length=1, max_length=200)
    curves: tuple[Curves, ...] = Field(default=(), max_length=8)


class PaperTerms(Versioned):
    title: Label
    citation: Prose
    experiments: tuple[ExperimentTerms, ...] = Field(min_length=1, max_length=100)


@dataclass(frozen=True)
class Experiment:
    terms: ExperimentTerms
    measure: measure.Measure[Any] | None
    parameters: Section
    fleet: Document | None
    claims: Sequence[Claim]
    reduced: bool  # Whether --quick changed it.


@dataclass(frozen=True)
class Paper:
    name: str
    terms: PaperTerms
    experiments: Sequence[Experiment]
    document: Document


def read_paper(name_or_path: str, quick: bool) -> Paper:
    document = Document(_locate(name_or_path))
    if isinstance(document.data, dict) and document.data.keys() & {"vehicles", "traffic", "grid"}:
        raise document.error(
            (), "this is no paper. Give a fleet to `v2v run`, a grid to `v2v sweep`."
        )
    terms = document.validate(PaperTerms)
    experiments: dict[str, Experiment] = {}
    for index, one in enumerate(terms.experiments):
        keys = ("experiments", index)
        if one.name.lower() in experiments:
            raise document.error((*keys, "name"), f"`{one.name}` is taken. Rename one.")
        experiments[one.name.lower()] = _experiment(one, document, keys, quick)
    return Paper(document.path.stem, terms, list(experiments.values()), document)


def _locate(name_or_path: str) -> Path:
    papers = bundled.papers()
    if name_or_path.lower() in papers:
        return papers[name_or_path.lower()]
    try:
        if Path(name_or_path).exists():
            return Path(name_or_path)
    except OSError:
        pass
    advice = choose_from(name_or_path, papers)
    raise InputError(f"{name_or_path}: no such file, and no such bundled paper. {advice}")


def _experiment(terms: ExperimentTerms, document: Document, keys: Keys, quick: bool) -> Experiment:
    try:
        found = measure.find(terms.measure) if terms.measure else None
    except ValueError as error:
        raise document.error((*keys, "measure"), str(error)) from None
    layers = [keys, (*keys, "quick")] if quick and terms.quick != Quick() else [keys]

    parameters = document.part((*keys, "parameters"))
    parameters.data = {}
    for layer in layers:
        _lay(document, (*layer, "parameters"), parameters)

    fleet = None
    if bool(found and found.needs_fleet) != (terms.fleet is not None):
        problem = (
            "missing. Add it." if terms.fleet is None else "this measure runs none. Remove it."
        )
        raise document.error((*keys, "fleet"), problem)
    if terms.fleet is not None:
        fleet = _fleet(document, (*keys, "fleet"))
        for layer in layers:
            _lay(document, (*layer, "set"), fleet)
        resolve(fleet.part())
    elif terms.set or terms.quick.set:
        raise document.error((*keys, "set"), "there is no `fleet` to change. Remove it.")

    claims = read_claims(terms.claims, document, (*keys, "claims"))
    checked = parameters.validate(found.parameters if found else Section)
    return Experiment(terms, found, checked, fleet, claims, len(layers) > 1)


def _lay(document: Document, keys: Keys, base: Document) -> None:
    """Each key is a path, as --set takes it."""
    for key in document.typed(keys):
        base.put(key.split("."), document.part((*keys, key)))


def _fleet(document: Document, keys: Keys) -> Document:
    given = document.at(keys)
    if isinstance(given, dict):
        return document.part(keys)
    if not isinstance(given, str):
        raise document.error(keys, "give a file, a bundled name, or the fleet's own keys.")
    if given.lower() in (fleets := bundled.fleets()):
        return Document(fleets[given.lower()])
    try:
        return read_fleet(str(document.path.parent / given.replace("\\", "/")))
    except InputError as error:
        raise document.error(keys, str(error)) from None
