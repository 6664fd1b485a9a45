"""What a measurement is given, and how a paper's file finds it."""

import gc
import importlib
import pkgutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from v2v.analysis.summary import Summary, summarise
from v2v.analysis.tally import Tally
from v2v.drivers.request import Request
from v2v.drivers.run import run
from v2v.drivers.watch import Watch
from v2v.errors import RunError
from v2v.fleet.document import Document
from v2v.fleet.plan import Plan
from v2v.fleet.resolve import resolve
from v2v.fleet.section import Section
from v2v.reproduce import measures
from v2v.reproduce.values import Value
from v2v.text import choose_from

Parameters = TypeVar("Parameters", bound=Section)
Values = Iterable[tuple[str, Value | None]]
"""By name. None is a figure that this run cannot give, such as the delay of no message."""


class Run(NamedTuple):
    folder: Path  # Removed when the experiment ends.
    summary: Summary


@dataclass(frozen=True)
class Setup(Generic[Parameters]):
    parameters: Parameters
    fleet: Document | None
    scratch: Path

    def plan(self, *settings: str) -> Plan:
        """The experiment's fleet, with more settings as --set takes them."""
        assert self.fleet
        fleet = self.fleet.part()
        for setting in settings:
            fleet.override(setting)
        return resolve(fleet)

    def run(self, *settings: str) -> Run:
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            result = run(self.plan(*settings), Request(out=out), Watch())
        finally:
            gc.unfreeze()  # A driver freezes what it has built.
        if result.error:
            raise RunError(result.error)
        return Run(out, summarise(Tally(out)))


@dataclass(frozen=True)
class Measure(Generic[Parameters]):
    parameters: type[Parameters]
    needs_fleet: bool
    take: Callable[[Setup[Parameters]], Values]


def measure(
    parameters: type[Parameters], fleet: bool = False
) -> Callable[[Callable[[Setup[Parameters]], Values]], Measure[Parameters]]:
    """Makes a function in `measures/a_b.py` available to papers' files as `a-b.function`."""
    return lambda take: Measure(parameters, fleet, take)


def find(name: str) -> Measure[Any]:
    """Raises ValueError."""
    module, _, function = name.strip().lower().replace("-", "_").partition(".")
    modules = [one.name for one in pkgutil.iter_modules(measures.__path__)]
    if found := module in modules and _measures_in(module).get(function):
        return found
    known = (f"{one}.{own}".replace("_", "-") for one in modules for own in _measures_in(one))
    raise ValueError(f"`{name[:60]}` is not a measure. {choose_from(name, known)}")


def _measures_in(module: str) -> dict[str, Measure[Any]]:
    members = vars(importlib.import_module(f"{measures.__name__}.{module}"))
    return {name: one for name, one in members.items() if isinstance(one, Measure)}
